// SPDX-License-Identifier: MIT
/* What the items of a work-group or of a sub-group do together. Operand 0 mostly says which. */
#include "compiler/frontend/spirv/reader.h"

#define DIMENSIONS 3

enum {
	IS_SIGNED = 1 << 0,
	NON_UNIFORM = 1 << 1, /* some items may take no part, which only a sub-group allows */
};

/* A builtin on scalars. Its first @values arguments stand for the components of as many vectors. */
struct collective {
	const char *name;
	struct argument arguments[1 + DIMENSIONS];
	unsigned int values, count;
};

static bool has_scope(struct reader *r, const struct instruction *in, SpvScope scope)
{
	return LLVMIsAConstantInt(in->args[0]) &&
	       spirv_integer(r, spirv_literal(r, in, 0)) == scope;
}

/* The start of the builtin's name, or NULL if no builtin has the instruction's scope. */
static const char *prefix_of(struct reader *r, const struct instruction *in)
{
	if (has_scope(r, in, SpvScopeSubgroup))
		return "sub_group_";
	if (has_scope(r, in, SpvScopeWorkgroup) && !(in->translation->variant & NON_UNIFORM))
		return "work_group_";
	return NULL;
}

static LLVMValueRef wrong_scope(struct reader *r, const struct instruction *in)
{
	return spirv_unsupported(r, in, "with this execution scope");
}

/* The builtins take a boolean as an int, and a pointer as a long. */
static LLVMValueRef get_number(struct reader *r, LLVMValueRef value, unsigned int index)
{
	if (ir_is_vector(value))
		value = IR(r->b, ExtractElement, value, ir_i32(index));
	if (ir_is(LLVMTypeOf(value), LLVMPointerTypeKind))
		return IR(r->b, PtrToInt, value, ir_int(64));
	return LLVMTypeOf(value) == ir_int(1) ? spirv_resize(r, value, 32) : value;
}

static LLVMValueRef from_number(struct reader *r, LLVMValueRef number, LLVMTypeRef type)
{
	if (ir_is(type, LLVMPointerTypeKind))
		return IR(r->b, IntToPtr, number, type);
	return type == ir_int(1) ? IR(r->b, IsNotNull, number) : number;
}

static LLVMValueRef call_on_components(struct reader *r, const struct instruction *in,
				       const struct collective *collective)
{
	LLVMValueRef result = LLVMGetPoison(in->type), number;
	struct collective call = *collective;

	for (unsigned int i = 0; i < ir_element_count(in->type); i++) {
		for (unsigned int j = 0; j < call.values; j++)
			call.arguments[j].value = get_number(r, collective->arguments[j].value, i);
		number = spirv_call_builtin(r, call.name, LLVMTypeOf(call.arguments[0].value),
					    call.arguments, call.count);
		number = from_number(r, number, ir_element_type(in->type));
		result = ir_is_vector(result) ? IR(r->b, InsertElement, result, number, ir_i32(i)) :
						number;
	}
	return result;
}

static struct argument lane_operand(struct reader *r, const struct instruction *in,
				    uint32_t operand)
{
	return UNSIGNED(spirv_resize(r, spirv_checked(r, in, operand, 'I'), 32));
}

static LLVMValueRef build_fold(struct reader *r, const struct instruction *in)
{
	static const char *const folds[] = {
		[SpvGroupOperationReduce] = "reduce",
		[SpvGroupOperationInclusiveScan] = "scan_inclusive",
		[SpvGroupOperationExclusiveScan] = "scan_exclusive",
		[SpvGroupOperationClusteredReduce] = "clustered_reduce",
	};
	int flags = in->translation->variant;
	struct collective fold = { NULL, { NUMBER(in->args[2], flags & IS_SIGNED) }, 1, 1 };
	uint32_t operation = spirv_literal(r, in, 1);
	const char *prefix = prefix_of(r, in);

	if (!prefix)
		return wrong_scope(r, in);
	if (operation >= G_N_ELEMENTS(folds))
		return spirv_unsupported(r, in, "with this group operation");
	if (operation == SpvGroupOperationClusteredReduce)
		fold.arguments[fold.count++] = lane_operand(r, in, 3);
	else if (flags & NON_UNIFORM)
		prefix = "sub_group_non_uniform_";
	fold.name = spirv_format(r, "%s%s_%s", prefix, folds[operation], in->translation->name);
	return call_on_components(r, in, &fold);
}

