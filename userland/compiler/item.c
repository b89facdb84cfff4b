// SPDX-License-Identifier: MIT
#include "compiler/item.h"

#include <stddef.h>
#include <string.h>

#include "abi/dispatch.h"

#define POINTER_ARGUMENT_METADATA "mica.argument"

static void describe_structure(LLVMValueRef item, enum item_parameter parameter, uint64_t size,
			       uint64_t alignment)
{
	ir_add_attribute(item, parameter + 1, "noalias", 0);
	ir_add_attribute(item, parameter + 1, "readonly", 0);
	ir_add_attribute(item, parameter + 1, "align", alignment);
	if (size)
		ir_add_attribute(item, parameter + 1, "dereferenceable", size);
}

static void limit_parameter(LLVMValueRef item, enum item_parameter parameter, uint64_t end)
{
	uint64_t start = 0;

	LLVMAddAttributeAtIndex(item, parameter + 1,
				LLVMCreateConstantRangeAttribute(
					ir_context, ir_attribute_kind("range"), 32, &start, &end));
}

void item_vouch_for_origin(LLVMValueRef load)
{
	ir_mark(load, POINTER_ARGUMENT_METADATA);
}

static LLVMValueRef unpack_argument(LLVMBuilderRef b, const struct mica_argument_info *info,
				    LLVMValueRef source, unsigned int index)
{
	LLVMValueRef item = ir_function(b);
	LLVMValueRef place = ir_offset(b, LLVMGetParam(item, ITEM_ARGUMENTS), ir_i64(info->offset));
	LLVMValueRef value;

	if (kernel_copied_type(source, index))
		return place;
	if (info->kind == MICA_ARGUMENT_LOCAL)
		return ir_offset(b, LLVMGetParam(item, ITEM_LOCAL),
				 ir_load(b, ir_int(64), place, 8));
	value = ir_load(b, LLVMTypeOf(LLVMGetParam(source, index)), place, 1);
	if (info->kind != MICA_ARGUMENT_VALUE)
		item_vouch_for_origin(value);
	return value;
}

void item_create(struct kernel *kernel, LLVMValueRef source)
{
	g_autofree LLVMValueRef *args = g_new(LLVMValueRef, kernel->info.argument_count + 1);
	g_autofree char *name = g_strconcat("item.", kernel->name, NULL);
	LLVMTypeRef types[ITEM_PARAMETERS];
	LLVMValueRef item;
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < ITEM_PARAMETERS; i++)
		types[i] = i < ITEM_X ? ir_pointer(i == ITEM_LOCAL ? SPACE_LOCAL : SPACE_PRIVATE) :
					ir_int(32);
	item = LLVMAddFunction(
		LLVMGetGlobalParent(source), name,
		LLVMFunctionType(LLVMVoidTypeInContext(ir_context), types, ITEM_PARAMETERS, false));
	ir_add_attribute(item, LLVMAttributeFunctionIndex, "convergent", 0);
	describe_structure(item, ITEM_ARGUMENTS, kernel->info.argument_bytes,
			   MICA_KERNEL_ALIGNMENT);
	describe_structure(item, ITEM_DISPATCH, sizeof(struct mica_dispatch), 8);
	describe_structure(item, ITEM_GROUP, sizeof(struct mica_group), 8);
	for (unsigned int i = ITEM_X; i <= ITEM_Z; i++)
		limit_parameter(item, i, 1ULL << 31);

	LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(ir_context, item, "entry"));
	for (unsigned int i = 0; i < kernel->info.argument_count; i++)
		args[i] = unpack_argument(b, &kernel->arguments[i].info, source, i);
	ir_call(b, source, args, kernel->info.argument_count);
	LLVMBuildRetVoid(b);
	kernel->item = item;
}

static bool origin_is_known(LLVMValueRef pointer, GHashTable *seen)
{
	LLVMValueRef base = ir_base_object(pointer);

	if (!LLVMIsAInstruction(base) || LLVMIsAAllocaInst(base) || !g_hash_table_add(seen, base))
		return true;
	if (!LLVMIsAPHINode(base) && !LLVMIsASelectInst(base))
		return LLVMGetMetadata(base, ir_metadata_kind(POINTER_ARGUMENT_METADATA)) != NULL;
	for (int i = LLVMIsASelectInst(base) ? 1 : 0; i < LLVMGetNumOperands(base); i++)
		if (!origin_is_known(LLVMGetOperand(base, i), seen))
			return false;
	return true;
}

bool item_knows_origin(LLVMValueRef pointer)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	return origin_is_known(pointer, seen);
}

bool item_is_argument(LLVMValueRef value)
{
	while (LLVMIsASExtInst(value) || LLVMIsAZExtInst(value))
		value = LLVMGetOperand(value, 0);
	return LLVMIsALoadInst(value) &&
	       ir_base_object(ir_address(value)) ==
		       LLVMGetParam(LLVMGetBasicBlockParent(LLVMGetInstructionParent(value)),
				    ITEM_ARGUMENTS);
}

