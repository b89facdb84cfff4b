// SPDX-License-Identifier: MIT
#include "runtime/card.h"

#include <string.h>

#include "abi/ptx.h"
#include "base/log.h"
#include "base/settings.h"
#include "engine/cuda/driver.h"
#include "runtime/instance.h"

/* Each local argument is aligned, which applications do not count. This covers 32 of them. */
#define LOCAL_PADDING_BYTES (32 * MICA_KERNEL_ALIGNMENT)

static struct mica_gpu device;

/* A tool's probes are calls to the host, so under one the card is left out. */
static bool is_wanted(void)
{
	return mica_setting(MICA_SETTING_ENGINES) != MICA_ENGINES_CPU &&
	       !mica_setting(MICA_SETTING_TOOL) &&
	       !mica_setting(MICA_SETTING_ZET_ENABLE_PROGRAM_INSTRUMENTATION);
}

static void describe(void)
{
	const struct mica_gpu *cpu = mica_gpu_get();
	const struct card *card = cpu && is_wanted() ? card_find() : NULL;

	if (!card && cpu && !mica_gpu_lists_cpu())
		mica_log("MICA_ENGINES=cuda leaves no device: %s",
			 is_wanted() ? "no usable NVIDIA card was found" :
				       "kernels on a card cannot be instrumented");
	if (!card)
		return;
	device = (struct mica_gpu){
		.card = card,
		.tile_count = 1,
		.tile_mask = 1,
		.threads = card->multiprocessors,
		.isa = MICA_ISA_PTX,
		.vector_bytes = MICA_WARP_ITEMS * sizeof(float),
		.clock_mhz = card->clock_mhz,
		.max_group_items = MICA_PTX_MAX_GROUP_ITEMS,
		.max_group_depth = MICA_PTX_MAX_GROUP_DEPTH,
		.local_bytes = card->local_bytes - LOCAL_PADDING_BYTES,
		.transport = cpu->transport,
		.memory_bytes = card->memory_bytes,
		.max_allocation_bytes = card->memory_bytes / 2 / PAGE_BYTES * PAGE_BYTES,
		.cache_bytes = card->cache_bytes,
		.ticks_per_second = cpu->ticks_per_second,
	};
	snprintf(device.cpu_name, sizeof(device.cpu_name), "%s", card->name);
}

struct mica_gpu *mica_gpu_card(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, describe);
	return device.card ? &device : NULL;
}

bool mica_gpu_lists_cpu(void)
{
	return mica_setting(MICA_SETTING_ENGINES) != MICA_ENGINES_CUDA;
}

/* The host would otherwise go on with stale bytes, and a host function has no way to fail. */
static void fetch(void *range)
{
	if (card_memory_claim(range, SIDE_HOST))
		card_lose();
}

bool mica_command_fetch(struct mica_command *command, struct card_range *range)
{
	*command = (struct mica_command){ .kind = MICA_COMMAND_CALL,
					  .call = { fetch, range, sizeof(*range) } };
	return card_memory_twin(range->address) != range->address;
}

enum mica_status mica_memory_store(void *to, const void *from, size_t size)
{
	const struct card_range range = { to, size, USE_OVERWRITE };

	if (card_memory_in_use && card_memory_kind_at(to) >= CARD_MEMORY_DEVICE)
		return status_from_errno(card_memory_claim(&range, SIDE_CARD) ?:
						 cuda_copy_now(to, from, size));
	memcpy(to, from, size);
	return MICA_OK;
}