static LLVMValueRef build_broadcast(struct reader *r, const struct instruction *in)
{
	struct collective broadcast = { "work_group_broadcast", { UNSIGNED(in->args[1]) }, 1, 1 };
	unsigned int dimensions = MIN(ir_length(in->args[2]), DIMENSIONS), bits = 64;

	if (!prefix_of(r, in))
		return wrong_scope(r, in);
	if (has_scope(r, in, SpvScopeSubgroup)) {
		broadcast.name = "sub_group_broadcast";
		dimensions = 1;
		bits = 32;
	}
	for (unsigned int i = 0; i < dimensions; i++)
		broadcast.arguments[broadcast.count++] =
			UNSIGNED(spirv_resize(r, get_number(r, in->args[2], i), bits));
	return call_on_components(r, in, &broadcast);
}

/* After the scope and the value come the lane, if any, and for a rotation maybe a cluster's size. */
static LLVMValueRef build_shuffle(struct reader *r, const struct instruction *in)
{
	struct collective shuffle = { in->translation->name, { UNSIGNED(in->args[1]) }, 1, 1 };

	if (!prefix_of(r, in))
		return wrong_scope(r, in);
	if (in->args[2])
		shuffle.arguments[shuffle.count++] = lane_operand(r, in, 2);
	if (in->opcode == SpvOpGroupNonUniformRotateKHR && in->count > 3) {
		shuffle.name = "sub_group_clustered_rotate";
		shuffle.arguments[shuffle.count++] = lane_operand(r, in, 3);
	}
	return call_on_components(r, in, &shuffle);
}

/* These have no scope, and one or two values. */
static LLVMValueRef build_intel_shuffle(struct reader *r, const struct instruction *in)
{
	unsigned int values = in->args[2] ? 2 : 1;
	struct collective shuffle = { in->translation->name,
				      { UNSIGNED(in->args[0]), UNSIGNED(in->args[1]) },
				      values,
				      values + 1 };

	shuffle.arguments[values] = lane_operand(r, in, values);
	return call_on_components(r, in, &shuffle);
}

/* True if the builtin says so of each component of the operand. An election has none. */
static LLVMValueRef build_vote(struct reader *r, const struct instruction *in)
{
	const char *prefix = prefix_of(r, in), *name;
	LLVMValueRef value = in->args[1], result = NULL;

	if (!prefix)
		return wrong_scope(r, in);
	name = spirv_format(r, "%s%s", prefix, in->translation->name);
	if (!value)
		return IR(r->b, IsNotNull, spirv_call_builtin(r, name, ir_int(32), NULL, 0));
	for (unsigned int i = 0; i < ir_length(value); i++) {
		LLVMValueRef vote = BUILTIN(r, name, ir_int(32), SIGNED(get_number(r, value, i)));

		vote = IR(r->b, IsNotNull, vote);
		result = result ? IR(r->b, And, result, vote) : vote;
	}
	return result;
}

static LLVMTypeRef mask_type(void)
{
	return LLVMVectorType(ir_int(32), 4);
}

static LLVMValueRef build_ballot(struct reader *r, const struct instruction *in)
{
	if (!prefix_of(r, in))
		return wrong_scope(r, in);
	return BUILTIN(r, "sub_group_ballot", mask_type(), SIGNED(get_number(r, in->args[1], 0)));
}

static LLVMValueRef query_mask(struct reader *r, const struct instruction *in, const char *name,
			       uint32_t operand)
{
	struct argument arguments[2] = { UNSIGNED(in->args[operand]) };
	bool has_index = in->args[operand + 1];
	LLVMValueRef result;

	if (!prefix_of(r, in))
		return wrong_scope(r, in);
	if (LLVMTypeOf(in->args[operand]) != mask_type())
		spirv_fail(r, "its mask is not four integers of 32 bits");
	if (has_index)
		arguments[1] = lane_operand(r, in, operand + 1);
	result = spirv_call_builtin(r, name, ir_int(32), arguments, 1 + has_index);
	if (in->type == ir_int(1))
		return IR(r->b, IsNotNull, result);
	return IR(r->b, IntCast2, result, in->type, false);
}

static LLVMValueRef build_mask_query(struct reader *r, const struct instruction *in)
{
	return query_mask(r, in, in->translation->name, 1);
}

static LLVMValueRef build_mask_count(struct reader *r, const struct instruction *in)
{
	static const char *const names[] = {
		[SpvGroupOperationReduce] = "sub_group_ballot_bit_count",
		[SpvGroupOperationInclusiveScan] = "sub_group_ballot_inclusive_scan",
		[SpvGroupOperationExclusiveScan] = "sub_group_ballot_exclusive_scan",
	};
	uint32_t operation = spirv_literal(r, in, 1);

	if (operation >= G_N_ELEMENTS(names))
		return spirv_unsupported(r, in, "with this group operation");
	return query_mask(r, in, names[operation], 2);
}

