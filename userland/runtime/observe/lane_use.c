// SPDX-License-Identifier: MIT
#include "runtime/observe/lane_use.h"

#include "base/macros.h"

static double lanes_for_row(const struct lane_layout *layout, uint64_t items)
{
	uint64_t chunks = items / layout->lanes, rest = items % layout->lanes;
	double whole = (double)chunks * MAX(layout->lanes, layout->register_lanes);

	if (!rest || !layout->tail_lanes)
		return whole + (double)rest * layout->register_lanes;
	return whole + (double)MAX(ROUND_UP(rest, layout->tail_lanes), layout->register_lanes);
}

static double lanes_for_group(const struct lane_layout *layout, const uint64_t size[3])
{
	unsigned int axis = layout->axis;
	uint64_t rows = size[(axis + 1) % 3] * size[(axis + 2) % 3];

	if (layout->spans_rows)
		return lanes_for_row(layout, size[axis] * rows);
	return lanes_for_row(layout, size[axis]) * (double)rows;
}

double lanes_issued(const struct lane_layout *layout, const struct mica_range *range)
{
	double lanes = 0;

	if (layout->is_regrouped)
		return lanes_for_group(layout, range->global);
	/* Along each dimension a group is whole, or else the short one at the end. */
	for (unsigned int short_sides = 0; short_sides < 1 << 3; short_sides++) {
		uint64_t size[3], groups = 1;

		for (int i = 0; i < 3; i++) {
			bool is_short = short_sides >> i & 1;

			size[i] = is_short ? range->global[i] % range->local[i] : range->local[i];
			groups *= is_short ? 1 : range->global[i] / range->local[i];
		}
		lanes += (double)groups * lanes_for_group(layout, size);
	}
	return lanes;
}
