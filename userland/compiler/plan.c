// SPDX-License-Identifier: MIT
/*
 * More lanes than a register has give the CPU independent chains to overlap and spread the scalar
 * work over more items. They cost registers, code, and idle lanes where items diverge.
 */
#include "compiler/plan.h"

#include "abi/dispatch.h"
#include "compiler/cost.h"
#include "compiler/item.h"
#include "compiler/shape.h"
#include "compiler/unroll_hints.h"
#include "compiler/vectoriser/vectorise.h"

/* Past this many vector instructions, more lanes would only add build time. */
#define LARGE_KERNEL 1200
#define LARGE_KERNEL_WITH_LOOPS 4400

/* Another axis must be this much cheaper, as ranges are often short along it. */
#define AXIS_ADVANTAGE 0.6
/* The caches follow only so many rows, above all where their length is a power of two. */
#define MAX_WALKING_LANES 16

static unsigned int native_lanes(enum mica_isa isa)
{
	return vectorise_register_bits(isa) / 32;
}

unsigned int plan_registers(enum mica_isa isa)
{
	return isa >= MICA_ISA_AVX512 ? 32 : 16;
}

static void exchange_ids(LLVMValueRef item, unsigned int axis)
{
	LLVMValueRef first = LLVMGetParam(item, ITEM_X), other = LLVMGetParam(item, ITEM_X + axis);
	LLVMValueRef spare;
	SCOPED_BUILDER(b);

	ir_position_after_phis(b, LLVMGetEntryBasicBlock(item));
	spare = LLVMBuildFreeze(b, ir_i32(0), "");
	LLVMReplaceAllUsesWith(first, spare);
	LLVMReplaceAllUsesWith(other, first);
	ir_replace(spare, other);
}

void plan_axis(struct kernel *kernel, enum mica_isa isa)
{
	double best = 0;

	for (unsigned int axis = 1; axis < 3; axis++) {
		double cost;

		if (kernel->uses_sub_groups || kernel->info.required_size[0] ||
		    !LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_X + axis)))
			continue;
		if (best == 0)
			best = AXIS_ADVANTAGE *
			       costs_estimate(kernel->item, native_lanes(isa)).vector;
		exchange_ids(kernel->item, axis);
		cost = costs_estimate(kernel->item, native_lanes(isa)).vector;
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

bool plan_may_go_singly(const struct kernel *kernel)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(kernel->item);

	return !kernel->has_barriers && !kernel->uses_sub_groups &&
	       !kernel_has_fixed_groups(kernel) && instructions->len < LARGE_KERNEL;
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
	/* A carried value in memory holds up every trip, so it takes a lack of work to risk one. */
	if (copies * costs->carried > registers - (copies >= 2 * costs->overlap ? 2 : 0))
		return true;
	/* Other spills cost less than waiting on one chain of instructions, above all in a loop. */
	return copies * costs->pressure > (costs->depth ? 2.5 : 2) * registers;
}

static unsigned int best_lanes(const struct costs *costs, enum mica_isa isa)
{
	unsigned int largest = costs->depth ? LARGE_KERNEL_WITH_LOOPS : LARGE_KERNEL;
	/* Without loops, the CPU overlaps one chunk with the next by itself. */
	unsigned int copies = costs->depth ? 8 : 2;

	/* A chunk runs as long as its slowest item, unless all are waiting for memory anyway. */
	if (costs->has_divergent_loops)
		copies = costs->reads_in_loops ? 4 : costs->overlap > 1 ? 2 : 1;
	while (copies > 1 &&
	       (spills(costs, copies, plan_registers(isa)) || copies * costs->size > largest))
		copies /= 2;
	return MIN(copies * native_lanes(isa), costs->walks ? MAX_WALKING_LANES : MICA_MAX_LANES);
}

static void add_variant(struct kernel *kernel, unsigned int lanes, bool partial, bool flat)
{
	kernel->variants[kernel->variant_count++] =
		(struct variant){ .lanes = lanes,
				  .partial = partial,
				  .flat = flat,
				  .frame_bytes = MICA_KERNEL_ALIGNMENT,
				  .object_limit = SHAPE_EXACT };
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
		add_variant(kernel, 1, false, false);
	} else if (in_rows >= MIN(native, 8) || (in_rows == items && in_rows >= 4)) {
		add_variant(kernel, in_rows, false, false);
		add_variant(kernel, 1, false, false);
	} else {
		bool flat = size[0] < native;

		add_variant(kernel, native, !flat || items % native, flat);
	}
}

/* A chunk is a sub-group, and the flat variant takes any launch. */
static void plan_sub_groups(struct kernel *kernel, const struct costs *costs)
{
	unsigned int lanes = kernel->info.sub_group_size;
	bool may_fill_rows =
		!kernel_has_fixed_groups(kernel) || kernel->info.required_size[0] % lanes == 0;

	/* Beside the calls of probes it gains little, for two thirds of the build's time. */
	if (may_fill_rows && !(kernel->has_probes && costs->size > LARGE_KERNEL))
		add_variant(kernel, lanes, false, false);
	add_variant(kernel, lanes, true, true);
}

static void plan_free(struct kernel *kernel, const struct costs *costs, unsigned int lanes,
		      unsigned int native)
{
	unsigned int usual = MIN(lanes, usual_row(kernel));
	bool regrouped = kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS;
	/* An engine gives such a kernel one long row, whose end is not worth masked code. */
	bool one_row = regrouped && !has_rows(kernel) && !costs->depth;

	/* A small loop that waits for its own results is worth a variant for rows longer than usual. */
	if (lanes > usual && costs->overlap * native > usual && !kernel->has_barriers &&
	    costs->size * lanes <= LARGE_KERNEL * native)
		add_variant(kernel, lanes, false, false);
	add_variant(kernel, usual, false, false);
	if (!one_row)
		add_variant(kernel, MIN(native, 8), true, false);
	/* For rows of an item or two: tasks, and groups of one. */
	if (one_row || (kernel->plain_item && (costs->depth || !regrouped)) ||
	    kernel->object_limit < SHAPE_EXACT)
		add_variant(kernel, 1, false, false);
}

void plan_variants(struct kernel *kernel, enum mica_isa isa)
{
	unsigned int native = native_lanes(isa);
	struct costs costs = costs_estimate(kernel->item, native);
	unsigned int lanes = best_lanes(&costs, isa);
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
		add_variant(kernel, 1, false, false);
	} else if (kernel_has_fixed_groups(kernel)) {
		plan_fixed(kernel, MIN(lanes, usual_row(kernel)), native);
	} else {
		plan_free(kernel, &costs, lanes, native);
	}
	last = &kernel->variants[kernel->variant_count - 1];
	last->loops_alone = last->lanes == 1 && costs.depth && !kernel->polls &&
			    (kernel->plain_item || kernel->info.required_size[0] == 1);
}
