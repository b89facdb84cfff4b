// SPDX-License-Identifier: MIT
/*
 * Two accesses race if they overlap, one writes, they are not both atomic, and nothing orders them.
 * Groups are never ordered and the items of a group only by barriers, so one clock for a group
 * takes the place of vector clocks. A cell records one access:
 *
 *	tag | group | clock | item | site | more | writes | atomic
 *
 * The first cell of a granule has the last plain write, or else an early access of another kind. If
 * "more" is set, the other two have later accesses that do not replace it. Two readers are enough,
 * because a writer differs from one of them.
 */
#include <string.h>

#include "instrument/check.h"

#define CELL_ATOMIC 1u
#define CELL_WRITES 2u
#define CELL_KIND (CELL_ATOMIC | CELL_WRITES)
#define CELL_MORE 4u
#define CELL_SITE_SHIFT 3

enum {
	LOCAL_FENCE = 1,
	GLOBAL_FENCE = 2,
};

/* One probe. */
struct visit {
	struct worker *worker;
	const struct mica_tool_site *site;
	const struct target *target;
	const struct timeline *timeline;
	struct cell_layout layout;
	uint64_t *planes[SHADOW_PLANES];
	unsigned int shift;
	uint64_t tag;
	/* timeline->barrier, with the tag. */
	uint64_t barrier;
	/* Whether other threads use the cells too. */
	bool shared;
	uint64_t size;
};

static unsigned int bits_for(uint64_t count)
{
	return count > 1 ? 64 - __builtin_clzll(count - 1) : 0;
}

void races_prepare_launch(struct check_launch *launch)
{
	const struct mica_tool_launch *base = launch->base;
	uint64_t groups = base->group_count[0] * base->group_count[1] * base->group_count[2];
	struct cell_layout *layout = &launch->layout;

	layout->item = CELL_SITE_SHIFT + bits_for(base->kernel->site_count);
	layout->clock = layout->item + bits_for((uint64_t)base->local_size[0] *
						base->local_size[1] * base->local_size[2]);
	/* With more groups than fit, some share a number and are taken for one. */
	layout->group =
		SHADOW_TAG_SHIFT - MIN(bits_for(groups), SHADOW_TAG_SHIFT - layout->clock - 1);
	launch->has_one_group = groups == 1;
}

static uint64_t low_bits(uint64_t value, unsigned int count)
{
	return value & ((UINT64_C(1) << count) - 1);
}

/* Once the clock has run out, all that the group does counts as ordered. */
static uint64_t tick(struct timeline *timeline, unsigned int clock_shift)
{
	uint64_t next = timeline->now + (UINT64_C(1) << clock_shift);

	if (low_bits(next, timeline->group_shift))
		timeline->now = next;
	else
		timeline->barrier = next;
	return next;
}

static void pass_barrier(const struct worker *worker, struct timeline *timeline,
			 uint32_t first_item)
{
	uint64_t now = tick(timeline, worker->launch->layout.clock);

	if (first_item == UINT32_MAX) {
		timeline->barrier = now;
		return;
	}
	timeline->sub_group_barriers[first_item / worker->launch->base->sub_group_size] = now;
	timeline->has_sub_group_barriers = true;
}

void races_pass_barrier(struct worker *worker, uint32_t fences, uint32_t first_item)
{
	if (fences & LOCAL_FENCE)
		pass_barrier(worker, &worker->local, first_item);
	if (fences & GLOBAL_FENCE)
		pass_barrier(worker, &worker->global, first_item);
}

/* A thread's groups take turns with its local memory, as if with a barrier between them. */
void races_begin_group(struct worker *worker)
{
	const uint64_t *id = worker->group->id, *count = worker->launch->base->group_count;
	struct timeline *global = &worker->global;

	worker->local.group_shift = SHADOW_TAG_SHIFT;
	pass_barrier(worker, &worker->local, UINT32_MAX);

	global->group_shift = worker->launch->layout.group;
	global->now = global->barrier =
		low_bits(((id[2] * count[1] + id[1]) * count[0] + id[0]) << global->group_shift,
			 SHADOW_TAG_SHIFT);
	if (global->has_sub_group_barriers)
		memset(global->sub_group_barriers, 0, sizeof(global->sub_group_barriers));
	global->has_sub_group_barriers = false;
}

static inline uint64_t load(const uint64_t *cell)
{
	return __atomic_load_n(cell, __ATOMIC_ACQUIRE);
}

static inline bool replace(const struct visit *visit, uint64_t *cell, uint64_t old, uint64_t new)
{
	if (visit->shared)
		return __atomic_compare_exchange_n(cell, &old, new, false, __ATOMIC_ACQ_REL,
						   __ATOMIC_ACQUIRE);
	*cell = new;
	return true;
}

static inline bool is_stale(uint64_t cell, uint64_t me)
{
	return (cell ^ me) >> SHADOW_TAG_SHIFT;
}

static inline bool is_of_group(const struct visit *visit, uint64_t cell, uint64_t me)
{
	return !((cell ^ me) >> visit->layout.group);
}

