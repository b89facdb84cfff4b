// SPDX-License-Identifier: MIT
/*
 * The cost model. rule_out_lanes finds the kernels that must run one item at a time, axis chooses
 * the dimension that lanes lie along and keeps a plain copy of the item function, and variants
 * chooses how many lanes there are and copies the item function for each choice.
 *
 * More lanes than a register has give the CPU independent chains to overlap and spread the scalar
 * work over more items. They cost registers, code, and idle lanes where items diverge.
 *
 * Needs canonical form for the estimates.
 * Leaves out, for axis, kernels that can observe the order of their items or that fix the size of
 *   their groups.
 */
#include "abi/dispatch.h"
#include "compiler/analysis/cost.h"
#include "compiler/analysis/shape.h"
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"
#include "compiler/opt/unroll_hints.h"

/* Past this many vector instructions, more lanes would only add build time. */
#define LARGE_KERNEL 1200
#define LARGE_KERNEL_WITH_LOOPS 4400

/* Another axis must be this much cheaper, as ranges are often short along it. */
#define AXIS_ADVANTAGE 0.6
/* The caches follow only so many rows, above all where their length is a power of two. */
#define MAX_SEQUENTIAL_LANES 16

static void rule_out_lanes(struct kernel *kernel)
{
	if (kernel->uses_sub_groups)
		return;
	/* Lanes cannot wait for each other: the one with the lock would wait for those without. */
	if (kernel->polls)
		kernel->scalar_reason = "its items may wait for each other in a loop";
	else if (kernel->program->scalar)
		kernel->scalar_reason = "scalar mode was asked for";
}

static void exchange_ids(LLVMValueRef item, unsigned int axis)
{
	LLVMValueRef first = LLVMGetParam(item, ITEM_X), other = LLVMGetParam(item, ITEM_X + axis);
	LLVMValueRef spare;
	SCOPED_BUILDER(b);

	ir_position_after_phis(b, LLVMGetEntryBasicBlock(item));
	spare = IR(b, Freeze, ir_i32(0));
	LLVMReplaceAllUsesWith(first, spare);
	LLVMReplaceAllUsesWith(other, first);
	ir_replace(spare, other);
}

/* Lay the rows along the dimension in which the kernel scatters least, where it has the choice. */
static void choose_axis(struct kernel *kernel)
{
	unsigned int native = target_lanes(kernel->target);
	double best = 0;

	if (kernel->uses_sub_groups || kernel->keeps_item_order || kernel->info.required_size[0])
		return;
	for (unsigned int axis = 1; axis < 3; axis++) {
		double cost;

		if (!LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_X + axis)))
			continue;
		if (best == 0)
			best = AXIS_ADVANTAGE * costs_estimate(kernel->item, native).vector;
		exchange_ids(kernel->item, axis);
		cost = costs_estimate(kernel->item, native).vector;
		exchange_ids(kernel->item, axis);
		if (cost < best) {
			best = cost;
			kernel->axis = axis;
		}
	}
	if (!kernel->axis)
		return;
	exchange_ids(kernel->item, kernel->axis);
	kernel->info.flags |=
		kernel->axis == 1 ? MICA_KERNEL_ROWS_ALONG_Y : MICA_KERNEL_ROWS_ALONG_Z;
}

/* Whether a variant with one lane can stand beside the others, and is cheap to build. */
static bool may_have_scalar_variant(const struct kernel *kernel)
{
	return !kernel->has_barriers && !kernel->uses_sub_groups &&
	       !kernel_has_fixed_groups(kernel) &&
	       ir_count_instructions(kernel->item) < LARGE_KERNEL;
}

/* The passes that follow reshape the item for lanes, which would slow a variant with only one. */
static void prepare_for_lanes(struct kernel *kernel)
{
	choose_axis(kernel);
	if (may_have_scalar_variant(kernel))
		kernel->plain_item = ir_clone_function(kernel->item);
}

static bool has_rows(const struct kernel *kernel)
{
	return LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_Y)) ||
	       LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_Z));
}

/* The length that a row can be expected to be a multiple of. */
static unsigned int usual_row(const struct kernel *kernel)
{
	unsigned int row = kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS ? MICA_MAX_LANES : 32;

	return has_rows(kernel) ? row / 2 : row;
}

static bool spills(const struct costs *costs, unsigned int copies, unsigned int registers)
{
	/* Spilling a carried value delays every trip. Once latency is hidden, keep some spare. */
	if (copies * costs->carried > registers - (copies >= 2 * costs->overlap ? 2 : 0))
		return true;
	/* Other spills cost less than waiting on one chain of instructions, above all in a loop. */
	return copies * costs->pressure > (costs->depth ? 2.5 : 2) * registers;
}

static unsigned int best_lanes(const struct costs *costs, const struct target *target)
{
	unsigned int largest = costs->depth ? LARGE_KERNEL_WITH_LOOPS : LARGE_KERNEL;
	/* Without loops, the CPU overlaps one chunk with the next by itself. */
	unsigned int copies = costs->depth ? 8 : 2;

	/* A chunk runs as long as its slowest item, unless all are waiting for memory anyway. */
	if (costs->has_divergent_loops)
		copies = costs->reads_in_loops ? 4 : costs->overlap > 1 ? 2 : 1;
	while (copies > 1 &&
	       (spills(costs, copies, target->registers) || copies * costs->size > largest))
		copies /= 2;
	return MIN(copies * target_lanes(target),
		   costs->is_sequential ? MAX_SEQUENTIAL_LANES : MICA_MAX_LANES);
}