LLVMValueRef item_load_field(LLVMBuilderRef b, enum item_parameter parameter, size_t offset,
			     unsigned int bits)
{
	LLVMValueRef structure = LLVMGetParam(ir_function(b), parameter);

	return ir_load(b, ir_int(bits), ir_offset(b, structure, ir_i64((int64_t)offset)), bits / 8);
}

#define DISPATCH_FIELD(b, field, index, bits)                                                 \
	item_load_field(b, ITEM_DISPATCH,                                                     \
			offsetof(struct mica_dispatch, field) + (size_t)(index) * (bits) / 8, \
			bits)

LLVMValueRef item_group_size(LLVMBuilderRef b, const struct kernel *kernel, unsigned int dimension)
{
	if (kernel_has_fixed_groups(kernel))
		return ir_i32(kernel->info.required_size[dimension]);
	return item_load_field(b, ITEM_GROUP,
			       offsetof(struct mica_group, size) + dimension * sizeof(uint32_t),
			       32);
}

/* The queries that take a dimension. */
enum query {
	GLOBAL_ID,
	GLOBAL_SIZE,
	GLOBAL_OFFSET,
	/* These show how items are grouped. */
	LOCAL_ID,
	LOCAL_SIZE,
	ENQUEUED_LOCAL_SIZE,
	GROUP_ID,
	GROUP_COUNT,
	QUERIES,
};

static const struct {
	const char *name;
	/* The answer for a dimension that does not exist. */
	int otherwise;
} queries[QUERIES] = {
	[GLOBAL_ID] = { "__mica_global_id", 0 },
	[GLOBAL_SIZE] = { "__mica_global_size", 1 },
	[GLOBAL_OFFSET] = { "__mica_global_offset", 0 },
	[LOCAL_ID] = { "__mica_local_id", 0 },
	[LOCAL_SIZE] = { "__mica_local_size", 1 },
	[ENQUEUED_LOCAL_SIZE] = { "__mica_enqueued_local_size", 1 },
	[GROUP_ID] = { "__mica_group_id", 0 },
	[GROUP_COUNT] = { "__mica_group_count", 1 },
};

static void answer_queries(LLVMBuilderRef b, const struct kernel *kernel, unsigned int dimension,
			   LLVMValueRef *answers)
{
	uint32_t required = kernel->info.required_size[dimension];
	LLVMTypeRef size = ir_int(64);
	LLVMValueRef first;

	answers[GLOBAL_SIZE] = DISPATCH_FIELD(b, global_size, dimension, 64);
	answers[GLOBAL_OFFSET] = DISPATCH_FIELD(b, global_offset, dimension, 64);
	answers[GROUP_COUNT] = DISPATCH_FIELD(b, group_count, dimension, 64);
	answers[GROUP_ID] = item_load_field(
		b, ITEM_GROUP, offsetof(struct mica_group, id) + dimension * sizeof(uint64_t), 64);
	answers[LOCAL_ID] =
		LLVMBuildZExt(b, LLVMGetParam(kernel->item, ITEM_X + dimension), size, "");
	answers[LOCAL_SIZE] = LLVMBuildZExt(b, item_group_size(b, kernel, dimension), size, "");
	answers[ENQUEUED_LOCAL_SIZE] = LLVMBuildZExt(
		b, required ? ir_i32(required) : DISPATCH_FIELD(b, local_size, dimension, 32), size,
		"");
	first = LLVMBuildMul(b, answers[GROUP_ID], answers[ENQUEUED_LOCAL_SIZE], "");
	first = LLVMBuildAdd(b, first, answers[GLOBAL_OFFSET], "");
	answers[GLOBAL_ID] = LLVMBuildAdd(b, first, answers[LOCAL_ID], "");
}

static LLVMValueRef lower_query(LLVMBuilderRef b, struct kernel *kernel, LLVMValueRef call,
				enum query query, LLVMValueRef answers[3][QUERIES])
{
	LLVMValueRef dimension = LLVMGetOperand(call, 0), answer = ir_i64(queries[query].otherwise);

	if (query >= LOCAL_ID && LLVMGetFirstUse(call))
		kernel->info.flags &= ~MICA_KERNEL_IGNORES_GROUPS;
	for (unsigned int i = 0; i < 3; i++) {
		if (dimension == ir_i32(i))
			return answers[i][query];
		if (!LLVMIsAConstantInt(dimension))
			answer = LLVMBuildSelect(
				b, LLVMBuildICmp(b, LLVMIntEQ, dimension, ir_i32(i), ""),
				answers[i][query], answer, "");
	}
	return answer;
}

static LLVMValueRef points_into(LLVMBuilderRef b, LLVMValueRef pointer, enum item_parameter start,
				LLVMValueRef size)
{
	LLVMValueRef base =
		LLVMBuildPtrToInt(b, LLVMGetParam(ir_function(b), start), ir_int(64), "");
	LLVMValueRef address = LLVMBuildPtrToInt(b, pointer, ir_int(64), "");

	return LLVMBuildICmp(b, LLVMIntULT, LLVMBuildSub(b, address, base, ""), size, "");
}

