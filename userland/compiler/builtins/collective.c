// SPDX-License-Identifier: MIT
/*
 * Functions that the items of a sub-group or of a work-group compute together, for every type.
 * Those without a type to vary are in library/items.cl.
 */
#include <math.h>
#include <string.h>

#include "compiler/builtins/atomic.h"
#include "compiler/builtins/image.h"
#include "compiler/unroll_hints.h"

#define ACCUMULATOR "__cl_accumulator"

enum operation {
	ADD,
	MULTIPLY,
	MINIMUM,
	MAXIMUM,
	AND,
	OR,
	XOR
};
enum fold_kind {
	REDUCE,
	SCAN_INCLUSIVE,
	SCAN_EXCLUSIVE
};

static const char *const operation_names[] = { "add", "mul", "min", "max", "and", "or", "xor" };
static const char *const fold_names[] = { "reduce_", "scan_inclusive_", "scan_exclusive_" };

struct fold {
	enum fold_kind kind;
	enum operation operation;
	LLVMValueRef value;
	LLVMValueRef identity;
};

static LLVMValueRef identity(const struct body *body, enum operation operation, bool is_logical)
{
	static const double reals[] = {
		[MULTIPLY] = 1, [MINIMUM] = INFINITY, [MAXIMUM] = -INFINITY, [XOR] = 0
	};
	unsigned int bits = element_bits(body->result);
	const uint64_t integers[G_N_ELEMENTS(reals)] = {
		[MULTIPLY] = 1,
		[MINIMUM] = integer_maximum(bits, body->is_signed),
		[MAXIMUM] = integer_minimum(bits, body->is_signed),
		[AND] = is_logical ? 1 : UINT64_MAX,
	};

	return body->is_real ? real_constant(body->result, reals[operation]) :
			       ir_constant(body->result, integers[operation]);
}

/* Read a @name such as "scan_inclusive_add" or "reduce_logical_or". */
static bool parse_fold(struct body *body, const char *name, struct fold *fold)
{
	bool is_logical;

	for (fold->kind = REDUCE; !skip_prefix(&name, fold_names[fold->kind]); fold->kind++)
		if (fold->kind == SCAN_EXCLUSIVE)
			return false;
	is_logical = skip_prefix(&name, "logical_");
	skip_prefix(&name, "bitwise_");
	for (fold->operation = ADD; strcmp(name, operation_names[fold->operation]) != 0;
	     fold->operation++)
		if (fold->operation == (body->is_real ? MAXIMUM : XOR))
			return false;
	fold->value = body->arguments[0];
	if (is_logical)
		fold->value = BUILD(body, ZExt, BUILD(body, IsNotNull, fold->value), body->result);
	fold->identity = identity(body, fold->operation, is_logical);
	return true;
}

static LLVMValueRef combine(struct body *body, enum operation operation, LLVMValueRef x,
			    LLVMValueRef y)
{
	switch (operation) {
	case ADD:
		return BUILD(body, BinOp, body->is_real ? LLVMFAdd : LLVMAdd, x, y);
	case MULTIPLY:
		return BUILD(body, BinOp, body->is_real ? LLVMFMul : LLVMMul, x, y);
	case MINIMUM:
		return INTRINSIC(body,
				 body->is_real	 ? "llvm.minnum" :
				 body->is_signed ? "llvm.smin" :
						   "llvm.umin",
				 x, y);
	case MAXIMUM:
		return INTRINSIC(body,
				 body->is_real	 ? "llvm.maxnum" :
				 body->is_signed ? "llvm.smax" :
						   "llvm.umax",
				 x, y);
	default:
		return BUILD(body, BinOp,
			     operation == AND ? LLVMAnd :
			     operation == OR  ? LLVMOr :
						LLVMXor,
			     x, y);
	}
}

static LLVMValueRef call_for_int32(struct body *body, const char *name, LLVMValueRef *arguments,
				   unsigned int count)
{
	return call_function(body, name, ir_int(32), arguments, count);
}

static LLVMValueRef own_lane(struct body *body)
{
	return call_for_int32(body, "_Z22get_sub_group_local_idv", NULL, 0);
}

static LLVMValueRef lane_count(struct body *body)
{
	return call_for_int32(body, "__mica_sub_group_size", NULL, 0);
}

static LLVMValueRef ballot(struct body *body, LLVMValueRef condition)
{
	LLVMValueRef predicate = BUILD(body, ZExt, condition, ir_int(32));

	return call_for_int32(body, "__mica_sub_group_ballot", &predicate, 1);
}