/* The block is at a pointer, or at a position in an image. A write's last operand is its value. */
static LLVMValueRef build_block_access(struct reader *r, const struct instruction *in)
{
	bool is_image = in->translation->variant, is_write = in->type == ir_void();
	LLVMValueRef value = in->args[1 + is_image];
	LLVMTypeRef given = is_write ? LLVMTypeOf(value) : in->type, type;
	struct argument arguments[3];
	unsigned int count = 0;
	const char *name;

	if (!spirv_is_integer(given) && !spirv_is_real(given))
		spirv_fail(r, "its block is not of numbers");
	type = ir_integers_like(given, spirv_element_bits(r, given));
	if (is_image) {
		if (LLVMTypeOf(in->args[1]) != LLVMVectorType(ir_int(32), 2))
			spirv_fail(r, "its position is not two integers of 32 bits");
		arguments[count++] = spirv_image(r, in, 0);
		arguments[count++] = SIGNED(in->args[1]);
	} else {
		arguments[count++] = POINTER(in->args[0], ir_element_type(type), false);
	}
	if (is_write)
		arguments[count++] = UNSIGNED(IR(r->b, BitCast, value, type));
	name = spirv_format(r, "intel_sub_group_block_%s_%s", is_write ? "write" : "read",
			    spirv_number_name(r, type, false));
	value = spirv_call_builtin(r, name, is_write ? in->type : type, arguments, count);
	return is_write ? NULL : IR(r->b, BitCast, value, in->type);
}

/* Numbers that fill @bytes bytes, or NULL. */
static LLVMTypeRef numbers_of_size(uint64_t bytes)
{
	uint64_t count = MIN(bytes, 16);

	if (!bytes || bytes > 128 || bytes & (bytes - 1))
		return NULL;
	return count > 1 ? LLVMVectorType(ir_int(bytes / count * 8), count) : ir_int(8);
}

/* The untyped form has the size of an element as one more operand, after the pointers. */
static LLVMValueRef build_async_copy(struct reader *r, const struct instruction *in)
{
	bool is_untyped = in->opcode == NewOpUntypedGroupAsyncCopyKHR;
	const LLVMValueRef *rest = in->args + 3 + is_untyped;
	LLVMTypeRef element = NULL;
	LLVMValueRef count, stride;

	if (!has_scope(r, in, SpvScopeWorkgroup))
		return wrong_scope(r, in);
	if (!is_untyped)
		element = spirv_pointee(r, spirv_type_of(r, spirv_literal(r, in, 1)));
	else if (LLVMIsAConstantInt(in->args[3]))
		element = numbers_of_size(spirv_integer(r, spirv_literal(r, in, 3)));
	if (!element)
		return spirv_unsupported(r, in, "with elements of this size");
	count = spirv_resize(r, rest[0], 64);
	stride = spirv_resize(r, rest[1], 64);
	return BUILTIN(r, "async_work_group_strided_copy", in->type,
		       POINTER(in->args[1], element, false), POINTER(in->args[2], element, false),
		       UNSIGNED(count), UNSIGNED(stride), OPAQUE(rest[2], "ocl_event"));
}

static LLVMValueRef build_wait(struct reader *r, const struct instruction *in)
{
	if (!has_scope(r, in, SpvScopeWorkgroup))
		return wrong_scope(r, in);
	return BUILTIN(r, "wait_group_events", ir_void(), SIGNED(spirv_resize(r, in->args[1], 32)),
		       POINTER(in->args[2], ir_int(64), false));
}

static LLVMValueRef build_clock(struct reader *r, const struct instruction *in)
{
	const char *name = has_scope(r, in, SpvScopeSubgroup)  ? "clock_read_sub_group" :
			   has_scope(r, in, SpvScopeWorkgroup) ? "clock_read_work_group" :
								 "clock_read_device";

	if (LLVMSizeOfTypeInBits(r->layout, in->type) != 64)
		spirv_fail(r, "its result does not have 64 bits");
	return IR(r->b, BitCast, spirv_call_builtin(r, name, ir_int(64), NULL, 0), in->type);
}

