// SPDX-License-Identifier: MIT
/*
 * An access that is not consecutive across the lanes costs an instruction for each lane. If an item
 * makes several side by side, one vector access and a transposition replace them all. Loads move up
 * to the first of their kind in a block, and stores down to the last.
 */
#include "compiler/merge.h"

#include "base/macros.h"
#include "compiler/address.h"
#include "compiler/item.h"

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

struct merger {
	const struct shapes *shapes;
	LLVMTargetDataRef layout;
	GPtrArray *open;
	GPtrArray *closed;
	bool may_limit_objects;
	unsigned int object_limit;
};

static GPtrArray *scopes_of(LLVMValueRef access, const char *kind)
{
	LLVMValueRef list = LLVMGetMetadata(access, ir_metadata_kind(kind));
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

	for (unsigned int i = 0; i < own->len; i++)
		if (!g_ptr_array_find(excluded, own->pdata[i], NULL))
			return false;
	return own->len > 0;
}

bool accesses_may_meet(LLVMValueRef one, LLVMValueRef other)
{
	enum address_space a = ir_space(ir_base_object(ir_address(one)));
	enum address_space b = ir_space(ir_base_object(ir_address(other)));

	if (a != b && a != SPACE_GENERIC && b != SPACE_GENERIC)
		return false;
	return !is_restricted_from(one, other) && !is_restricted_from(other, one);
}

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

	if (!address_shares_terms(&run->address, address)) {
		return (!stores && !run->stores) ||
		       !accesses_may_meet(new->access, member_at(run->members, 0)->access);
	}
	if (run->stores)
		return !overlaps(run->members, new);
	if (stores)
		g_array_append_val(run->passed, *new);
	return stores || !overlaps(run->passed, new);
}

/* Private arrays are left to be laid out by lane. */
static bool is_candidate(const struct merger *merger, LLVMValueRef access)
{
	LLVMTypeRef type = ir_access_type(access);
	int64_t bytes = ir_access_bytes(access);

	return ir_element_type(type) == type && !ir_is(type, LLVMPointerTypeKind) &&
	       !ir_is(type, LLVMStructTypeKind) && !ir_is(type, LLVMArrayTypeKind) && bytes <= 8 &&
	       !(bytes & (bytes - 1)) &&
	       (int64_t)LLVMSizeOfTypeInBits(merger->layout, type) == 8 * bytes &&
	       ir_space(ir_base_object(ir_address(access))) != SPACE_PRIVATE &&
	       shape_scatters(shape_of(merger->shapes, ir_address(access)), bytes);
}

static void close_run(struct merger *merger, unsigned int index)
{
	g_ptr_array_add(merger->closed, g_ptr_array_steal_index(merger->open, index));
}

static bool have_same_scopes(LLVMValueRef a, LLVMValueRef b)
{
	unsigned int own = ir_metadata_kind("alias.scope"), excluded = ir_metadata_kind("noalias");

	return LLVMGetMetadata(a, own) == LLVMGetMetadata(b, own) &&
	       LLVMGetMetadata(a, excluded) == LLVMGetMetadata(b, excluded);
}

