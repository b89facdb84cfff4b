// SPDX-License-Identifier: MIT
/*
 * Functions that the items of a sub-group or of a work-group compute together, for every type.
 * Those without a type to vary are in library/items.cl.
 */
#include <math.h>
#include <string.h>

#include "abi/features.h"
#include "compiler/builtins/internal.h"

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

	return body->is_real ? LLVMConstReal(body->result, reals[operation]) :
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
	static const LLVMOpcode on_integers[] = {
		[ADD] = LLVMAdd, [MULTIPLY] = LLVMMul, [AND] = LLVMAnd,
		[OR] = LLVMOr,	 [XOR] = LLVMXor,
	};

	if (body->is_real && operation <= MULTIPLY)
		return BUILD(body, BinOp, operation == ADD ? LLVMFAdd : LLVMFMul, x, y);
	if (body->is_real)
		return INTRINSIC(body, operation == MINIMUM ? "llvm.minnum" : "llvm.maxnum", x, y);
	if (operation == MINIMUM || operation == MAXIMUM)
		return call_by_sign(body, operation_names[operation], x, y);
	return BUILD(body, BinOp, on_integers[operation], x, y);
}

static LLVMValueRef own_lane(struct body *body)
{
	return CALL(body, "_Z22get_sub_group_local_idv", ir_int(32));
}

static LLVMValueRef lane_count(struct body *body)
{
	return CALL(body, "__mica_sub_group_size", ir_int(32));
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
		LLVMValueRef element = get_element(body, value, i);

		element = CALL(body, name, word, BUILD(body, ZExtOrBitCast, element, word), lane);
		element = BUILD(body, TruncOrBitCast, element, ir_integers_like(word, bits));
		result = set_element(body, result, i, element);
	}
	return BUILD(body, BitCast, result, type);
}

static LLVMValueRef emit_shuffle(struct body *body)
{
	return shuffle(body, body->arguments[0], body->arguments[1]);
}

/* The source lane is this lane plus, minus or xor the second argument, as the generator says. */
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
	return shuffle(body, body->arguments[0], CALL(body, "__cl_first_active_lane", ir_int(32)));
}