/* Each fold has a form for all items of a group, and one for those that reach it. */
#define FOLDS(name, suffix, type, flags, operation)                                        \
	{ SpvOpGroup##name##suffix, build_fold, type "I.=", flags, operation },            \
	{                                                                                  \
		SpvOpGroupNonUniform##name, build_fold, type "I.=", (flags) | NON_UNIFORM, \
			operation                                                          \
	}
#define LANES(name, build, types, builtin) \
	{ SpvOpGroupNonUniform##name, build, types, NON_UNIFORM, builtin }

const struct translation spirv_groups[] = {
	FOLDS(IAdd, , "i", 0, "add"),
	FOLDS(FAdd, , "f", 0, "add"),
	FOLDS(FMin, , "f", 0, "min"),
	FOLDS(UMin, , "i", 0, "min"),
	FOLDS(SMin, , "i", IS_SIGNED, "min"),
	FOLDS(FMax, , "f", 0, "max"),
	FOLDS(UMax, , "i", 0, "max"),
	FOLDS(SMax, , "i", IS_SIGNED, "max"),
	FOLDS(IMul, KHR, "i", 0, "mul"),
	FOLDS(FMul, KHR, "f", 0, "mul"),
	FOLDS(BitwiseAnd, KHR, "i", 0, "and"),
	FOLDS(BitwiseOr, KHR, "i", 0, "or"),
	FOLDS(BitwiseXor, KHR, "i", 0, "xor"),
	FOLDS(LogicalAnd, KHR, "i", 0, "logical_and"),
	FOLDS(LogicalOr, KHR, "i", 0, "logical_or"),
	FOLDS(LogicalXor, KHR, "i", 0, "logical_xor"),
	{ SpvOpGroupAll, build_vote, "BIB", 0, "all" },
	{ SpvOpGroupAny, build_vote, "BIB", 0, "any" },
	{ SpvOpGroupBroadcast, build_broadcast, "?I=j", 0, NULL },
	LANES(Elect, build_vote, "BI", "elect"),
	LANES(All, build_vote, "BIB", "non_uniform_all"),
	LANES(Any, build_vote, "BIB", "non_uniform_any"),
	LANES(AllEqual, build_vote, "BI?", "non_uniform_all_equal"),
	LANES(Broadcast, build_shuffle, "?I=I", "sub_group_non_uniform_broadcast"),
	LANES(BroadcastFirst, build_shuffle, "?I=", "sub_group_broadcast_first"),
	LANES(Shuffle, build_shuffle, "?I=I", "sub_group_shuffle"),
	LANES(ShuffleXor, build_shuffle, "?I=I", "sub_group_shuffle_xor"),
	LANES(ShuffleUp, build_shuffle, "?I=I", "sub_group_shuffle_up"),
	LANES(ShuffleDown, build_shuffle, "?I=I", "sub_group_shuffle_down"),
	LANES(RotateKHR, build_shuffle, "?I=I", "sub_group_rotate"),
	LANES(Ballot, build_ballot, "iIB", NULL),
	LANES(InverseBallot, build_mask_query, "BIj", "sub_group_inverse_ballot"),
	LANES(BallotBitExtract, build_mask_query, "BIjI", "sub_group_ballot_bit_extract"),
	LANES(BallotFindLSB, build_mask_query, "IIj", "sub_group_ballot_find_lsb"),
	LANES(BallotFindMSB, build_mask_query, "IIj", "sub_group_ballot_find_msb"),
	LANES(BallotBitCount, build_mask_count, "II.j", NULL),
	{ SpvOpSubgroupShuffleINTEL, build_intel_shuffle, "?=I", 0, "sub_group_shuffle" },
	{ SpvOpSubgroupShuffleXorINTEL, build_intel_shuffle, "?=I", 0, "sub_group_shuffle_xor" },
	{ SpvOpSubgroupShuffleDownINTEL, build_intel_shuffle, "?==I", 0, "sub_group_shuffle_down" },
	{ SpvOpSubgroupShuffleUpINTEL, build_intel_shuffle, "?==I", 0, "sub_group_shuffle_up" },
	{ SpvOpSubgroupBlockReadINTEL, build_block_access, "np", false, NULL },
	{ SpvOpSubgroupBlockWriteINTEL, build_block_access, ".p?", false, NULL },
	{ SpvOpSubgroupImageBlockReadINTEL, build_block_access, "npj", true, NULL },
	{ SpvOpSubgroupImageBlockWriteINTEL, build_block_access, ".pj?", true, NULL },
	{ SpvOpGroupAsyncCopy, build_async_copy, "pIppII=", 0, NULL },
	{ NewOpUntypedGroupAsyncCopyKHR, build_async_copy, "pIppIII=", 0, NULL },
	{ SpvOpGroupWaitEvents, build_wait, ".IIp", 0, NULL },
	{ SpvOpReadClockKHR, build_clock, "iI", 0, NULL },
	{ 0 },
};
