// SPDX-License-Identifier: MIT
/*
 * local_records: turn a local array of structs or vectors into one array for each member.
 *
 * Neighbouring items that use neighbouring records then make one vector access for a member, in
 * place of a transposition or an access for each lane. The variable keeps its size.
 *
 * Needs canonical form, and local variables still to be variables.
 * Leaves out a variable whose layout could show: one whose address is used for anything but loads and
 *   stores of whole members, or that a tool or a debugger looks at. Also one with scattered indices,
 *   for which a whole record is one access.
 */
#include "compiler/analysis/address.h"
#include "compiler/analysis/shape.h"
#include "compiler/ir/debug_info.h"
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"

#define MOST_RECORD_BYTES 256

struct array {
	LLVMValueRef variable;
	int64_t record_bytes;
	/* The size of every element that is accessed, or 0 before the first. */
	int64_t member_bytes;
	GPtrArray *accesses;
	bool gains, must_stay;
};

static void free_array(void *array)
{
	g_ptr_array_unref(((struct array *)array)->accesses);
	g_free(array);
}

static struct array *array_for(GHashTable *arrays, LLVMValueRef variable)
{
	struct array *array = g_hash_table_lookup(arrays, variable);
	LLVMTypeRef record = LLVMGlobalGetValueType(variable);

	if (array)
		return array;
	while (ir_is(record, LLVMArrayTypeKind))
		record = LLVMGetElementType(record);
	array = g_new0(struct array, 1);
	array->variable = variable;
	array->record_bytes = (int64_t)LLVMABISizeOfType(ir_layout(variable), record);
	array->accesses = g_ptr_array_new();
	array->must_stay = !ir_is_aggregate(record) || !array->record_bytes ||
			   array->record_bytes > MOST_RECORD_BYTES;
	g_hash_table_insert(arrays, variable, array);
	return array;
}

/* Like address_parse(), but it also looks through the constant offsets that LLVM folds into a base. */
static struct address parse(LLVMValueRef access)
{
	struct address address = address_parse(ir_address(access), true);
	LLVMValueRef offset;
	SCOPED_BUILDER(b);

	if (!LLVMIsAConstantExpr(address.base))
		return address;
	LLVMPositionBuilderBefore(b, access);
	offset = LLVMIsAConstantInt(ir_offset_from_base(b, address.base));
	if (offset) {
		address.offset += LLVMConstIntGetSExtValue(offset);
		address.base = ir_base_object(address.base);
	}
	return address;
}

/* Whether each sum in the address of @access that may wrap counts whole records. */
static bool wraps_by_records(const struct array *array, LLVMValueRef access)
{
	struct address address = address_parse(ir_address(access), false);

	for (unsigned int i = 0; i < address.term_count; i++)
		if (address.terms[i].scale % array->record_bytes)
			return false;
	return !LLVMIsAGetElementPtrInst(address.base);
}

static void add_access(const struct shapes *shapes, struct array *array, LLVMValueRef access)
{
	struct shape shape = shape_of(shapes, ir_address(access));
	LLVMTypeRef element = ir_element_type(ir_access_type(access));
	struct address address = parse(access);
	int64_t bytes = (int64_t)LLVMABISizeOfType(ir_layout(array->variable), element);

	if (array->must_stay)
		return;
	array->member_bytes = array->member_bytes ?: bytes;
	array->must_stay = address.base != array->variable || ir_is_aggregate(element) ||
			   bytes < 4 || bytes != array->member_bytes ||
			   array->record_bytes % bytes || address.offset % bytes ||
			   shape_scatters(shape, array->record_bytes) ||
			   !wraps_by_records(array, access) ||
			   LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic;
	for (unsigned int i = 0; i < address.term_count; i++) {
		const struct term *term = &address.terms[i];

		/* A stride that is guessed from a difference of indices is seldom true. */
		array->must_stay |= term->scale % array->record_bytes ||
				    (!shape_is_trusted(shape) && term->scale < 0 &&
				     !value_is_uniform(shapes, term->value));
	}
	array->gains |= shape.stride == array->record_bytes && bytes < array->record_bytes;
	g_ptr_array_add(array->accesses, access);
}