static LLVMValueRef emit_all_equal(struct body *body)
{
	LLVMValueRef value = body->arguments[0], first = emit_broadcast_first(body);
	LLVMValueRef differs = body->is_real ? BUILD(body, FCmp, LLVMRealUNE, value, first) :
					       BUILD(body, ICmp, LLVMIntNE, value, first);

	differs = CALL(body, ITEM_BALLOT, ir_int(32), BUILD(body, ZExt, differs, ir_int(32)));
	return BUILD(body, ZExt, BUILD(body, IsNull, differs), body->result);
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
	ir_enter(body->builder, from[1]);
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
		ir_set_unroll_hint(LLVMGetBasicBlockTerminator(from[1]), "disable", 0);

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
	cluster = argument_or(body, 1, 32);
	previous = is_consecutive ? BUILD(body, Sub, own_lane(body), ir_i32(1)) :
				    CALL(body, "__cl_previous_active_lane", ir_int(32), cluster);
	sum = scan_lanes(body, &fold, previous, is_consecutive);
	if (fold.kind == REDUCE)
		return shuffle(body, sum, CALL(body, "__cl_last_active_lane", ir_int(32), cluster));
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

/* Local memory through which the group's items pass values. It is free again after each use. */
static LLVMValueRef exchange_words(struct body *body, const char *name, unsigned int count)
{
	LLVMTypeRef type = LLVMArrayType2(ir_int(64), count);
	LLVMValueRef variable = LLVMGetNamedGlobal(body->module, name);

	if (variable)
		return variable;
	variable = LLVMAddGlobalInAddressSpace(body->module, type, name, SPACE_LOCAL);
	LLVMSetInitializer(variable, LLVMGetUndef(type));
	LLVMSetLinkage(variable, LLVMInternalLinkage);
	LLVMSetAlignment(variable, sizeof(uint64_t));
	return variable;
}

static LLVMValueRef accumulator(struct body *body)
{
	return exchange_words(body, "__cl_accumulator", 1);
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

	ir_enter(body->builder, retry);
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

/* Items that reach an atomic in the order of their ids each find their exclusive scan there. */
static LLVMValueRef fold_in_turn(struct body *body, struct fold fold)
{
	LLVMValueRef before;

	/* Rounding makes the order show in a reduction of reals too. */
	if (fold.kind != REDUCE || body->is_real)
		CALL(body, "__mica_keep_item_order", ir_void());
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

static LLVMValueRef total_of_sub_group(struct body *body, LLVMValueRef index)
{
	LLVMValueRef totals = exchange_words(
		body, "__cl_totals", body->target->concurrent_items / MICA_SMALLEST_SUB_GROUP);

	return BUILD(body, InBoundsGEP2, body->result, totals, &index, 1);
}

static LLVMValueRef fold_totals(struct body *body, const struct fold *fold, LLVMValueRef count)
{
	LLVMValueRef sum = ir_variable(body->builder, body->result);
	LLVMValueRef counter = ir_variable(body->builder, ir_int(32)), index, total;
	LLVMBasicBlockRef test = ir_new_block(body->builder, ""), after;

	LLVMBuildStore(body->builder, fold->identity, sum);
	LLVMBuildStore(body->builder, ir_i32(0), counter);
	ir_enter(body->builder, test);
	index = ir_read(body->builder, counter);
	after = ir_begin_if(body->builder, BUILD(body, ICmp, LLVMIntULT, index, count));
	total = BUILD(body, Load2, body->result, total_of_sub_group(body, index));
	LLVMBuildStore(body->builder,
		       combine(body, fold->operation, ir_read(body->builder, sum), total), sum);
	LLVMBuildStore(body->builder, BUILD(body, Add, index, ir_i32(1)), counter);
	LLVMBuildBr(body->builder, test);
	LLVMPositionBuilderAtEnd(body->builder, after);
	return ir_read(body->builder, sum);
}

/* Where items run at once: each sub-group scans its own values, and then the others' totals. */
static LLVMValueRef fold_by_sub_groups(struct body *body, struct fold fold)
{
	LLVMValueRef sub_group = CALL(body, "_Z16get_sub_group_idv", ir_int(32));
	LLVMValueRef size = CALL(body, "_Z18get_sub_group_sizev", ir_int(32));
	LLVMValueRef previous = BUILD(body, Sub, own_lane(body), ir_i32(1));
	LLVMValueRef own, before, count, others;
	LLVMBasicBlockRef after;

	emit_sub_group_barrier(body);
	own = scan_lanes(body, &fold, previous, true);
	before = BUILD(body, Select, is_lane(body, previous), shuffle(body, own, previous),
		       fold.identity);
	after = ir_begin_if(body->builder, BUILD(body, ICmp, LLVMIntEQ, own_lane(body),
						 BUILD(body, Sub, size, ir_i32(1))));
	LLVMBuildStore(body->builder, own, total_of_sub_group(body, sub_group));
	ir_enter(body->builder, after);
	emit_barrier(body);
	count = fold.kind == REDUCE ? CALL(body, "_Z18get_num_sub_groupsv", ir_int(32)) : sub_group;
	others = fold_totals(body, &fold, count);
	emit_barrier(body);
	if (fold.kind == REDUCE)
		return others;
	return combine(body, fold.operation, others, fold.kind == SCAN_INCLUSIVE ? own : before);
}

static LLVMValueRef emit_work_group_fold(struct body *body)
{
	struct fold fold;

	if (!parse_fold(body, body->generator->callee ?: body->suffix, &fold))
		return NULL;
	return body->target->concurrent_items ? fold_by_sub_groups(body, fold) :
						fold_in_turn(body, fold);
}

static LLVMValueRef emit_work_group_broadcast(struct body *body)
{
	LLVMValueRef is_source = ir_bool(true);
	LLVMBasicBlockRef after;

	for (unsigned int i = 1; i < body->signature.count; i++) {
		LLVMValueRef id = CALL(body, "__mica_local_id", ir_int(64), ir_i32(i - 1));
		LLVMValueRef wanted = BUILD(body, ZExtOrBitCast, body->arguments[i], ir_int(64));

		is_source = BUILD(body, And, is_source, BUILD(body, ICmp, LLVMIntEQ, id, wanted));
	}
	after = ir_begin_if(body->builder, is_source);
	LLVMBuildStore(body->builder, body->arguments[0], accumulator(body));
	ir_enter(body->builder, after);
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
