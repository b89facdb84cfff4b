// SPDX-License-Identifier: MIT
/*
 * Loops in which each item steps through memory of its own, so that the lanes' addresses are
 * scattered. unroll_sequential asks for enough trips at a time that coalesce can join their loads.
 * hoist_starts computes what differs between the lanes' addresses before the loop, and the rest
 * once a trip.
 *
 * Needs canonical form, and simplify_reshaped and coalesce to run between the two.
 * Leaves out, when unrolling, loops that are long, have branches or may overwrite what they load.
 */
#include "compiler/analysis/address.h"
#include "compiler/analysis/sequential.h"
#include "compiler/ir/pass.h"

/* Past these, in instructions and in trips, an unrolled loop gains little and builds slowly. */
#define MAX_UNROLLED_SIZE 200
#define MAX_UNROLLED_TRIPS 8

static bool is_overwritten(const struct loop *loop, LLVMValueRef load)
{
	for_each_instruction(other, loop->header)
		if (ir_opcode(other) == LLVMStore && accesses_may_alias(other, load))
			return true;
	return false;
}

static unsigned int trips_to_coalesce(const struct shapes *shapes, const struct loop *loop)
{
	unsigned int trips = 1, size = 0;

	if (loop->diverges || loop->blocks->len > 1)
		return 1;
	for_each_instruction(instruction, loop->header) {
		size++;
		if (size > MAX_UNROLLED_SIZE / 2 ||
		    (LLVMIsACallInst(instruction) && !ir_is_pure(instruction)))
			return 1;
	}
	for_each_instruction(load, loop->header) {
		int64_t step;

		if (!LLVMIsALoadInst(load) || !is_sequential_access(shapes, loop, load) ||
		    ir_length(load) > 1 || is_overwritten(loop, load))
			continue;
		step = bytes_per_trip(loop, load);
		if (step == ir_access_bytes(load) || step == -ir_access_bytes(load))
			trips = MAX(trips, COALESCED_BYTES / ir_access_bytes(load));
	}
	while (trips > MAX_UNROLLED_TRIPS || trips * size > MAX_UNROLLED_SIZE)
		trips /= 2;
	return trips;
}

static void ask_for_unrolling(struct kernel *kernel)
{
	SCOPED_SHAPES shapes = shapes_analyse(kernel->item, ACROSS_LANES);

	for_each_loop(loop, shapes.cfg) {
		unsigned int trips = trips_to_coalesce(&shapes, loop);

		if (trips > 1)
			ir_set_unroll_hint(LLVMGetBasicBlockTerminator(loop->latch), "count",
					   trips);
		kernel->reshaped |= trips > 1;
	}
}

static void hoist_start(const struct shapes *shapes, const struct loop *loop, LLVMValueRef access)
{
	struct address address = address_parse(ir_address(access), false);
	LLVMValueRef start = ir_i64(0), shared = ir_i64(0), pointer;
	SCOPED_BUILDER(before);
	SCOPED_BUILDER(b);

	if (!value_is_uniform(shapes, address.base))
		return;
	for (unsigned int i = 0; i < address.term_count; i++)
		if (!value_is_uniform(shapes, address.terms[i].value) &&
		    loop_defines(loop, address.terms[i].value))
			return;
	LLVMPositionBuilderBefore(before, LLVMGetBasicBlockTerminator(loop_preheader(loop)));
	LLVMPositionBuilderBefore(b, access);
	for (unsigned int i = 0; i < address.term_count; i++) {
		const struct term *term = &address.terms[i];

		if (value_is_uniform(shapes, term->value))
			shared = IR(b, Add, address_build_term(b, term), shared);
		else
			start = IR(before, Add, address_build_term(before, term), start);
	}
	pointer = ir_offset(b, ir_offset(b, address.base, shared), start);
	ir_set_address(access, ir_offset_by(b, pointer, address.offset));
}

static void hoist_starts(LLVMValueRef item)
{
	SCOPED_SHAPES shapes = shapes_analyse(item, ACROSS_LANES);

	for_each_in_function(access, item) {
		const struct node *node = cfg_node(shapes.cfg, LLVMGetInstructionParent(access));

		if (node && node->loop->parent && is_plain_shared_access(access) &&
		    loop_defines(node->loop, ir_address(access)) &&
		    shape_of(&shapes, ir_address(access)).irregular)
			hoist_start(&shapes, node->loop, access);
	}
}

PASS(unroll_sequential, FORM_ITEMS, .canonical = CANONICAL_NEEDED, .applies = kernel_is_vectorised,
     .on_kernel = ask_for_unrolling);
PASS(hoist_starts, FORM_ITEMS, .canonical = CANONICAL_NEEDED, .applies = kernel_is_vectorised,
     .on_body = hoist_starts);
