// SPDX-License-Identifier: MIT
/*
 * coalesce: join an item's scalar accesses to neighbouring addresses into vector ones.
 *
 * An access that is not consecutive across the lanes costs an instruction for each lane. If an item
 * makes several side by side, one vector access and a transposition replace them all. Loads move up
 * to the first of their kind in a block, and stores down to the last.
 *
 * Needs canonical form. Where a variant with one lane can take launches with huge objects, an index
 *   is assumed not to wrap between two accesses, and kernel->object_limit says for which sizes that
 *   holds.
 * Leaves out private, atomic and volatile accesses, those that are consecutive across the lanes
 *   already, and stores with gaps between them.
 */
#include "base/macros.h"
#include "compiler/analysis/address.h"
#include "compiler/analysis/shape.h"
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"

/* The longest vector that the vectoriser transposes. */
#define MAX_RECORD_ELEMENTS 16
/* This bounds the search in a long block. */
#define MAX_OPEN_RUNS 32

struct member {
	LLVMValueRef access;
	int64_t offset;
	unsigned int position;
};

/* Accesses of one kind and size, whose addresses differ by constants, and that may be reordered. */
struct run {
	struct address address;
	bool stores;
	int64_t bytes;
	struct shape shape;
	GArray *members;
	/* Stores that a run of loads has passed. It cannot take a load of what they wrote. */
	GArray *passed;
};

struct coalescer {
	const struct shapes *shapes;
	GPtrArray *open;
	GPtrArray *closed;
	bool may_limit_objects;
	unsigned int object_limit;
};

static struct member *member_at(const GArray *members, unsigned int index)
{
	return &g_array_index(members, struct member, index);
}

static bool overlaps(const GArray *members, const struct member *new)
{
	for (unsigned int i = 0; i < members->len; i++) {
		const struct member *old = member_at(members, i);

		if (old->offset < new->offset + ir_access_bytes(new->access) &&
		    new->offset < old->offset + ir_access_bytes(old->access))
			return true;
	}
	return false;
}

/* Whether the members of @run can still be moved across @new, which is at @address. */
static bool survives(struct run *run, const struct member *new, const struct address *address)
{
	bool stores = ir_opcode(new->access) == LLVMStore;

	if (!address_shares_terms(&run->address, address))
		return (!stores && !run->stores) ||
		       !accesses_may_alias(new->access, member_at(run->members, 0)->access);
	if (run->stores)
		return !overlaps(run->members, new);
	if (stores)
		g_array_append_val(run->passed, *new);
	return stores || !overlaps(run->passed, new);
}

/* Private arrays are left to be laid out by lane. */
static bool is_candidate(const struct coalescer *coalescer, LLVMValueRef access)
{
	LLVMTypeRef type = ir_access_type(access);
	int64_t bytes = ir_access_bytes(access);
	int64_t bits = LLVMSizeOfTypeInBits(ir_layout(ir_function_of(access)), type);

	return !ir_is_aggregate(type) && !ir_is(type, LLVMPointerTypeKind) && bytes <= 8 &&
	       IS_POWER_OF_2(bytes) && bits == 8 * bytes &&
	       ir_base_space(ir_address(access)) != SPACE_PRIVATE &&
	       shape_scatters(shape_of(coalescer->shapes, ir_address(access)), bytes);
}

static void close_run(struct coalescer *coalescer, unsigned int index)
{
	g_ptr_array_add(coalescer->closed, g_ptr_array_steal_index(coalescer->open, index));
}

static bool have_same_scopes(LLVMValueRef a, LLVMValueRef b)
{
	return ir_metadata(a, "alias.scope") == ir_metadata(b, "alias.scope") &&
	       ir_metadata(a, "noalias") == ir_metadata(b, "noalias");
}

static void join_a_run(struct coalescer *coalescer, const struct member *new,
		       const struct address *address)
{
	struct run wanted = { .address = *address,
			      .stores = ir_opcode(new->access) == LLVMStore,
			      .bytes = ir_access_bytes(new->access),
			      .shape = shape_of(coalescer->shapes, ir_address(new->access)) };

	for_each_pointer(struct run *, run, coalescer->open) {
		if (run->stores == wanted.stores && run->bytes == wanted.bytes &&
		    address_shares_terms(&run->address, address) &&
		    have_same_scopes(member_at(run->members, 0)->access, new->access)) {
			g_array_append_val(run->members, *new);
			run->address.bits = MIN(run->address.bits, address->bits);
			return;
		}
	}
	wanted.members = g_array_new(false, false, sizeof(struct member));
	wanted.passed = g_array_new(false, false, sizeof(struct member));
	g_array_append_val(wanted.members, *new);
	/* Stores that came before may yet move down past this place. */
	for_each_pointer(struct run *, run, coalescer->open)
		if (run->stores && address_shares_terms(&run->address, address))
			g_array_append_vals(wanted.passed, run->members->data, run->members->len);
	if (coalescer->open->len == MAX_OPEN_RUNS)
		close_run(coalescer, 0);
	g_ptr_array_add(coalescer->open, g_memdup2(&wanted, sizeof(wanted)));
}

static struct address parse(const struct coalescer *coalescer, LLVMValueRef pointer)
{
	bool local = ir_base_space(pointer) == SPACE_LOCAL;
	struct address address = address_parse(
		pointer, local || (coalescer->may_limit_objects && item_knows_origin(pointer)));

	if (local)
		address.bits = SHAPE_EXACT;
	/* Offsets are kept to 32 bits, so that no difference between two overflows. */
	if (address.offset != (int32_t)address.offset)
		return (struct address){ .base = pointer, .bits = SHAPE_EXACT };
	return address;
}

