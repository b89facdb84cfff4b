// SPDX-License-Identifier: MIT
/*
 * A sum of fewer than 64 bits is taken apart only if its flags rule out a wrap. If they are wrong
 * the address is poison, and the access that uses it was undefined already.
 */
#include "compiler/analysis/address.h"

#define MAX_DEPTH 8

static int64_t product(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a * (uint64_t)b);
}

static void add_to(int64_t *sum, int64_t step)
{
	*sum = (int64_t)((uint64_t)*sum + (uint64_t)step);
}

static int64_t constant_value(LLVMValueRef constant, bool is_signed)
{
	return is_signed ? LLVMConstIntGetSExtValue(constant) :
			   (int64_t)LLVMConstIntGetZExtValue(constant);
}

static struct term *find_term(const struct address *address, const struct term *term)
{
	for (unsigned int i = 0; i < address->term_count; i++)
		if (address->terms[i].value == term->value &&
		    address->terms[i].is_signed == term->is_signed)
			return (struct term *)&address->terms[i];
	return NULL;
}

static bool add_whole(struct address *address, struct term term)
{
	struct term *known;

	term.is_signed |= LLVMTypeOf(term.value) == ir_int(64);
	known = find_term(address, &term);
	if (known)
		add_to(&known->scale, term.scale);
	else if (address->term_count < MAX_TERMS)
		address->terms[address->term_count++] = term;
	else
		return false;
	return true;
}

static bool is_exact(const struct term *term)
{
	LLVMOpcode opcode = ir_opcode(term->value);

	if (LLVMTypeOf(term->value) == ir_int(64) || opcode == LLVMOr ||
	    !LLVMIsABinaryOperator(term->value))
		return true;
	return term->is_signed ? LLVMGetNSW(term->value) : LLVMGetNUW(term->value);
}

/* Split @term into @parts as if it could not wrap, and return how many. 0 if it is no sum. */
static unsigned int split(const struct term *term, struct term parts[2])
{
	LLVMOpcode opcode = ir_opcode(term->value);
	LLVMValueRef constant;

	if (ir_is_extension(term->value)) {
		bool signs = term->is_signed || LLVMTypeOf(term->value) == ir_int(64);

		parts[0] = (struct term){ LLVMGetOperand(term->value, 0),
					  signs && (opcode == LLVMSExt || LLVMGetNNeg(term->value)),
					  term->scale };
		return opcode == LLVMZExt || signs;
	}
	if (!LLVMIsABinaryOperator(term->value))
		return 0;
	for (int i = 0; i < 2; i++)
		parts[i] = (struct term){ LLVMGetOperand(term->value, i), term->is_signed,
					  term->scale };
	constant = LLVMIsAConstantInt(parts[1].value);
	switch (opcode) {
	case LLVMOr:
		return LLVMGetIsDisjoint(term->value) ? 2 : 0;
	case LLVMAdd:
		/* This is how an unsigned index counts down. */
		parts[1].is_signed |= constant && !is_exact(term);
		return 2;
	case LLVMSub:
		parts[1].scale = product(term->scale, -1);
		return 2;
	case LLVMMul:
		if (constant)
			parts[0].scale =
				product(term->scale, constant_value(constant, term->is_signed));
		return constant != NULL;
	case LLVMShl:
		if (constant)
			parts[0].scale = (int64_t)((uint64_t)term->scale
						   << (LLVMConstIntGetZExtValue(constant) & 63));
		return constant != NULL;
	default:
		return 0;
	}
}

static bool add_term(struct address *address, struct term term, bool modular, unsigned int depth)
{
	struct term parts[2];
	unsigned int count;

	if (LLVMGetIntTypeWidth(LLVMTypeOf(term.value)) > 64)
		return false;
	if (!term.scale)
		return true;
	if (LLVMIsAConstantInt(term.value)) {
		add_to(&address->offset,
		       product(term.scale, constant_value(term.value, term.is_signed)));
		return true;
	}
	count = depth < MAX_DEPTH ? split(&term, parts) : 0;
	if (count && !is_exact(&term)) {
		if (modular && LLVMTypeOf(term.value) == ir_int(32))
			address->bits = MIN(address->bits, 32u + __builtin_ctzll(term.scale));
		else
			count = 0;
	}
	for (unsigned int i = 0; i < count; i++)
		if (!add_term(address, parts[i], modular, depth + 1))
			return false;
	return count || add_whole(address, term);
}

static bool add_indices(struct address *address, LLVMValueRef gep, bool modular)
{
	LLVMTargetDataRef layout = ir_layout(ir_function_of(gep));

	for (int i = 1; i < LLVMGetNumOperands(gep); i++) {
		int64_t field_offset, scale = ir_index_scale(layout, gep, i, &field_offset);

		add_to(&address->offset, field_offset);
		if (!add_term(address, (struct term){ LLVMGetOperand(gep, i), true, scale },
			      modular, 0))
			return false;
	}
	return true;
}

struct address address_parse(LLVMValueRef pointer, bool modular)
{
	const struct address whole = { .base = pointer, .bits = 64 };
	struct address address = whole;

	for (; ir_opcode(address.base) == LLVMGetElementPtr;
	     address.base = LLVMGetOperand(address.base, 0))
		if (!add_indices(&address, address.base, modular))
			return whole;
	return address;
}

bool address_shares_terms(const struct address *a, const struct address *b)
{
	if (a->base != b->base || a->term_count != b->term_count)
		return false;
	for (unsigned int i = 0; i < a->term_count; i++) {
		const struct term *other = find_term(b, &a->terms[i]);

		if (!other || other->scale != a->terms[i].scale)
			return false;
	}
	return true;
}

LLVMValueRef address_build_term(LLVMBuilderRef b, const struct term *term)
{
	return IR(b, Mul, IR(b, IntCast2, term->value, ir_int(64), term->is_signed),
		  ir_i64(term->scale));
}

static GPtrArray *scopes_of(LLVMValueRef access, const char *kind)
{
	LLVMValueRef list = ir_metadata(access, kind);
	GPtrArray *scopes = g_ptr_array_new();

	if (list) {
		g_ptr_array_set_size(scopes, (int)LLVMGetMDNodeNumOperands(list));
		LLVMGetMDNodeOperands(list, (LLVMValueRef *)scopes->pdata);
	}
	return scopes;
}

/* Whether a restrict pointer that @access uses is one that @other does not. */
static bool is_restricted_from(LLVMValueRef access, LLVMValueRef other)
{
	g_autoptr(GPtrArray) own = scopes_of(access, "alias.scope");
	g_autoptr(GPtrArray) excluded = scopes_of(other, "noalias");

	for_each_pointer(LLVMValueRef, scope, own)
		if (!g_ptr_array_find(excluded, scope, NULL))
			return false;
	return own->len > 0;
}

bool accesses_may_alias(LLVMValueRef one, LLVMValueRef other)
{
	enum address_space a = ir_base_space(ir_address(one));
	enum address_space b = ir_base_space(ir_address(other));

	if (a != b && a != SPACE_GENERIC && b != SPACE_GENERIC)
		return false;
	return !is_restricted_from(one, other) && !is_restricted_from(other, one);
}
