/* SPDX-License-Identifier: MIT */
/* What the files of the tool behind `mica check` share. */
#ifndef MICA_INSTRUMENT_CHECK_H
#define MICA_INSTRUMENT_CHECK_H

#include "abi/dispatch.h"
#include "abi/features.h"
#include "base/macros.h"
#include "instrument/journal.h"
#include "instrument/region.h"
#include "instrument/shadow.h"
#include "instrument/shift.h"

/* Global memory that a launch can reach. Targets that overlap have the same area. */
struct area {
	struct area *next;
	uint64_t start, end;
	struct region *region; /* held, or NULL */
	unsigned int shift;
	bool is_written;
	struct shadow *shadow;
};

/* What a pointer may reach. */
struct target {
	uint64_t start, size;
	/* Alignment counts from here: the memory behind a buffer need not be aligned itself. */
	uint64_t aligned_at;
	const char *name;
	uint32_t argument; /* or NO_ARGUMENT */
	enum mica_tool_space space;
	/* If not, it is an argument that points into no allocation, and is looked up at each use. */
	bool is_known;
	bool is_mapping;
	bool read_only;
	bool released;
	/* Whether reads of it are to be looked at, and writes noted. */
	bool may_be_undefined;
	struct region *region;
	/* For local memory: a bit for each byte that the group has written. */
	uint64_t *written;
	/* NULL if the launch cannot race on it. Its first granule is at @shadow_start. */
	struct shadow *shadow;
	uint64_t shadow_start;
};

/* How the kernel uses an object, or all memory through pointers of unknown origin. */
struct usage {
	/* log2 of what all offsets and sizes are multiples of. */
	unsigned int shift;
	bool is_used;
	bool is_written;
};

/* Where the fields of a cell start. See race.c. */
struct cell_layout {
	unsigned int item, clock, group;
};

struct check_launch {
	struct mica_tool_launch *base;
	const struct mica_tool_site *sites; /* the kernel's */
	struct shift workers;
	struct cell_layout layout;
	bool has_one_group;
	/* One for each object. Each worker has copies of the targets. */
	struct usage *usages;
	struct target *targets;
	struct usage indirect_global, indirect_local;

	pthread_mutex_t lock; /* over the rest */
	struct area *areas;
	void *found_targets; /* a search tree of those that no object names */
	struct finding *findings;
};

/* The order of a group's accesses to one kind of memory. Its values are cells without the low fields. */
struct timeline {
	uint64_t now;
	/* What is less than this came before the last barrier. */
	uint64_t barrier;
	uint64_t sub_group_barriers[MICA_MAX_GROUP_ITEMS / MICA_SMALLEST_SUB_GROUP];
	bool has_sub_group_barriers;
	unsigned int group_shift;
};

/* Who has come to a barrier since the last one opened. */
struct arrivals {
	const struct mica_tool_site *site; /* of the first; NULL if nobody has */
	uint32_t count; /* at that site */
	uint32_t fences;
	uint64_t at_site[MICA_MAX_GROUP_ITEMS / 64];
	uint64_t anywhere[MICA_MAX_GROUP_ITEMS / 64];
};

/* One thread's part in a launch. */
struct worker {
	struct shift_member member;
	struct check_launch *launch;
	struct mica_tool_group *group;
	/* Local variables have their addresses only once the kernel runs. */
	bool has_local_addresses;
	/* For each site without an object: where it went last. */
	const struct target **recent;
	struct arrivals arrivals;
	struct timeline global, local;
	struct target targets[];
};

/* The lanes of a probe whose accesses are within the bounds of one target. */
struct batch {
	const struct mica_tool_site *site;
	const struct target *target;
	uint32_t first_item, lanes;
	/* Of each access. */
	uint64_t size;
	/* If they leave no gap: the bytes from the first lane's address that they cover. Or 0. */
	uint64_t span;
};

/* One item's access. */
struct access {
	const struct mica_tool_site *site;
	const struct target *target;
	uint32_t item;
	uint64_t address, size;
};

static inline bool looks_for(enum finding_kind kind)
{
	return tool_request->kinds & 1u << kind;
}

/* Whether the program uses all of what @site moves, and not just some elements of a vector. */
static inline bool is_used_whole(const struct mica_tool_site *site)
{
	if (likely(site->element_size == site->size))
		return site->used_elements;
	return site->used_elements + 1ULL == 1ULL << site->size / site->element_size;
}

/* target.c */
void targets_prepare_launch(struct check_launch *launch);
void targets_finish_launch(struct check_launch *launch);
void targets_prepare_worker(struct worker *worker);
void targets_begin_group(struct worker *worker);
void targets_place_locals(struct worker *worker);
void targets_finish_worker(struct worker *worker);
/* For an access at @address through a pointer derived from @origin. It may have no bytes. */
const struct target *target_find(struct worker *worker, uint64_t origin, uint64_t address);

/* access.c: return the lanes to suppress. */
uint32_t check_accesses(struct worker *worker, const struct mica_tool_site *site,
			uint32_t first_item, uint32_t lanes);

/* race.c */
void races_prepare_launch(struct check_launch *launch);
void races_begin_group(struct worker *worker);
/* With @first_item UINT32_MAX, for the whole group. */
void races_pass_barrier(struct worker *worker, uint32_t fences, uint32_t first_item);
void races_check(struct worker *worker, const struct batch *batch);

/* finding.c. @access has no target, and no size, where the fault is not one of memory. */
void report(const struct worker *worker, enum finding_kind kind, const struct access *access);
void report_barrier(const struct worker *worker, const struct access *missing, uint32_t arrived,
		    uint32_t expected);
/* The earlier access was made by the group with the linear id @group; UINT64_MAX is this one. */
void report_race(const struct worker *worker, const struct access *access,
		 const struct access *earlier, uint64_t group);
void findings_finish_launch(struct check_launch *launch);

#endif