/* Note what @user does with each local variable that @value is made from. */
static void visit_operand(const struct shapes *shapes, GHashTable *arrays, LLVMValueRef user,
			  LLVMValueRef value, bool is_address)
{
	LLVMValueRef base = ir_base_object(value);

	if (LLVMIsAGlobalVariable(base) && ir_space(base) == SPACE_LOCAL) {
		if (is_address)
			add_access(shapes, array_for(arrays, base), user);
		else
			array_for(arrays, base)->must_stay = true;
	} else if (LLVMIsAConstant(value) && !LLVMIsAGlobalValue(value)) {
		for (int i = 0; i < LLVMGetNumOperands(value); i++)
			visit_operand(shapes, arrays, user, LLVMGetOperand(value, i), false);
	}
}

static LLVMValueRef member_address(LLVMBuilderRef b, const struct array *array, LLVMValueRef record,
				   int64_t offset)
{
	int64_t records = (int64_t)ir_object_bytes(array->variable) / array->record_bytes;
	int64_t within = (offset % array->record_bytes + array->record_bytes) % array->record_bytes;
	int64_t skipped = (offset - within) / array->record_bytes;
	LLVMValueRef start = ir_offset_by(b, array->variable, within * records);

	/* Sums were taken apart as if they could not wrap, which is right in 32 bits. */
	record = IR(b, SExt, IR(b, Add, record, ir_i32(skipped)), ir_int(64));
	return IR(b, GEP2, ir_int(8 * array->member_bytes), start, &record, 1);
}

static void move_access(LLVMBuilderRef b, const struct array *array, LLVMValueRef access)
{
	LLVMTypeRef type = ir_access_type(access), element = ir_element_type(type);
	bool stores = ir_opcode(access) == LLVMStore;
	LLVMValueRef value = stores ? LLVMGetOperand(access, 0) : LLVMGetPoison(type);
	struct address address = parse(access);
	LLVMValueRef record = ir_i32(0);

	LLVMPositionBuilderBefore(b, access);
	for (unsigned int i = 0; i < address.term_count; i++) {
		const struct term *term = &address.terms[i];
		LLVMValueRef index = IR(b, IntCast2, term->value, ir_int(32), term->is_signed);

		if (term->scale != array->record_bytes)
			index = IR(b, Mul, index, ir_i32(term->scale / array->record_bytes));
		record = i ? IR(b, Add, record, index) : index;
	}
	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		LLVMValueRef at =
			member_address(b, array, record, address.offset + i * array->member_bytes);
		LLVMValueRef part;

		if (stores) {
			part = type == element ? value : IR(b, ExtractElement, value, ir_i32(i));
			part = ir_store(b, part, at, 4);
		} else {
			part = ir_load(b, element, at, 4);
			value = type == element ? part :
						  IR(b, InsertElement, value, part, ir_i32(i));
		}
		LLVMSetVolatile(part, LLVMGetVolatile(access));
		ir_copy_alias_scopes(part, access);
	}
	if (stores)
		LLVMInstructionEraseFromParent(access);
	else
		ir_replace(access, value);
}

static bool has_local_records(const struct kernel *kernel)
{
	if (!kernel_is_vectorised(kernel) || kernel->program->probe_kinds ||
	    debug_info_is_requested(kernel->program->module))
		return false;
	for_each_global(variable, kernel->program->module)
		if (ir_space(variable) == SPACE_LOCAL)
			return true;
	return false;
}

static void split_records(struct kernel *kernel)
{
	g_autoptr(GHashTable) arrays = g_hash_table_new_full(NULL, NULL, NULL, free_array);
	SCOPED_SHAPES shapes = shapes_analyse(kernel->item, ACROSS_LANES);
	SCOPED_BUILDER(b);

	for_each_in_function(user, kernel->item) {
		/* ir_base_object() looks through the first operand of these. */
		bool derives = LLVMIsAGetElementPtrInst(user) || LLVMIsAAddrSpaceCastInst(user);

		for (int i = derives; i < LLVMGetNumOperands(user); i++)
			visit_operand(&shapes, arrays, user, LLVMGetOperand(user, i),
				      ir_is_load_or_store(user) &&
					      i == (ir_opcode(user) == LLVMStore));
	}
	for_each_global(variable, kernel->program->module) {
		const struct array *array = g_hash_table_lookup(arrays, variable);

		if (!array || array->must_stay || !array->gains)
			continue;
		for_each_pointer(LLVMValueRef, access, array->accesses)
			move_access(b, array, access);
		kernel->reshaped = true;
	}
}

PASS(local_records, FORM_ITEMS, .canonical = CANONICAL_NEEDED, .applies = has_local_records,
     .on_kernel = split_records);