static inline bool is_before_barrier(const struct visit *visit, uint64_t cell, uint64_t me)
{
	return is_of_group(visit, cell, me) && cell < visit->barrier;
}

/* The same item, with no barrier since. */
static inline bool is_own(const struct visit *visit, uint64_t cell, uint64_t me)
{
	return !((cell ^ me) >> visit->layout.item);
}

static inline uint32_t item_of(const struct visit *visit, uint64_t cell)
{
	return low_bits(cell, visit->layout.clock) >> visit->layout.item;
}

static inline bool may_race(const struct visit *visit, uint64_t cell, uint64_t me)
{
	return (cell | me) & CELL_WRITES && !(cell & me & CELL_ATOMIC) && !is_stale(cell, me) &&
	       !is_before_barrier(visit, cell, me) && !is_own(visit, cell, me);
}

static bool is_ordered_in_group(const struct visit *visit, uint64_t cell, uint64_t me)
{
	uint32_t size = visit->worker->launch->base->sub_group_size;
	uint32_t item = item_of(visit, cell), sub_group = item / size;

	return is_of_group(visit, cell, me) &&
	       (item == item_of(visit, me) ||
		(sub_group == item_of(visit, me) / size &&
		 cell - visit->tag < visit->timeline->sub_group_barriers[sub_group]));
}

/* Report a race with @cell, unless there is an excuse. Return whether that is an equal value. */
static __attribute__((noinline)) bool judge(const struct visit *visit, uint64_t granule,
					    uint64_t cell, uint64_t me, const uint8_t *value)
{
	const struct mica_tool_site *site =
		&visit->worker->launch
			 ->sites[low_bits(cell, visit->layout.item) >> CELL_SITE_SHIFT];
	uint64_t address = visit->target->shadow_start + (granule << visit->shift);
	const struct access access = { visit->site, visit->target, item_of(visit, me), address,
				       visit->size };
	const struct access earlier = { site, visit->target, item_of(visit, cell), address,
					site->size };

	if (is_ordered_in_group(visit, cell, me) ||
	    (site->flags & MICA_ACCESS_BEFORE_RELEASE &&
	     visit->site->flags & MICA_ACCESS_AFTER_ACQUIRE))
		return false;
	if (value && (cell & CELL_KIND) == CELL_WRITES &&
	    !memcmp(value, (const void *)(uintptr_t)address, 1u << visit->shift))
		return true;
	report_race(visit->worker, &access, &earlier,
		    is_of_group(visit, cell, me) ?
			    UINT64_MAX :
			    low_bits(cell, SHADOW_TAG_SHIFT) >> visit->layout.group);
	return false;
}

static inline void judge_later_cells(const struct visit *visit, uint64_t granule, uint64_t me)
{
	for (int i = 1; i < SHADOW_PLANES && visit->planes[i]; i++) {
		uint64_t cell = load(&visit->planes[i][granule]);

		if (unlikely(may_race(visit, cell, me)))
			judge(visit, granule, cell, me, NULL);
	}
}

/* The value is stored before the cell, so that whoever finds the cell can compare values. */
static inline void write_granule(const struct visit *visit, uint64_t granule, uint64_t me,
				 const uint8_t *value)
{
	void *memory = (void *)(uintptr_t)(visit->target->shadow_start + (granule << visit->shift));
	uint64_t *first = &visit->planes[0][granule], cell;

	do {
		cell = load(first);
		if (cell & CELL_MORE && !is_stale(cell, me))
			judge_later_cells(visit, granule, me);
		if (unlikely(may_race(visit, cell, me)) && judge(visit, granule, cell, me, value))
			return;
		if (value && visit->shift == 2)
			memcpy(memory, value, 4);
		else if (value)
			memcpy(memory, value, 1u << visit->shift);
	} while (cell != me && !replace(visit, first, cell, me));
}

/* Whether @cell says nothing that @me does not. */
static inline bool is_spent(const struct visit *visit, uint64_t cell, uint64_t me)
{
	return is_stale(cell, me) ||
	       (!((cell ^ me) & CELL_KIND) && is_before_barrier(visit, cell, me));
}

static inline bool stands_for(const struct visit *visit, uint64_t cell, uint64_t me)
{
	return is_own(visit, cell, me) &&
	       (!((cell ^ me) & CELL_KIND) || (cell & CELL_KIND) == CELL_WRITES);
}

/* The last cell gives way to a new group, kind or clock, if the one before it has the old. */
static inline void add_later_cell(const struct visit *visit, uint64_t granule, uint64_t me)
{
	uint64_t *second = &visit->planes[1][granule], cell = load(second), last;

	if (is_spent(visit, cell, me)) {
		__atomic_store_n(second, me, __ATOMIC_RELEASE);
		return;
	}
	if (stands_for(visit, cell, me) || !visit->planes[2])
		return;
	last = load(&visit->planes[2][granule]);
	if (is_spent(visit, last, me) || ((cell ^ me) & CELL_KIND && (last ^ me) & CELL_KIND) ||
	    (is_of_group(visit, last, cell) && (last ^ me) >> visit->layout.clock))
		__atomic_store_n(&visit->planes[2][granule], me, __ATOMIC_RELEASE);
}