static LLVMValueRef lower_address_space(LLVMBuilderRef b, LLVMValueRef pointer)
{
	unsigned int known = ir_space(ir_base_object(pointer));
	LLVMValueRef space;

	if (known != SPACE_GENERIC)
		return ir_i32(known);
	space = LLVMBuildSelect(
		b, points_into(b, pointer, ITEM_LOCAL, DISPATCH_FIELD(b, local_bytes, 0, 64)),
		ir_i32(SPACE_LOCAL), ir_i32(SPACE_GLOBAL), "");
	return LLVMBuildSelect(
		b, points_into(b, pointer, ITEM_SCRATCH, DISPATCH_FIELD(b, scratch_bytes, 0, 64)),
		ir_i32(SPACE_PRIVATE), space, "");
}

/* What to put in place of @call, or NULL to keep it. */
static LLVMValueRef lower_call(LLVMBuilderRef b, struct kernel *kernel, LLVMValueRef call,
			       LLVMValueRef answers[3][QUERIES])
{
	for (enum query query = 0; query < QUERIES; query++)
		if (ir_calls(call, queries[query].name))
			return lower_query(b, kernel, call, query, answers);
	if (ir_calls(call, "__mica_work_dim"))
		return DISPATCH_FIELD(b, work_dim, 0, 32);
	if (ir_calls(call, "__mica_sub_group_size"))
		return ir_i32(kernel->info.sub_group_size);
	if (ir_calls(call, "__mica_address_space"))
		return lower_address_space(b, LLVMGetOperand(call, 0));
	if (ir_calls(call, "__mica_printf_buffer")) {
		kernel->info.flags |= MICA_KERNEL_PRINTS;
		return LLVMBuildIntToPtr(b, DISPATCH_FIELD(b, printf_buffer, 0, 64),
					 LLVMTypeOf(call), "");
	}

	kernel->info.flags &= ~MICA_KERNEL_IGNORES_GROUPS;
	if (ir_calls(call, ITEM_BARRIER))
		kernel->has_barriers = true;
	else
		kernel->uses_sub_groups = true;
	return NULL;
}

static bool takes_local_memory(const struct kernel *kernel)
{
	for (unsigned int i = 0; i < kernel->info.argument_count; i++)
		if (kernel->arguments[i].info.kind == MICA_ARGUMENT_LOCAL)
			return true;
	return false;
}

void item_lower_queries(struct kernel *kernel)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(kernel->item);
	LLVMValueRef answers[3][QUERIES];
	SCOPED_BUILDER(b);

	if (!kernel->info.required_size[0] && !takes_local_memory(kernel))
		kernel->info.flags |= MICA_KERNEL_IGNORES_GROUPS;
	ir_position_after_phis(b, LLVMGetEntryBasicBlock(kernel->item));
	for (unsigned int i = 0; i < 3; i++) {
		answer_queries(b, kernel, i, answers[i]);
		if (kernel->info.required_size[i])
			limit_parameter(kernel->item, ITEM_X + i, kernel->info.required_size[i]);
	}
	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef call = instructions->pdata[i], value;

		if (!item_is_primitive(ir_callee(call)))
			continue;
		LLVMPositionBuilderBefore(b, call);
		value = lower_call(b, kernel, call, answers);
		if (value)
			ir_replace(call, value);
	}
}

bool item_is_primitive(const char *name)
{
	static const char *const others[] = {
		"__mica_work_dim",
		"__mica_sub_group_size",
		"__mica_address_space",
		"__mica_printf_buffer",
		ITEM_BARRIER,
		ITEM_BALLOT,
		ITEM_SUB_GROUP_BARRIER,

		NULL,
	};

	for (enum query query = 0; query < QUERIES; query++)
		if (strcmp(name, queries[query].name) == 0)
			return true;
	return g_strv_contains(others, name) || g_str_has_prefix(name, ITEM_SHUFFLE_PREFIX) ||
	       g_str_has_prefix(name, ITEM_MARKER_PREFIX);
}

void item_flatten_ids(const struct kernel *kernel, LLVMValueRef item)
{
	LLVMValueRef linear, width, height, row, ids[3];
	SCOPED_BUILDER(b);

	ir_position_after_phis(b, LLVMGetEntryBasicBlock(item));
	linear = LLVMBuildFreeze(b, ir_i32(0), "");
	width = item_group_size(b, kernel, 0);
	height = item_group_size(b, kernel, 1);
	row = LLVMBuildUDiv(b, linear, width, "");
	ids[0] = LLVMBuildSub(b, linear, LLVMBuildMul(b, row, width, ""), "");
	ids[2] = LLVMBuildUDiv(b, row, height, "");
	ids[1] = LLVMBuildSub(b, row, LLVMBuildMul(b, ids[2], height, ""), "");
	for (unsigned int i = 0; i < 3; i++)
		LLVMReplaceAllUsesWith(LLVMGetParam(item, ITEM_X + i), ids[i]);
	ir_replace(linear, LLVMGetParam(item, ITEM_X));
}
