// SPDX-License-Identifier: MIT
#include "compiler/walks.h"

#include <string.h>

#include "compiler/address.h"
#include "compiler/unroll_hints.h"
#include "compiler/merge.h"

/* Past these, in instructions and in trips, an unrolled loop gains little and builds slowly. */
#define MAX_UNROLLED_SIZE 200
#define MAX_UNROLLED_TRIPS 8

static bool is_plain_access(LLVMValueRef instruction)
{
	return ir_address(instruction) && !ir_is_ordered(instruction) &&
	       ir_space(ir_base_object(ir_address(instruction))) != SPACE_PRIVATE;
}

/* What each trip adds to @value: 0 if that is not a constant. */
static int64_t step_of(const struct loop *loop, LLVMValueRef value)
{
	LLVMValueRef next;

	if (!LLVMIsAPHINode(value) || LLVMGetInstructionParent(value) != loop->header)
		return 0;
	next = ir_incoming(value, loop->latch);
	if (ir_opcode(next) == LLVMGetElementPtr) {
		struct address address = address_parse(next, true);

		return address.base == value && !address.term_count ? address.offset : 0;
	}
	if (ir_opcode(next) != LLVMAdd || LLVMGetOperand(next, 0) != value ||
	    !LLVMIsAConstantInt(LLVMGetOperand(next, 1)))
		return 0;
	return LLVMConstIntGetSExtValue(LLVMGetOperand(next, 1));
}

/* The bytes that each trip adds to the address of @access, or 0. */
static int64_t pace_of(const struct cfg *cfg, const struct loop *loop, LLVMValueRef access)
{
	struct address address = address_parse(ir_address(access), true);
	uint64_t pace = step_of(loop, address.base);

	if (!pace && cfg_loop_defines(cfg, loop, address.base))
		return 0;
	for (unsigned int i = 0; i < address.term_count; i++) {
		uint64_t step = step_of(loop, address.terms[i].value);

		if (!step && cfg_loop_defines(cfg, loop, address.terms[i].value))
			return 0;
		pace += step * (uint64_t)address.terms[i].scale;
	}
	return (int64_t)pace;
}

bool is_walk(const struct cfg *cfg, const struct shapes *shapes, const struct loop *loop,
	     LLVMValueRef access)
{
	return loop->parent && is_plain_access(access) &&
	       shape_scatters(shape_of(shapes, ir_address(access)), ir_access_bytes(access)) &&
	       pace_of(cfg, loop, access);
}

static bool is_overwritten(const struct loop *loop, LLVMValueRef load)
{
	for_each_instruction(other, loop->header)
		if (ir_opcode(other) == LLVMStore && accesses_may_meet(other, load))
			return true;
	return false;
}

static unsigned int trips_to_merge(const struct cfg *cfg, const struct shapes *shapes,
				   const struct loop *loop)
{
	unsigned int trips = 1, size = 0;

	if (!loop->parent || loop->diverges || loop->blocks->len > 1)
		return 1;
	for_each_instruction(instruction, loop->header) {
		size++;
		if (size > MAX_UNROLLED_SIZE / 2 ||
		    (LLVMIsACallInst(instruction) && !ir_is_pure(instruction)))
			return 1;
	}
	for_each_instruction(load, loop->header) {
		int64_t pace;

		if (!LLVMIsALoadInst(load) || !is_walk(cfg, shapes, loop, load) ||
		    ir_length(load) > 1 || is_overwritten(loop, load))
			continue;
		pace = pace_of(cfg, loop, load);
		if (pace == ir_access_bytes(load) || pace == -ir_access_bytes(load))
			trips = MAX(trips, MERGED_BYTES / ir_access_bytes(load));
	}
	while (trips > MAX_UNROLLED_TRIPS || trips * size > MAX_UNROLLED_SIZE)
		trips /= 2;
	return trips;
}

bool walks_ask_for_unrolling(LLVMValueRef item)
{
	struct cfg *cfg = cfg_create(item);
	struct shapes *shapes = shapes_analyse(cfg, ACROSS_LANES);
	bool any = false;

	for (unsigned int i = 0; i < cfg->loops->len; i++) {
		const struct loop *loop = cfg->loops->pdata[i];
		unsigned int trips = trips_to_merge(cfg, shapes, loop);

		if (trips > 1)
			unroll_hints_set(LLVMGetBasicBlockTerminator(loop->latch), "count", trips);
		any |= trips > 1;
	}
	shapes_free(shapes);
	cfg_free(cfg);
	return any;
}

static void hoist_start(const struct cfg *cfg, const struct shapes *shapes, const struct loop *loop,
			LLVMValueRef access)
{
	struct address address = address_parse(ir_address(access), false);
	LLVMValueRef start = ir_i64(0), shared = ir_i64(0), pointer;
	SCOPED_BUILDER(before);
	SCOPED_BUILDER(b);

	if (!shape_is_uniform(shape_of(shapes, address.base)))
		return;
	for (unsigned int i = 0; i < address.term_count; i++)
		if (!shape_is_uniform(shape_of(shapes, address.terms[i].value)) &&
		    cfg_loop_defines(cfg, loop, address.terms[i].value))
			return;
	LLVMPositionBuilderBefore(before, LLVMGetBasicBlockTerminator(cfg_preheader(loop)));
	LLVMPositionBuilderBefore(b, access);
	for (unsigned int i = 0; i < address.term_count; i++) {
		const struct term *term = &address.terms[i];

		if (shape_is_uniform(shape_of(shapes, term->value)))
			shared = LLVMBuildAdd(b, address_build_term(b, term), shared, "");
		else
			start = LLVMBuildAdd(before, address_build_term(before, term), start, "");
	}
	pointer = ir_offset(b, ir_offset(b, address.base, shared), start);
	LLVMSetOperand(access, ir_opcode(access) == LLVMStore,
		       ir_offset(b, pointer, ir_i64(address.offset)));
}

void walks_hoist_starts(LLVMValueRef item)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(item);
	struct cfg *cfg = cfg_create(item);
	struct shapes *shapes = shapes_analyse(cfg, ACROSS_LANES);

	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef access = instructions->pdata[i];
		const struct node *node = cfg_node(cfg, LLVMGetInstructionParent(access));

		if (node && node->loop->parent && is_plain_access(access) &&
		    cfg_loop_defines(cfg, node->loop, ir_address(access)) &&
		    shape_of(shapes, ir_address(access)).irregular)
			hoist_start(cfg, shapes, node->loop, access);
	}
	shapes_free(shapes);
	cfg_free(cfg);
}
