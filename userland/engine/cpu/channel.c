// SPDX-License-Identifier: MIT
#include "engine/cpu/channel.h"

#include <stdlib.h>

struct cpu_channel *cpu_channel_create(struct pool *pool,
				       const struct engine_channel_config *config)
{
	unsigned int threads = pool_threads_in(pool, config->tile_mask);
	struct cpu_channel *channel;
	bool started;

	pool_lock(pool);
	started = pool_start(pool, config->tile_mask);
	pool_unlock(pool);
	if (!started)
		return NULL;
	channel = aligned_alloc(alignof(struct cpu_channel),
				sizeof(*channel) + threads * sizeof(struct slice));
	if (!channel)
		return NULL;
	*channel = (struct cpu_channel){
		.pool = pool, .config = *config, .threads = threads, .next = 1
	};
	channel->slices.slice = channel->slice;
	list_init(&channel->offer.link);
	return channel;
}

bool cpu_channel_has_ended(void *data)
{
	struct cpu_channel *channel = data;

	guard(pool, channel->pool);
	return channel_state(channel) == CHANNEL_IDLE && channel->cancelled;
}