static LLVMValueRef shuffle(struct body *body, LLVMValueRef value, LLVMValueRef lane)
{
	LLVMTypeRef type = LLVMTypeOf(value);
	unsigned int bits = element_bits(type);
	LLVMTypeRef word = ir_int(MAX(bits, 32));
	const char *name = bits > 32 ? "__mica_sub_group_shuffle64" : "__mica_sub_group_shuffle32";
	LLVMValueRef result = LLVMGetPoison(ir_integers_like(type, bits));

	value = as_integers(body, value);
	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		LLVMValueRef element =
			BUILD(body, ZExtOrBitCast, get_element(body, value, i), word);

		element = call_function(body, name, word, VALUES(element, lane));
		element = BUILD(body, TruncOrBitCast, element, ir_integers_like(word, bits));
		result = set_element(body, result, i, element);
	}
	return BUILD(body, BitCast, result, type);
}

static LLVMValueRef emit_shuffle(struct body *body)
{
	return shuffle(body, body->arguments[0], body->arguments[1]);
}

/* From the lane that the generator's opcode makes of this lane and the second argument. */
static LLVMValueRef emit_relative_shuffle(struct body *body)
{
	LLVMValueRef lane = own_lane(body), wrap;
	LLVMValueRef size = body->signature.count > 2 ? body->arguments[2] : lane_count(body);
	LLVMValueRef source =
		BUILD(body, BinOp, body->generator->variant, lane, body->arguments[1]);

	/* The high bits, which name the cluster, stay this lane's. */
	wrap = BUILD(body, Sub, size, ir_i32(1));
	source = BUILD(body, And, BUILD(body, Xor, source, lane), wrap);
	return shuffle(body, body->arguments[0], BUILD(body, Xor, source, lane));
}

/* Intel's shuffles up and down run over the lanes of two values laid end to end. */
static LLVMValueRef emit_two_value_shuffle(struct body *body)
{
	bool is_up = body->generator->variant == LLVMSub;
	LLVMValueRef size = lane_count(body), current, other;
	LLVMValueRef source =
		BUILD(body, BinOp, body->generator->variant, own_lane(body), body->arguments[2]);
	LLVMValueRef lane = BUILD(body, URem, source, size);

	current = shuffle(body, body->arguments[is_up], lane);
	other = shuffle(body, body->arguments[!is_up], lane);
	return BUILD(body, Select, BUILD(body, ICmp, LLVMIntULT, source, size), current, other);
}

static LLVMValueRef emit_broadcast_first(struct body *body)
{
	return shuffle(body, body->arguments[0],
		       call_for_int32(body, "__cl_first_active_lane", NULL, 0));
}

static LLVMValueRef emit_all_equal(struct body *body)
{
	LLVMValueRef value = body->arguments[0], first = emit_broadcast_first(body);
	LLVMValueRef differs = body->is_real ? BUILD(body, FCmp, LLVMRealUNE, value, first) :
					       BUILD(body, ICmp, LLVMIntNE, value, first);

	return BUILD(body, ZExt, BUILD(body, IsNull, ballot(body, differs)), body->result);
}

static LLVMValueRef is_lane(struct body *body, LLVMValueRef lane)
{
	return BUILD(body, ICmp, LLVMIntSGE, lane, ir_i32(0));
}

/*
 * An inclusive scan in log2(lanes) rounds (Hillis and Steele, 1986). @previous is the nearest lane
 * below that takes part, or is negative. Each round doubles its distance: by arithmetic where the
 * lanes are consecutive, and otherwise by asking that lane for its own.
 */
static LLVMValueRef scan_lanes(struct body *body, const struct fold *fold, LLVMValueRef previous,
			       bool is_consecutive)
{
	LLVMBasicBlockRef from[2] = { LLVMGetInsertBlock(body->builder) }, after;
	LLVMValueRef sums[2] = { fold->value }, lanes[2] = { previous };
	LLVMValueRef spans[2] = { ir_i32(1) };
	LLVMValueRef size = lane_count(body), sum, lane, span, is_valid;

	from[1] = ir_new_block(body->builder, "");
	after = ir_new_block(body->builder, "");
	end_if(body, from[1]);
	sum = BUILD(body, Phi, body->result);
	lane = BUILD(body, Phi, LLVMTypeOf(previous));
	span = BUILD(body, Phi, LLVMTypeOf(previous));

	is_valid = is_lane(body, lane);
	sums[1] = combine(body, fold->operation, shuffle(body, sum, lane), sum);
	sums[1] = BUILD(body, Select, is_valid, sums[1], sum);
	lanes[1] = is_consecutive ? BUILD(body, Sub, lane, span) :
				    BUILD(body, Select, is_valid, shuffle(body, lane, lane), lane);
	spans[1] = BUILD(body, Add, span, span);
	LLVMBuildCondBr(body->builder, BUILD(body, ICmp, LLVMIntULT, spans[1], size), from[1],
			after);
	/* Only constant lanes make unrolled shuffles cheaper, and each is many instructions. */
	if (!is_consecutive)
		unroll_hints_set(LLVMGetBasicBlockTerminator(from[1]), "disable", 0);

	LLVMAddIncoming(sum, sums, from, 2);
	LLVMAddIncoming(lane, lanes, from, 2);
	LLVMAddIncoming(span, spans, from, 2);
	LLVMPositionBuilderAtEnd(body->builder, after);
	return sums[1];
}

