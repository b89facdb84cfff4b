/* SPDX-License-Identifier: MIT */
/* How well the items of a launch fill the lanes of its code. Items that diverge still count. */
#ifndef MICA_RUNTIME_OBSERVE_LANE_USE_H
#define MICA_RUNTIME_OBSERVE_LANE_USE_H

#include "runtime/command.h"

/* How code takes the items of a row. */
struct lane_layout {
	unsigned int register_lanes;
	unsigned int lanes; /* of a whole chunk */
	unsigned int tail_lanes; /* of the chunks for the rest, or 0 if that runs item by item */
	unsigned int axis;
	bool spans_rows; /* a group is one row */
	bool is_regrouped; /* a row is as long as the range */
};

/* The lanes that running @range takes. Less than a register, such as one item, counts as a register. */
double lanes_issued(const struct lane_layout *layout, const struct mica_range *range);

#endif
