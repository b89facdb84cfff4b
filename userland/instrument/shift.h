/* SPDX-License-Identifier: MIT */
/* The threads that work on one launch, each with state of its own, so that probes need no lock. */
#ifndef MICA_INSTRUMENT_SHIFT_H
#define MICA_INSTRUMENT_SHIFT_H

#include <pthread.h>
#include <stddef.h>

#include "abi/tool.h"

/* The first member of a tool's state for a thread. */
struct shift_member {
	struct shift_member *next;
	pthread_t thread;
};

/* Start with NULL. */
struct shift {
	struct shift_member *_Atomic members;
};

/* This thread's state, which is @size bytes and starts as zeros. */
void *shift_join(struct shift *shift, size_t size);
/* Once the launch has ended: each state in turn, for free(), and then NULL. */
void *shift_dismiss(struct shift *shift);

#define for_each_lane(lane, lanes)                                    \
	for (uint32_t lane##_rest = (lanes), (lane);                  \
	     lane##_rest && ((lane) = __builtin_ctz(lane##_rest), 1); \
	     lane##_rest &= lane##_rest - 1)

static inline uint32_t group_items(const struct mica_tool_group *group)
{
	return group->size[0] * group->size[1] * group->size[2];
}

static inline uint64_t group_index(const struct mica_tool_group *group)
{
	const uint64_t *id = group->id, *count = group->launch->group_count;

	return (id[2] * count[1] + id[1]) * count[0] + id[0];
}

/* How many lanes of a probe have an item: the last sub-group may be short. */
static inline uint32_t lanes_present(const struct mica_tool_group *group, uint32_t first_item)
{
	uint32_t left = group_items(group) - first_item;

	return left < group->lanes ? left : group->lanes;
}

#endif