static void find_runs(struct coalescer *coalescer, LLVMBasicBlockRef block)
{
	unsigned int position = 0;

	for_each_instruction(instruction, block) {
		struct member new = { instruction, 0, position++ };
		struct address address;

		if (ir_is_pure(instruction))
			continue;
		if (!ir_address(instruction) || ir_is_ordered(instruction)) {
			while (coalescer->open->len)
				close_run(coalescer, 0);
			continue;
		}
		address = parse(coalescer, ir_address(instruction));
		new.offset = address.offset;
		for (unsigned int i = coalescer->open->len; i--;)
			if (!survives(coalescer->open->pdata[i], &new, &address))
				close_run(coalescer, i);
		if (is_candidate(coalescer, instruction))
			join_a_run(coalescer, &new, &address);
	}
}

/* Replace @count @members, in the order of their addresses, by one access to @elements. */
static void join_members(const struct run *run, const struct member *members, unsigned int count,
			 unsigned int elements)
{
	LLVMTypeRef element = ir_access_type(members->access);
	LLVMTypeRef type = LLVMVectorType(element, elements);
	unsigned int align = MIN(LLVMGetAlignment(members->access), run->bytes);
	const struct member *anchor = members;
	LLVMValueRef start, vector = LLVMGetPoison(type);
	SCOPED_BUILDER(b);

	for (unsigned int i = 1; i < count; i++)
		if ((members[i].position > anchor->position) == run->stores)
			anchor = &members[i];
	LLVMPositionBuilderBefore(b, anchor->access);
	start = ir_offset_by(b, ir_address(anchor->access), members->offset - anchor->offset);
	if (!run->stores) {
		vector = ir_load(b, type, start, align);
		ir_copy_alias_scopes(vector, members->access);
	}
	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef index = ir_i32((members[i].offset - members->offset) / run->bytes);
		LLVMValueRef access = members[i].access, value;

		if (run->stores) {
			value = IR(b, BitCast, LLVMGetOperand(access, 0), element);
			vector = IR(b, InsertElement, vector, value, index);
		} else {
			value = IR(b, ExtractElement, vector, index);
			LLVMReplaceAllUsesWith(access, IR(b, BitCast, value, LLVMTypeOf(access)));
		}
	}
	if (run->stores)
		ir_copy_alias_scopes(ir_store(b, vector, start, align), members->access);
	for (unsigned int i = 0; i < count; i++)
		LLVMInstructionEraseFromParent(members[i].access);
}

/*
 * How many members from @first on make up one access to @elements, or 0. Both ends must be there,
 * so that it stays inside the object, and a store needs all that lies between them.
 */
static unsigned int members_within(const struct run *run, unsigned int first, int64_t elements)
{
	int64_t start = member_at(run->members, first)->offset, last = 0;
	unsigned int count = 0;

	for (; first + count < run->members->len; count++) {
		int64_t distance = member_at(run->members, first + count)->offset - start;

		if (distance >= elements * run->bytes)
			break;
		if (distance % run->bytes)
			return 0;
		last = distance / run->bytes;
	}
	return last == elements - 1 && (!run->stores || count == elements) ? count : 0;
}

/* The best length for an access that starts at member @first, or 1. */
static unsigned int choose_length(const struct run *run, unsigned int first)
{
	int64_t record = run->shape.irregular ? 0 : run->shape.stride / run->bytes;

	if (record > 1 && record <= MAX_RECORD_ELEMENTS && run->shape.stride % run->bytes == 0 &&
	    members_within(run, first, record))
		return record;
	if (!run->stores && shape_is_trusted(run->shape) && record > 0 &&
	    record <= SHAPE_SHORT_STRIDE)
		return 1;
	for (unsigned int elements = COALESCED_BYTES / run->bytes; elements > 1; elements /= 2)
		if (members_within(run, first, elements))
			return elements;
	return 1;
}

static int by_offset(const void *a, const void *b)
{
	const struct member *left = a, *right = b;

	return COMPARE(left->offset, right->offset);
}

static void coalesce_run(struct coalescer *coalescer, struct run *run)
{
	g_array_sort(run->members, by_offset);
	for (unsigned int first = 0, count; first < run->members->len; first += count) {
		unsigned int elements = choose_length(run, first);

		count = elements > 1 ? members_within(run, first, elements) : 1;
		if (elements == 1)
			continue;
		join_members(run, member_at(run->members, first), count, elements);
		coalescer->object_limit = MIN(coalescer->object_limit, run->address.bits);
	}
	g_array_unref(run->members);
	g_array_unref(run->passed);
}

static void coalesce_accesses(struct kernel *kernel)
{
	SCOPED_SHAPES shapes = shapes_analyse(kernel->item, ACROSS_LANES);
	g_autoptr(GPtrArray) open = g_ptr_array_new();
	g_autoptr(GPtrArray) closed = g_ptr_array_new_with_free_func(g_free);
	struct coalescer coalescer = { &shapes, open, closed,
				       kernel->may_add_scalar_variant || kernel->has_small_objects,
				       SHAPE_EXACT };

	/* A block's terminator closes its runs. */
	for_each_block(block, kernel->item)
		find_runs(&coalescer, block);
	for_each_pointer(struct run *, run, closed)
		coalesce_run(&coalescer, run);
	kernel->object_limit = coalescer.object_limit;
}

PASS(coalesce, FORM_ITEMS, .canonical = CANONICAL_NEEDED, .applies = kernel_is_vectorised,
     .on_kernel = coalesce_accesses);
