// SPDX-License-Identifier: MIT
/*
 * The checks on an access, in order: lifetime, bounds, permission, alignment, definedness and races.
 * They are made for a whole sub-group at once as long as nothing is wrong.
 */
#include <string.h>

#include "instrument/bitmap.h"
#include "instrument/check.h"
#include "instrument/definedness.h"

static bool is_gone(const struct target *target)
{
	return target->released || (target->region && target->region->freed);
}

/* Return the kind of fault, or FINDING_KINDS. */
static enum finding_kind fault_of(const struct access *access)
{
	const struct target *target = access->target;

	if (is_gone(target))
		return FINDING_USE_AFTER_FREE;
	if (access->size > target->size ||
	    access->address - target->start > target->size - access->size)
		return FINDING_OUT_OF_BOUNDS;
	if (target->read_only && access->site->flags & MICA_ACCESS_WRITES &&
	    (looks_for(FINDING_READ_ONLY) || !target->region))
		return FINDING_READ_ONLY;
	if ((access->address - target->aligned_at) & (access->site->alignment - 1))
		return FINDING_MISALIGNED;
	return FINDING_KINDS;
}

static inline bool is_written(const struct target *target, uint64_t address, uint64_t size)
{
	const struct region *region = target->region;

	if (target->written)
		return bitmap_is_full(target->written, address - target->start, size);
	return address - region->start + size <= region->defined_below ||
	       bitmap_is_full(region->written, address - region->start, size);
}

static uint64_t undefined_bytes(const struct target *target, uint64_t address, uint64_t size)
{
	uint64_t missing = 0;

	if (!target->written)
		return definedness_missing(target->region, address - target->region->start, size);
	for (uint64_t i = 0; i < size; i++)
		missing += !is_written(target, address + i, 1);
	return missing;
}

static inline void define(const struct target *target, uint64_t address, uint64_t size)
{
	if (target->written)
		bitmap_set(target->written, address - target->start, size, false);
	else
		definedness_write(target->region, address - target->region->start, size);
}

/* A copy of a structure may take padding and unused members along. Return whether all is undefined. */
static bool check_defined(const struct worker *worker, const struct access *access)
{
	const struct mica_tool_site *site = access->site;
	uint64_t size = site->size ? site->element_size : access->size, wanted = 0, missing = 0;

	for_each_lane(element, site->used_elements) {
		wanted += size;
		missing += undefined_bytes(access->target, access->address + element * size, size);
	}
	if (!missing || (site->flags & MICA_ACCESS_COPY && missing < wanted))
		return false;
	report(worker, FINDING_UNINITIALISED, access);
	return missing == access->size;
}

/* Return whether the access is to be suppressed, so that it reads zeros instead of the pattern. */
static bool track_definedness(const struct worker *worker, const struct access *access)
{
	const struct mica_tool_site *site = access->site;
	uint64_t size = site->size ? site->element_size : access->size;
	bool undefined;

	if (is_written(access->target, access->address, access->size))
		return false;
	undefined = site->flags & MICA_ACCESS_READS && check_defined(worker, access);
	if (!(site->flags & MICA_ACCESS_WRITES))
		return undefined && !(site->flags & MICA_ACCESS_COPY);
	for_each_lane(element, site->used_elements)
		define(access->target, access->address + element * size, size);
	if (undefined)
		memset((void *)(uintptr_t)access->address, 0, access->size);
	return false;
}

/* Return whether it is to be suppressed. */
static bool check_lane(struct worker *worker, const struct access *access, uint32_t first_item)
{
	const struct target *target = access->target;
	enum finding_kind fault = fault_of(access);
	bool undefined;

	if (fault != FINDING_KINDS) {
		report(worker, fault, access);
		/* A fault that is not looked for is let through, unless it could crash the program. */
		return fault != FINDING_MISALIGNED || looks_for(fault);
	}
	undefined = target->may_be_undefined && track_definedness(worker, access);
	if (target->shadow)
		races_check(worker,
			    &(struct batch){ access->site, target, first_item,
					     1u << (access->item - first_item), access->size, 0 });
	return undefined;
}

static const struct target *target_of_lane(struct worker *worker, const struct mica_tool_site *site,
					   uint32_t lane)
{
	const struct mica_tool_group *group = worker->group;
	const struct target **recent = &worker->recent[site - worker->launch->sites];
	uint64_t origin = site->object == MICA_TOOL_NO_OBJECT ? group->origins[lane] :
								worker->targets[site->object].start;
	const struct target *target = *recent;

	/* Only for an argument is it sure that the origin has not moved into an allocation since. */
	if (target && (!target->is_mapping || site->object != MICA_TOOL_NO_OBJECT) &&
	    origin - target->start < target->size &&
	    group->operands[lane] - target->start < target->size)
		return target;
	*recent = target_find(worker, origin, group->operands[lane]);
	return *recent;
}

/* Where a pointer to a private array has been stored, all that is known is where those are. */
static bool is_private(const struct mica_tool_group *group, const struct mica_tool_site *site,
		       uint32_t lane)
{
	return site->object == MICA_TOOL_NO_OBJECT &&
	       group->origins[lane] - group->private_address <= group->private_bytes;
}

