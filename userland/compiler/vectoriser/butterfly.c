// SPDX-License-Identifier: MIT
/*
 * An index `id ^ distance`, as in a bitonic sort or an FFT. Since a register's ids start at a multiple
 * of its lanes, their partners are consecutive too, in an order that the low bits of the distance give.
 * So each register is one access and a permutation, which is its own inverse.
 */
#include "compiler/analysis/address.h"
#include "compiler/analysis/alignment.h"
#include "compiler/vectoriser/access.h"

/* The xor that is all that makes the address of @access differ between lanes, or NULL. */
static LLVMValueRef varying_xor(const struct vectoriser *v, const struct access *access)
{
	struct address address = address_parse(access->address, false);
	LLVMValueRef found = NULL;

	if (!is_uniform(v, address.base))
		return NULL;
	for (unsigned int i = 0; i < address.term_count; i++) {
		const struct term *term = &address.terms[i];

		if (is_uniform(v, term->value))
			continue;
		if (found || term->scale != access->bytes || ir_opcode(term->value) != LLVMXor)
			return NULL;
		found = term->value;
	}
	return found;
}

LLVMValueRef butterfly_index(const struct vectoriser *v, const struct access *access)
{
	LLVMValueRef index;

	if (!can_permute(v) || access->count > 1 || access->bytes != 4 ||
	    !ir_is_load_or_store(access->instruction))
		return NULL;
	index = varying_xor(v, access);
	for (int side = 0; index && side < 2; side++) {
		LLVMValueRef id = LLVMGetOperand(index, side);
		struct shape shape = shape_of(v->shapes, id);

		if (shape_is_exact(shape) && shape.stride == 1 &&
		    is_uniform(v, LLVMGetOperand(index, !side)) && v->shapes->lanes &&
		    alignment_starts_block(id, v->lanes))
			return index;
	}
	return NULL;
}

static LLVMValueRef permuted(const struct vectoriser *v, LLVMValueRef values, LLVMValueRef order)
{
	LLVMValueRef words = IR(v->b, BitCast, IR(v->b, Freeze, values), LLVMTypeOf(order));

	return IR(v->b, BitCast, permute_register(v, words, order), LLVMTypeOf(values));
}

LLVMValueRef move_butterfly(struct vectoriser *v, const struct access *access, LLVMValueRef index,
			    consecutive_mover *move)
{
	unsigned int width = MIN(v->lanes, target_lanes(v->target));
	/* All lanes' partners lie in one block, so an active lane's address leads to the others'. */
	LLVMValueRef lane = first_lane(v), parts[MICA_MAX_LANES], block, order;
	LLVMValueRef distance = LLVMGetOperand(index, is_uniform(v, LLVMGetOperand(index, 1)));
	LLVMValueRef active = v->mask ? IR(v->b, SExt, v->mask, wide_type(v, ir_int(32))) : NULL;
	struct vectoriser part = *v;
	struct access piece = *access;

	part.lanes = width;
	distance = IR(v->b, And, IR(v->b, IntCast2, scalar_form(v, distance), ir_int(32), false),
		      ir_i32(v->lanes - 1));
	if (active && !v->target->has_mask_registers)
		active = ir_opaque(v->b, active, LLVMTypeOf(active));
	/* By the lane and not by its id, since a chunk of one item may start anywhere. */
	block = advance(v, lane_form(v, access->address, lane), IR(v->b, Xor, lane, distance),
			-access->bytes);
	order = IR(v->b, Xor, ramp(&part, ir_int(32), 1),
		   splat(&part, IR(v->b, And, distance, ir_i32(width - 1))));
	for (unsigned int i = 0; i < v->lanes / width; i++) {
		LLVMValueRef first = IR(v->b, And, IR(v->b, Xor, distance, ir_i32(i * width)),
					ir_i32(-(int)width));

		if (active)
			part.mask = IR(v->b, ICmp, LLVMIntSLT,
				       permuted(v, slice(v->b, active, i * width, width), order),
				       LLVMConstNull(LLVMTypeOf(order)));
		if (access->stored)
			piece.stored =
				permuted(v, slice(v->b, access->stored, i * width, width), order);
		parts[i] =
			move(&part, &piece, advance(v, block, first, access->bytes), access->bytes);
		if (parts[i])
			parts[i] = permuted(v, parts[i], order);
	}
	return access->stored ? NULL : concatenate(v->b, parts, v->lanes / width);
}