static LLVMValueRef emit_sub_group_fold(struct body *body)
{
	bool is_consecutive = body->generator->variant;
	LLVMValueRef cluster, previous, sum;
	struct fold fold;

	if (!parse_fold(body, body->suffix, &fold))
		return NULL;
	cluster = body->signature.count > 1 ? body->arguments[1] : ir_i32(32);
	previous = is_consecutive ? BUILD(body, Sub, own_lane(body), ir_i32(1)) :
				    call_for_int32(body, "__cl_previous_active_lane", &cluster, 1);
	sum = scan_lanes(body, &fold, previous, is_consecutive);
	if (fold.kind == REDUCE)
		return shuffle(body, sum,
			       call_for_int32(body, "__cl_last_active_lane", &cluster, 1));
	if (fold.kind == SCAN_INCLUSIVE)
		return sum;
	sum = shuffle(body, sum, previous);
	return BUILD(body, Select, is_lane(body, previous), sum, fold.identity);
}

/* Intel's block accesses: element i of lane n is number i * lanes + n of the block. */
static LLVMValueRef emit_block_access(struct body *body)
{
	bool is_write = body->generator->variant;
	bool is_image = body->signature.parameters[0].kind == PARAMETER_IMAGE;
	LLVMValueRef value = is_write ? body->arguments[1 + is_image] : LLVMGetPoison(body->result);
	LLVMTypeRef type = LLVMTypeOf(value);
	LLVMValueRef lane = own_lane(body), size = lane_count(body);

	for (unsigned int i = 0; i < ir_element_count(type); i++) {
		LLVMValueRef element = is_write ? get_element(body, value, i) : NULL;
		LLVMValueRef index = BUILD(body, Add, BUILD(body, Mul, size, ir_i32(i)), lane);

		if (is_image) {
			element = access_image_block(body, ir_element_type(type), lane, i, element);
		} else {
			LLVMValueRef address = BUILD(body, GEP2, ir_element_type(type),
						     body->arguments[0], &index, 1);

			element = is_write ? LLVMBuildStore(body->builder, element, address) :
					     BUILD(body, Load2, ir_element_type(type), address);
		}
		if (!is_write)
			value = set_element(body, value, i, element);
	}
	return value;
}

/* A local variable through which the group's items pass values. It is free again after each use. */
static LLVMValueRef accumulator(struct body *body)
{
	LLVMTypeRef type = ir_int(64);
	LLVMValueRef variable = LLVMGetNamedGlobal(body->module, ACCUMULATOR);

	if (variable)
		return variable;
	variable = LLVMAddGlobalInAddressSpace(body->module, type, ACCUMULATOR, SPACE_LOCAL);
	LLVMSetInitializer(variable, LLVMGetUndef(type));
	LLVMSetLinkage(variable, LLVMInternalLinkage);
	LLVMSetAlignment(variable, sizeof(uint64_t));
	return variable;
}

static LLVMValueRef read_accumulator(struct body *body, LLVMTypeRef type)
{
	LLVMValueRef value;

	emit_barrier(body);
	value = BUILD(body, Load2, type, accumulator(body));
	emit_barrier(body);
	return value;
}

/* No atomic instruction multiplies. Return the accumulator's old value. */
static LLVMValueRef multiply_accumulator(struct body *body, LLVMValueRef factor)
{
	LLVMTypeRef word = ir_integers_like(body->result, element_bits(body->result));
	LLVMBasicBlockRef retry = ir_new_block(body->builder, "");
	LLVMBasicBlockRef after = ir_new_block(body->builder, "");
	LLVMValueRef bits, before, product, outcome;

	end_if(body, retry);
	bits = BUILD(body, Load2, word, accumulator(body));
	LLVMSetVolatile(bits, true);
	before = BUILD(body, BitCast, bits, body->result);
	product = as_integers(body, combine(body, MULTIPLY, before, factor));
	outcome = LLVMBuildAtomicCmpXchg(body->builder, accumulator(body), bits, product,
					 LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingMonotonic,
					 false);
	LLVMBuildCondBr(body->builder, BUILD(body, ExtractValue, outcome, 1), after, retry);
	LLVMPositionBuilderAtEnd(body->builder, after);
	return before;
}