static __attribute__((noinline)) uint32_t check_each_lane(struct worker *worker,
							  const struct mica_tool_site *site,
							  const struct target *target,
							  uint32_t first_item, uint32_t lanes)
{
	const struct mica_tool_group *group = worker->group;
	const struct target private = { .start = group->private_address,
					.size = group->private_bytes,
					.name = "",
					.argument = NO_ARGUMENT };
	uint32_t suppressed = 0;

	for_each_lane(lane, lanes) {
		struct access access = { site, target, first_item + lane, group->operands[lane],
					 site->size };

		if (!site->size)
			memcpy(&access.size, group->values + lane * sizeof(access.size),
			       sizeof(access.size));
		if (!access.size)
			continue;
		if (!target)
			access.target = is_private(group, site, lane) ?
						&private :
						target_of_lane(worker, site, lane);
		suppressed |= (uint32_t)check_lane(worker, &access, first_item) << lane;
	}
	return suppressed;
}

/* The target of all lanes, if they have one origin and that settles it. */
static __attribute__((noinline)) const struct target *
common_target(struct worker *worker, const struct mica_tool_site *site, uint32_t lanes)
{
	const struct mica_tool_group *group = worker->group;
	uint32_t first = __builtin_ctz(lanes);

	if (site->object == MICA_TOOL_NO_OBJECT)
		for_each_lane(lane, lanes)
			if (group->origins[lane] != group->origins[first])
				return NULL;
	return is_private(group, site, first) ? NULL : target_of_lane(worker, site, first);
}

/* What is not 0 here holds for some lane. */
struct spread {
	uint64_t apart, uneven;
	/* An offset that is out of bounds, or its distance from the end, has the top bit. */
	uint64_t outside;
	uint64_t odd;
};

static inline void add_bounds(struct spread *spread, const struct batch *batch, uint64_t address)
{
	const struct target *target = batch->target;
	uint64_t offset = address - target->start;

	spread->outside |= offset | (target->size - batch->size - offset);
	spread->odd |= address - target->aligned_at;
}

/* For @count lanes in a row, an even number. */
static inline struct spread survey_run(const struct batch *batch, const uint64_t *addresses,
				       uint32_t count)
{
	typedef uint64_t pair __attribute__((vector_size(16), aligned(8), may_alias));
	uint64_t start = addresses[0];
	pair apart = { 0 }, uneven = { 0 }, expected = { start, start + batch->size };
	struct spread spread;

	for (uint32_t i = 0; i < count; i += 2, expected += 2 * batch->size) {
		apart |= *(const pair *)&addresses[i] ^ start;
		uneven |= *(const pair *)&addresses[i] ^ expected;
	}
	spread = (struct spread){ .apart = apart[0] | apart[1], .uneven = uneven[0] | uneven[1] };
	for (uint32_t i = 0; i < count; i += spread.apart && spread.uneven ? 1 : count - 1)
		add_bounds(&spread, batch, addresses[i]);
	return spread;
}

/* Set batch->span. Return whether all lanes are within bounds and aligned. */
static inline bool survey(struct batch *batch, const uint64_t *addresses)
{
	uint32_t first = __builtin_ctz(batch->lanes);
	uint32_t count = __builtin_ctzll(~(uint64_t)(batch->lanes >> first));
	struct spread spread = { .uneven = 1 };

	if (likely(count % 2 == 0 && !((uint64_t)batch->lanes >> first >> count))) {
		spread = survey_run(batch, addresses + first, count);
	} else {
		for_each_lane(lane, batch->lanes) {
			spread.apart |= addresses[lane] ^ addresses[first];
			add_bounds(&spread, batch, addresses[lane]);
		}
	}
	batch->span = !spread.apart ? batch->size : spread.uneven ? 0 : count * batch->size;
	return batch->size <= batch->target->size && !(spread.outside >> 63) &&
	       !(spread.odd & (batch->site->alignment - 1));
}

/* Return false if a closer look is needed. */
static inline bool track_together(const struct batch *batch, const uint64_t *addresses)
{
	const struct target *target = batch->target;
	bool only_writes = !(batch->site->flags & MICA_ACCESS_READS) && is_used_whole(batch->site);
	uint64_t size = batch->span ? batch->span : batch->size;

	for_each_lane(lane, batch->span ? batch->lanes & -batch->lanes : batch->lanes) {
		if (only_writes)
			define(target, addresses[lane], size);
		else if (!is_written(target, addresses[lane], size))
			return false;
	}
	return true;
}

static inline uint32_t without_lowest(uint32_t lanes)
{
	return lanes & (lanes - 1);
}

uint32_t check_accesses(struct worker *worker, const struct mica_tool_site *site,
			uint32_t first_item, uint32_t lanes)
{
	const uint64_t *addresses = worker->group->operands;
	struct batch batch = { site, NULL, first_item, lanes, site->size, 0 };
	bool writes = site->flags & MICA_ACCESS_WRITES;
	const struct target *named = NULL, *target;

	if (unlikely(!worker->has_local_addresses))
		targets_place_locals(worker);
	if (likely(site->object != MICA_TOOL_NO_OBJECT && worker->targets[site->object].is_known))
		named = &worker->targets[site->object];
	batch.target = target = named ? named : common_target(worker, site, lanes);
	if (unlikely(!target || !site->size || is_gone(target) || (writes && target->read_only) ||
		     !survey(&batch, addresses) ||
		     (target->may_be_undefined && !track_together(&batch, addresses))))
		return check_each_lane(worker, site, named, first_item, lanes);
	if (!target->shadow)
		return 0;
	/* Two readers of one address stand for all: whoever writes it is not both. */
	if (batch.span == batch.size && !writes)
		batch.lanes ^= without_lowest(without_lowest(lanes));
	races_check(worker, &batch);
	return 0;
}
