// SPDX-License-Identifier: MIT
/*
 * axis: choose the dimension that lanes lie along, by how much the kernel scatters along each and how
 * well its rows would fill them. Where no rows of a group do, lanes may run on across their ends. The
 * pass also keeps a plain copy of the item function.
 *
 * Needs canonical form for the estimates.
 * Leaves out other axes for kernels that can observe the order of their items.
 */
#include <math.h>

#include "compiler/analysis/alignment.h"
#include "compiler/analysis/cost.h"
#include "compiler/ir/assume.h"
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"

/* Another axis must be this much cheaper, as ranges are often short along it. */
#define AXIS_ADVANTAGE 0.6
/* Where they are known not to be, x is still the order in which groups and memory lie. */
#define KNOWN_AXIS_ADVANTAGE 0.8

static void exchange_ids(LLVMValueRef item, unsigned int axis)
{
	LLVMValueRef first = LLVMGetParam(item, ITEM_X), other = LLVMGetParam(item, ITEM_X + axis);
	LLVMValueRef spare;
	SCOPED_BUILDER(b);

	if (!axis)
		return;
	ir_position_after_phis(b, LLVMGetEntryBasicBlock(item));
	spare = IR(b, Freeze, ir_i32(0));
	LLVMReplaceAllUsesWith(first, spare);
	LLVMReplaceAllUsesWith(other, first);
	ir_replace(spare, other);
}

/* How many items a row along @axis has, or 0 if that is not known. */
static unsigned int row_length(struct kernel *kernel, unsigned int axis)
{
	if (kernel_has_fixed_groups(kernel))
		return kernel->info.required_size[axis];
	return kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS ? assume_extent(kernel, axis) : 0;
}

/* The lanes of a register that rows of @length keep busy, on average. */
static unsigned int busy_lanes(const struct kernel *kernel, unsigned int length)
{
	unsigned int native = target_lanes(kernel->target);

	return length ? length / DIV_ROUND_UP(length, native) : native;
}

static struct costs costs_along(struct kernel *kernel, unsigned int axis)
{
	struct costs costs;

	exchange_ids(kernel->item, axis);
	costs = costs_estimate(kernel->item, busy_lanes(kernel, row_length(kernel, axis)));
	exchange_ids(kernel->item, axis);
	return costs;
}

static bool is_candidate(struct kernel *kernel, unsigned int axis)
{
	unsigned int length = row_length(kernel, axis);

	if (length)
		return length > 1;
	return !axis || (!kernel->info.required_size[0] &&
			 LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_X + axis)));
}

/* Whether neighbours along another axis share cache lines that those along the chosen one do not. */
static bool wants_tiles(const struct kernel *kernel, const struct costs *all, unsigned int axes)
{
	for_each_bit(axis, axes)
		if (all[axis].scattered & ~all[kernel->axis].scattered &&
		    all[kernel->axis].scattered & ~all[axis].scattered)
			return true;
	return false;
}

static void choose_axis(struct kernel *kernel)
{
	struct costs costs[3];
	double best = INFINITY;
	unsigned int axes = 0;

	if (kernel->uses_sub_groups || kernel->keeps_item_order)
		return;
	for (unsigned int axis = 0; axis < 3; axis++)
		axes |= is_candidate(kernel, axis) << axis;
	if (!(axes & (axes - 1))) {
		kernel->axis = axes ? __builtin_ctz(axes) : 0;
		return;
	}
	for_each_bit(axis, axes) {
		double cost;

		costs[axis] = costs_along(kernel, axis);
		cost = costs[axis].vector;
		if (!axis)
			cost *= row_length(kernel, 0) ? KNOWN_AXIS_ADVANTAGE : AXIS_ADVANTAGE;
		if (cost < best) {
			best = cost;
			kernel->axis = axis;
		}
	}
	if (kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS && wants_tiles(kernel, costs, axes))
		kernel->info.flags |= MICA_KERNEL_PREFERS_TILES;
}

/* If the chosen rows leave lanes empty and that costs more than spanning them, span them. */
static void try_spanning_rows(struct kernel *kernel)
{
	const uint32_t *size = kernel->info.required_size;
	unsigned int items = size[0] * size[1] * size[2];
	g_autoptr(GPtrArray) flat = NULL;

	if (!kernel_has_fixed_groups(kernel) || kernel->uses_sub_groups ||
	    size[kernel->axis] >= target_lanes(kernel->target) || size[kernel->axis] == items)
		return;
	flat = g_ptr_array_new();
	g_ptr_array_add(flat, ir_clone_function(kernel->item));
	item_flatten_ids(kernel, flat->pdata[0]);
	item_limit_parameter(flat->pdata[0], ITEM_X, items);
	/* An index that the kernel puts together from the ids is then the linear id again. */
	program_run_llvm_on(kernel->program, flat, "instcombine<no-verify-fixpoint>,lcssa");
	if (size[kernel->axis] > 1 &&
	    costs_estimate(flat->pdata[0], busy_lanes(kernel, items)).vector >=
		    costs_along(kernel, kernel->axis).vector) {
		LLVMDeleteFunction(flat->pdata[0]);
		return;
	}
	LLVMDeleteFunction(kernel->item);
	kernel->item = flat->pdata[0];
	kernel->axis = 0;
	kernel->info.flags |= MICA_KERNEL_SPANS_ROWS;
}

static void turn_to_axis(struct kernel *kernel)
{
	const uint32_t *size = kernel->info.required_size;

	exchange_ids(kernel->item, kernel->axis);
	kernel->info.flags |=
		kernel->axis == 1 ? MICA_KERNEL_ROWS_ALONG_Y : MICA_KERNEL_ROWS_ALONG_Z;
	if (!size[0])
		return;
	item_limit_parameter(kernel->item, ITEM_X, size[kernel->axis]);
	item_limit_parameter(kernel->item, ITEM_X + kernel->axis, size[0]);
}

/* The passes that follow reshape the item for lanes, which would slow a variant with only one. */
static void prepare_for_lanes(struct kernel *kernel)
{
	kernel->may_add_scalar_variant = !kernel->has_barriers && !kernel->uses_sub_groups &&
					 !kernel_has_fixed_groups(kernel) &&
					 ir_count_instructions(kernel->item) < LARGE_KERNEL;
	kernel->has_small_objects = assume_flag(kernel, MICA_FACT_SMALL_OBJECTS);
	choose_axis(kernel);
	try_spanning_rows(kernel);
	if (kernel->axis)
		turn_to_axis(kernel);
	if (kernel_has_fixed_groups(kernel))
		alignment_set_lanes(kernel->item, target_lanes(kernel->target));
	if (kernel->may_add_scalar_variant ||
	    (kernel->program->only_kernel && !kernel->uses_sub_groups))
		kernel->plain_item = ir_clone_function(kernel->item);
}

PASS(axis, FORM_ITEMS, .canonical = CANONICAL_NEEDED, .applies = kernel_is_vectorised,
     .on_kernel = prepare_for_lanes);