/* Items reach an atomic in the order of their ids, so the old value is an exclusive scan. */
static LLVMValueRef emit_work_group_fold(struct body *body)
{
	LLVMValueRef before;
	struct fold fold;

	if (!parse_fold(body, body->generator->callee ? body->generator->callee : body->suffix,
			&fold))
		return NULL;
	LLVMBuildStore(body->builder, fold.identity, accumulator(body));
	emit_barrier(body);
	before = fold.operation == MULTIPLY ? multiply_accumulator(body, fold.value) :
					      atomic_update(body, operation_names[fold.operation],
							    accumulator(body), fold.value);
	if (!before)
		return NULL;
	if (fold.kind == REDUCE)
		return read_accumulator(body, body->result);
	emit_barrier(body);
	return fold.kind == SCAN_EXCLUSIVE ? before :
					     combine(body, fold.operation, before, fold.value);
}

static LLVMValueRef emit_work_group_broadcast(struct body *body)
{
	LLVMValueRef is_source = LLVMConstAllOnes(ir_int(1));
	LLVMBasicBlockRef after;

	for (unsigned int i = 1; i < body->signature.count; i++) {
		LLVMValueRef id =
			call_function(body, "__mica_local_id", ir_int(64), VALUES(ir_i32(i - 1)));
		LLVMValueRef wanted =
			BUILD(body, ZExtOrBitCast, body->arguments[i], LLVMTypeOf(id));

		is_source = BUILD(body, And, is_source, BUILD(body, ICmp, LLVMIntEQ, id, wanted));
	}
	after = begin_if(body, is_source);
	LLVMBuildStore(body->builder, body->arguments[0], accumulator(body));
	end_if(body, after);
	return read_accumulator(body, body->result);
}

/* An "intel_" has been cut from the name. */
const struct generator collective_generators[] = {
	{ "sub_group_block_read*", "p", emit_block_access, false, NULL },
	{ "sub_group_block_read*", "mi", emit_block_access, false, NULL },
	{ "sub_group_block_write*", "pi", emit_block_access, true, NULL },
	{ "sub_group_block_write*", "mii", emit_block_access, true, NULL },
	{ "sub_group_broadcast", "ni", emit_shuffle, 0, NULL },
	{ "sub_group_broadcast_first", "n", emit_broadcast_first, 0, NULL },
	{ "sub_group_clustered_rotate", "nii", emit_relative_shuffle, LLVMAdd, NULL },
	{ "sub_group_clustered_*", "ni", emit_sub_group_fold, false, NULL },
	{ "sub_group_non_uniform_all_equal", "n", emit_all_equal, 0, NULL },
	{ "sub_group_non_uniform_broadcast", "ni", emit_shuffle, 0, NULL },
	{ "sub_group_non_uniform_*", "n", emit_sub_group_fold, false, NULL },
	{ "sub_group_rotate", "ni", emit_relative_shuffle, LLVMAdd, NULL },
	{ "sub_group_shuffle", "ni", emit_shuffle, 0, NULL },
	{ "sub_group_shuffle_down", "ni", emit_relative_shuffle, LLVMAdd, NULL },
	{ "sub_group_shuffle_down", "nni", emit_two_value_shuffle, LLVMAdd, NULL },
	{ "sub_group_shuffle_up", "ni", emit_relative_shuffle, LLVMSub, NULL },
	{ "sub_group_shuffle_up", "nni", emit_two_value_shuffle, LLVMSub, NULL },
	{ "sub_group_shuffle_xor", "ni", emit_relative_shuffle, LLVMXor, NULL },
	{ "sub_group_*", "n", emit_sub_group_fold, true, NULL },
	{ "work_group_all", "i", emit_work_group_fold, 0, "reduce_logical_and" },
	{ "work_group_any", "i", emit_work_group_fold, 0, "reduce_logical_or" },
	{ "work_group_broadcast", "ni|ii", emit_work_group_broadcast, 0, NULL },
	{ "work_group_*", "n", emit_work_group_fold, 0, NULL },
	{ 0 },
};