static unsigned int largest_power_dividing(uint64_t number, unsigned int limit)
{
	return MIN(number & -number, limit);
}

/* With the size known, one variant serves, and a scalar one backs it for very large objects. */
static void plan_fixed(struct kernel *kernel, unsigned int lanes, unsigned int native)
{
	const uint32_t *size = kernel->info.required_size;
	uint64_t items = (uint64_t)size[0] * size[1] * size[2];
	unsigned int in_rows = largest_power_dividing(size[0], lanes);

	if (items == 1) {
		kernel->scalar_reason = "its groups have one item";
		kernel_add_variant(kernel, 1, false, false);
	} else if (in_rows >= MIN(native, 8) || (in_rows == items && in_rows >= 4)) {
		kernel_add_variant(kernel, in_rows, false, false);
		kernel_add_variant(kernel, 1, false, false);
	} else {
		bool flat = size[0] < native;

		kernel_add_variant(kernel, native, !flat || items % native, flat);
	}
}

/* A chunk is a sub-group, and the flat variant takes any launch. */
static void plan_sub_groups(struct kernel *kernel, const struct costs *costs)
{
	unsigned int lanes = kernel->info.sub_group_size;
	bool may_fill_rows =
		!kernel_has_fixed_groups(kernel) || kernel->info.required_size[0] % lanes == 0;

	/* In a large kernel with probes this variant gains little, and takes most of the build. */
	if (may_fill_rows && !(kernel->has_probes && costs->size > LARGE_KERNEL))
		kernel_add_variant(kernel, lanes, false, false);
	kernel_add_variant(kernel, lanes, true, true);
}

static void plan_free(struct kernel *kernel, const struct costs *costs, unsigned int lanes,
		      unsigned int native)
{
	unsigned int usual = MIN(lanes, usual_row(kernel));
	bool regrouped = kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS;
	/* An engine gives such a kernel one long row, whose end is not worth masked code. */
	bool one_row = regrouped && !has_rows(kernel) && !costs->depth;

	/* A small loop that is bound by latency is worth a variant for rows longer than usual. */
	if (lanes > usual && costs->overlap * native > usual && !kernel->has_barriers &&
	    costs->size * lanes <= LARGE_KERNEL * native)
		kernel_add_variant(kernel, lanes, false, false);
	kernel_add_variant(kernel, usual, false, false);
	if (!one_row)
		kernel_add_variant(kernel, MIN(native, 8), true, false);
	/* For rows of an item or two: tasks, and groups of one. */
	if (one_row || (kernel->plain_item && (costs->depth || !regrouped)) ||
	    kernel->object_limit < SHAPE_EXACT)
		kernel_add_variant(kernel, 1, false, false);
}

static void plan_variants(struct kernel *kernel)
{
	const struct target *target = kernel->target;
	unsigned int native = target_lanes(target);
	struct costs costs = costs_estimate(kernel->item, native);
	unsigned int lanes = best_lanes(&costs, target);
	struct variant *last;

	kernel->short_rows = has_rows(kernel) && !(kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS);
	kernel->info.item_cost = costs.depth ? 0 : (uint32_t)costs.scalar;
	if (costs.has_divergent_loops && !costs.interleaves && costs.scalar < costs.vector &&
	    !kernel->uses_sub_groups && !kernel->has_barriers && !kernel->scalar_reason) {
		kernel->scalar_reason = "its divergent loops do little but scattered accesses";
		unroll_hints_keep_rolled(kernel->plain_item ?: kernel->item);
	}
	if (kernel->uses_sub_groups) {
		plan_sub_groups(kernel, &costs);
	} else if (kernel->scalar_reason) {
		kernel_add_variant(kernel, 1, false, false);
	} else if (kernel_has_fixed_groups(kernel)) {
		plan_fixed(kernel, MIN(lanes, usual_row(kernel)), native);
	} else {
		plan_free(kernel, &costs, lanes, native);
	}
	last = &kernel->variants[kernel->variant_count - 1];
	last->loops_alone = last->lanes == 1 && costs.depth && !kernel->polls &&
			    (kernel->plain_item || kernel->info.required_size[0] == 1);
}

static void create_variants(struct kernel *kernel)
{
	plan_variants(kernel);
	for_each_variant(variant, kernel) {
		bool plain = variant->lanes == 1 && kernel->plain_item;

		variant->function = ir_clone_function(plain ? kernel->plain_item : kernel->item);
		if (variant->flat)
			item_flatten_ids(kernel, variant->function);
	}
	g_clear_pointer(&kernel->item, LLVMDeleteFunction);
	g_clear_pointer(&kernel->plain_item, LLVMDeleteFunction);
}

PASS(rule_out_lanes, FORM_ITEMS, .canonical = CANONICAL_KEPT, .on_kernel = rule_out_lanes);
PASS(axis, FORM_ITEMS, .canonical = CANONICAL_NEEDED, .applies = kernel_is_vectorised,
     .on_kernel = prepare_for_lanes);
PASS(variants, FORM_ITEMS, .gives = FORM_VARIANTS, .canonical = CANONICAL_NEEDED,
     .on_kernel = create_variants);
