// SPDX-License-Identifier: MIT
#include "runtime/submit/tuning.h"

#include "runtime/program/tiering.h"

/* On all tiles, and then on one. The first of each only warms the caches. */
#define LAUNCHES_PER_KIND 3
/* Shorter launches run on one thread anyway. Longer ones gain from every tile, and cost to try. */
#define SHORTEST_NS 2000
#define LONGEST_NS 200000

static struct tuning_trial *find_trial(struct tuning *tuning, const struct mica_command *launch)
{
	const uint64_t *global = launch->launch.range.global;
	uint64_t items = global[0] * global[1] * global[2];
	const void *code = launch_code(launch).code;
	uint64_t hash = ((uintptr_t)code + items) * UINT64_C(0x9e3779b97f4a7c15);
	struct tuning_trial *trial = &tuning->trials[(hash >> 32) % TUNING_SLOTS];

	if (trial->code != code || trial->items != items) {
		tag_put(trial->running);
		*trial = (struct tuning_trial){ code, items, 0, UINT64_MAX, UINT64_MAX, NULL };
	}
	return trial;
}

static void take_result(struct tuning_trial *trial)
{
	const struct mica_timestamp_tag *tag = trial->running->memory;

	if (!tag->status) {
		struct tag_times times = tag_times(tag);
		uint64_t *best = trial->timed++ < LAUNCHES_PER_KIND ? &trial->all_tiles_ns :
								      &trial->one_tile_ns;

		*best = MIN(*best, times.global_end - times.global_start);
	}
	tag_put(trial->running);
	trial->running = NULL;
}

bool tuning_prefers_one_tile(struct tuning *tuning, const struct mica_command *launch,
			     struct tuning_trial **trial)
{
	struct tuning_trial *found;

	*trial = NULL;
	if (launch->launch.cooperative || launch->launch.indirect)
		return false;
	found = find_trial(tuning, launch);
	if (found->running && tag_is_complete(found->running->memory))
		take_result(found);

	if (found->timed == 2 * LAUNCHES_PER_KIND)
		return found->one_tile_ns < found->all_tiles_ns;
	if (found->running ||
	    (found->timed >= LAUNCHES_PER_KIND &&
	     (found->all_tiles_ns < SHORTEST_NS || found->all_tiles_ns > LONGEST_NS)))
		return false;
	*trial = found;
	return found->timed >= LAUNCHES_PER_KIND;
}

void tuning_finish(struct tuning *tuning)
{
	for (size_t i = 0; i < TUNING_SLOTS; i++) {
		tag_put(tuning->trials[i].running);
		tuning->trials[i].running = NULL;
	}
}