/* For a read or an atomic operation, of which many may share a granule. */
static inline void share_granule(const struct visit *visit, uint64_t granule, uint64_t me)
{
	uint64_t *first = &visit->planes[0][granule], cell, new;

	do {
		new = cell = load(first);
		if (is_stale(cell, me)) {
			new = me;
			continue;
		}
		if (unlikely(may_race(visit, cell, me)))
			judge(visit, granule, cell, me, NULL);
		if (cell & CELL_MORE)
			judge_later_cells(visit, granule, me);
		if (is_spent(visit, cell, me)) {
			new = me | (cell & CELL_MORE);
		} else if (!stands_for(visit, cell, me) && visit->planes[1]) {
			add_later_cell(visit, granule, me);
			new |= CELL_MORE;
		}
	} while (new != cell && !replace(visit, first, cell, new));
}

static inline void share_bytes(const struct visit *visit, uint64_t offset, uint64_t size,
			       uint64_t me)
{
	for (uint64_t i = offset >> visit->shift; i < (offset + size) >> visit->shift; i++)
		share_granule(visit, i, me);
}

/*
 * The lanes that have nothing to add: two other items have done the same since the last barrier,
 * and have found any race. This is how most reads of local memory end.
 */
static inline uint32_t repeating_lanes(const struct visit *visit, uint32_t lanes, uint64_t stamp)
{
	const uint64_t *addresses = visit->worker->group->operands, *last = visit->planes[2];
	uint64_t mask = UINT64_MAX << visit->layout.clock | CELL_KIND;
	uint64_t granules = visit->size >> visit->shift;
	uint32_t repeating = 0;

	for_each_lane(lane, lanes)
	{
		const uint64_t *cells =
			last + ((addresses[lane] - visit->target->shadow_start) >> visit->shift);
		uint64_t different = cells[0] ^ stamp;

		for (uint64_t i = 1; i < granules; i++)
			different |= cells[i] ^ stamp;
		repeating |= (uint32_t)!(different & mask) << lane;
	}
	return repeating;
}

static unsigned int kind_of(const struct mica_tool_site *site)
{
	if (site->flags & MICA_ACCESS_WRITES)
		return CELL_WRITES | (site->flags & MICA_ACCESS_ATOMIC ? CELL_ATOMIC : 0);
	/* In OpenCL 1, that is how an atomic variable is read. */
	return site->flags & (MICA_ACCESS_ATOMIC | MICA_ACCESS_VOLATILE) ? CELL_ATOMIC : 0;
}

void races_check(struct worker *worker, const struct mica_tool_site *site,
		 const struct target *target, uint32_t first_item, uint32_t lanes, uint64_t size)
{
	const struct check_launch *launch = worker->launch;
	const struct mica_tool_group *group = worker->group;
	const struct shadow *shadow = target->shadow;
	bool is_local = target->space == MICA_SPACE_LOCAL;
	const struct timeline *timeline = is_local ? &worker->local : &worker->global;
	const struct visit visit = {
		.worker = worker,
		.site = site,
		.target = target,
		.timeline = timeline,
		.layout = { launch->layout.item, launch->layout.clock, timeline->group_shift },
		.planes = { shadow->planes[0], shadow->planes[1], shadow->planes[2] },
		.shift = shadow->shift,
		.tag = shadow->tag,
		.barrier = shadow->tag + timeline->barrier,
		.shared = !is_local && !launch->has_one_group,
		.size = size,
	};
	uint64_t stamp = shadow->tag | timeline->now |
			 (uint64_t)(site - launch->sites) << CELL_SITE_SHIFT | kind_of(site);
	bool is_whole = !site->size ||
			site->used_elements + 1ULL == 1ULL << site->size / site->element_size;

	if (is_local && (stamp & CELL_KIND) != CELL_WRITES && visit.planes[2] && is_whole)
		lanes &= ~repeating_lanes(&visit, lanes, stamp);
	for_each_lane(lane, lanes)
	{
		uint64_t me = stamp | (uint64_t)(first_item + lane) << visit.layout.item;
		uint64_t offset = group->operands[lane] - target->shadow_start;
		const uint8_t *value =
			site->flags & MICA_ACCESS_HAS_VALUE ? group->values + lane * size : NULL;

		if ((stamp & CELL_KIND) == CELL_WRITES) {
			for (uint64_t at = 0; at < size; at += 1u << visit.shift)
				write_granule(&visit, (offset + at) >> visit.shift, me,
					      value ? value + at : NULL);
		} else if (is_whole) {
			share_bytes(&visit, offset, size, me);
		} else {
			for_each_lane(element, site->used_elements)
				share_bytes(&visit, offset + (uint64_t)element * site->element_size,
					    site->element_size, me);
		}
	}
}