static void join_a_run(struct merger *merger, const struct member *new,
		       const struct address *address)
{
	struct run wanted = { .address = *address,
			      .stores = ir_opcode(new->access) == LLVMStore,
			      .bytes = ir_access_bytes(new->access),
			      .shape = shape_of(merger->shapes, ir_address(new->access)) };

	for (unsigned int i = 0; i < merger->open->len; i++) {
		struct run *run = merger->open->pdata[i];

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
	for (unsigned int i = 0; i < merger->open->len; i++) {
		const struct run *run = merger->open->pdata[i];

		if (run->stores && address_shares_terms(&run->address, address))
			g_array_append_vals(wanted.passed, run->members->data, run->members->len);
	}
	if (merger->open->len == MAX_OPEN_RUNS)
		close_run(merger, 0);
	g_ptr_array_add(merger->open, g_memdup2(&wanted, sizeof(wanted)));
}

static struct address parse(const struct merger *merger, LLVMValueRef pointer)
{
	bool local = ir_space(ir_base_object(pointer)) == SPACE_LOCAL;
	struct address address = address_parse(
		pointer, local || (merger->may_limit_objects && item_knows_origin(pointer)));

	if (local)
		address.bits = SHAPE_EXACT;
	/* Then no difference between offsets overflows. */
	if (address.offset != (int32_t)address.offset)
		return (struct address){ .base = pointer, .bits = SHAPE_EXACT };
	return address;
}

static void find_runs(struct merger *merger, LLVMBasicBlockRef block)
{
	unsigned int position = 0;

	for_each_instruction(instruction, block) {
		struct member new = { instruction, 0, position++ };
		struct address address;

		if (ir_is_pure(instruction))
			continue;
		if (!ir_address(instruction) || ir_is_ordered(instruction)) {
			while (merger->open->len)
				close_run(merger, 0);
			continue;
		}
		address = parse(merger, ir_address(instruction));
		new.offset = address.offset;
		for (unsigned int i = merger->open->len; i--;)
			if (!survives(merger->open->pdata[i], &new, &address))
				close_run(merger, i);
		if (is_candidate(merger, instruction))
			join_a_run(merger, &new, &address);
	}
}

static void keep_common_metadata(LLVMValueRef merged, const struct member *members,
				 unsigned int count)
{
	static const char *const kinds[] = { "tbaa", "alias.scope", "noalias" };

	for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++) {
		unsigned int kind = ir_metadata_kind(kinds[k]);
		LLVMValueRef common = LLVMGetMetadata(members->access, kind);

		for (unsigned int i = 1; i < count; i++)
			if (LLVMGetMetadata(members[i].access, kind) != common)
				common = NULL;
		LLVMSetMetadata(merged, kind, common);
	}
}

/* Replace @count @members, in the order of their addresses, by one access to @elements. */
static void merge(const struct run *run, const struct member *members, unsigned int count,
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
	start = ir_offset(b, ir_address(anchor->access), ir_i64(members->offset - anchor->offset));
	if (!run->stores) {
		vector = ir_load(b, type, start, align);
		keep_common_metadata(vector, members, count);
	}
	for (unsigned int i = 0; i < count; i++) {
		LLVMValueRef index = ir_i32((members[i].offset - members->offset) / run->bytes);
		LLVMValueRef access = members[i].access, value;

		if (run->stores) {
			value = LLVMBuildBitCast(b, LLVMGetOperand(access, 0), element, "");
			vector = LLVMBuildInsertElement(b, vector, value, index, "");
		} else {
			value = LLVMBuildExtractElement(b, vector, index, "");
			LLVMReplaceAllUsesWith(access,
					       LLVMBuildBitCast(b, value, LLVMTypeOf(access), ""));
		}
	}
	if (run->stores)
		keep_common_metadata(ir_store(b, vector, start, align), members, count);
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
	for (unsigned int elements = MERGED_BYTES / run->bytes; elements > 1; elements /= 2)
		if (members_within(run, first, elements))
			return elements;
	return 1;
}

static int by_offset(const void *a, const void *b)
{
	const struct member *left = a, *right = b;

	return COMPARE(left->offset, right->offset);
}

static void merge_run(struct merger *merger, struct run *run)
{
	g_array_sort(run->members, by_offset);
	for (unsigned int first = 0, count; first < run->members->len; first += count) {
		unsigned int elements = choose_length(run, first);

		count = elements > 1 ? members_within(run, first, elements) : 1;
		if (elements == 1)
			continue;
		merge(run, member_at(run->members, first), count, elements);
		merger->object_limit = MIN(merger->object_limit, run->address.bits);
	}
	g_array_unref(run->members);
	g_array_unref(run->passed);
}

unsigned int merge_accesses(LLVMValueRef item, bool may_limit_objects)
{
	struct cfg *cfg = cfg_create(item);
	struct shapes *shapes = shapes_analyse(cfg, ACROSS_LANES);
	g_autoptr(GPtrArray) open = g_ptr_array_new();
	g_autoptr(GPtrArray) closed = g_ptr_array_new_with_free_func(g_free);
	struct merger merger = { shapes, ir_layout(item),   open,
				 closed, may_limit_objects, SHAPE_EXACT };

	/* A block's terminator closes its runs. */
	for_each_block(block, item)
		find_runs(&merger, block);
	for (unsigned int i = 0; i < closed->len; i++)
		merge_run(&merger, closed->pdata[i]);
	shapes_free(shapes);
	cfg_free(cfg);
	return merger.object_limit;
}
