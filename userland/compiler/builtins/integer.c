// SPDX-License-Identifier: MIT
/* The integer functions, with those of cl_khr_extended_bit_ops and cl_khr_integer_dot_product. */
#include "compiler/builtins/internal.h"

static LLVMValueRef resize(struct body *body, LLVMValueRef value, unsigned int bits)
{
	return BUILD(body, IntCast2, value, ir_integers_like(LLVMTypeOf(value), bits),
		     body->is_signed);
}

static LLVMValueRef shift_right(struct body *body, LLVMValueRef value, LLVMValueRef count)
{
	return BUILD(body, BinOp, body->is_signed ? LLVMAShr : LLVMLShr, value, count);
}

static LLVMValueRef emit_by_sign(struct body *body)
{
	broadcast_arguments(body);
	return call_by_sign(body, body->generator->callee, body->arguments[0], body->arguments[1]);
}

/* An intrinsic whose second argument would make one input poison. */
static LLVMValueRef emit_total(struct body *body)
{
	return INTRINSIC(body, body->generator->callee, body->arguments[0], ir_bool(false));
}

static LLVMValueRef emit_abs(struct body *body)
{
	return body->is_signed ? emit_total(body) : body->arguments[0];
}

static LLVMValueRef emit_abs_diff(struct body *body)
{
	LLVMValueRef x = body->arguments[0], y = body->arguments[1];
	LLVMValueRef greater = call_by_sign(body, "max", x, y);

	return BUILD(body, Sub, greater, call_by_sign(body, "min", x, y));
}

static LLVMValueRef emit_clamp(struct body *body)
{
	LLVMValueRef *x = body->arguments;

	broadcast_arguments(body);
	return call_by_sign(body, "min", call_by_sign(body, "max", x[0], x[1]), x[2]);
}

/* x + y is 2 (x & y) + (x ^ y), and also 2 (x | y) - (x ^ y). Neither half overflows. */
static LLVMValueRef emit_average(struct body *body)
{
	LLVMValueRef x = body->arguments[0], y = body->arguments[1];
	LLVMValueRef half = shift_right(body, BUILD(body, Xor, x, y), ir_constant(body->result, 1));
	bool rounds_up = body->generator->variant;

	return rounds_up ? BUILD(body, Sub, BUILD(body, Or, x, y), half) :
			   BUILD(body, Add, BUILD(body, And, x, y), half);
}

static LLVMValueRef full_product(struct body *body)
{
	unsigned int bits = 2 * element_bits(body->result);
	LLVMValueRef x = resize(body, body->arguments[0], bits);

	return BUILD(body, Mul, x, resize(body, body->arguments[1], bits));
}

static LLVMValueRef add_any_third(struct body *body, LLVMValueRef product)
{
	return body->signature.count > 2 ? BUILD(body, Add, product, body->arguments[2]) : product;
}

static LLVMValueRef emit_mul_hi(struct body *body)
{
	LLVMValueRef product = full_product(body);
	LLVMValueRef count = ir_constant(LLVMTypeOf(product), element_bits(body->result));

	return add_any_third(body,
			     BUILD(body, Trunc, BUILD(body, LShr, product, count), body->result));
}

/* Operands beyond 24 bits give a result of the implementation's choice. */
static LLVMValueRef emit_mul24(struct body *body)
{
	return add_any_third(body, BUILD(body, Mul, body->arguments[0], body->arguments[1]));
}

static LLVMValueRef emit_mad_sat(struct body *body)
{
	unsigned int bits = element_bits(body->result);
	LLVMValueRef low = ir_constant(body->result, integer_minimum(bits, body->is_signed));
	LLVMValueRef high = ir_constant(body->result, integer_maximum(bits, body->is_signed));
	LLVMValueRef sum = full_product(body);

	sum = BUILD(body, Add, sum, resize(body, body->arguments[2], 2 * bits));
	sum = call_by_sign(body, "max", sum, resize(body, low, 2 * bits));
	return resize(body, call_by_sign(body, "min", sum, resize(body, high, 2 * bits)), bits);
}

static LLVMValueRef emit_rotate(struct body *body)
{
	LLVMValueRef *x = body->arguments;

	return INTRINSIC(body, "llvm.fshl", x[0], x[0], x[1]);
}

static LLVMValueRef emit_upsample(struct body *body)
{
	LLVMValueRef high = BUILD(body, ZExt, body->arguments[0], body->result);
	LLVMValueRef low = BUILD(body, ZExt, body->arguments[1], body->result);
	LLVMValueRef count = ir_constant(body->result, element_bits(body->result) / 2);

	return BUILD(body, Or, BUILD(body, Shl, high, count), low);
}

/* The last two arguments of a bitfield function, as the shifts that isolate the field. */
struct bitfield {
	LLVMValueRef is_empty;
	LLVMValueRef offset;
	LLVMValueRef bits_above;
	LLVMValueRef bits_outside;
};

static struct bitfield locate_bitfield(struct body *body)
{
	LLVMValueRef *last = &body->arguments[body->signature.count - 1], count;
	unsigned int bits = element_bits(body->result);
	LLVMValueRef in_range = ir_constant(body->result, bits - 1);
	struct bitfield field;

	broadcast_arguments(body);
	count = resize(body, last[0], bits);
	field.is_empty = BUILD(body, IsNull, count);
	field.offset = BUILD(body, And, resize(body, last[-1], bits), in_range);
	field.bits_outside = BUILD(body, And, BUILD(body, Neg, count), in_range);
	field.bits_above =
		BUILD(body, And, BUILD(body, Sub, field.bits_outside, field.offset), in_range);
	return field;
}

static LLVMValueRef emit_bitfield_insert(struct body *body)
{
	struct bitfield field = locate_bitfield(body);
	LLVMValueRef base = body->arguments[0], mask, changes;

	mask = BUILD(body, LShr, LLVMConstAllOnes(body->result), field.bits_outside);
	mask = BUILD(body, Shl, mask, field.offset);
	changes = BUILD(body, Xor, BUILD(body, Shl, body->arguments[1], field.offset), base);
	changes = BUILD(body, And, changes, mask);
	return BUILD(body, Select, field.is_empty, base, BUILD(body, Xor, base, changes));
}

static LLVMValueRef emit_bitfield_extract(struct body *body)
{
	struct bitfield field = locate_bitfield(body);
	LLVMValueRef value = BUILD(body, Shl, body->arguments[0], field.bits_above);

	value = BUILD(body, BinOp, body->generator->variant, value, field.bits_outside);
	return BUILD(body, Select, field.is_empty, LLVMConstNull(body->result), value);
}

static LLVMValueRef dot_product(struct body *body, bool x_is_signed, bool y_is_signed)
{
	LLVMTypeRef factors = LLVMVectorType(body->result, 4);
	LLVMValueRef x = BUILD(body, IntCast2, body->arguments[0], factors, x_is_signed);
	LLVMValueRef y = BUILD(body, IntCast2, body->arguments[1], factors, y_is_signed);
	LLVMValueRef products = BUILD(body, Mul, x, y), sum = get_element(body, products, 0);

	for (unsigned int i = 1; i < 4; i++)
		sum = BUILD(body, Add, sum, get_element(body, products, i));
	body->is_signed = x_is_signed || y_is_signed;
	if (body->signature.count == 2)
		return sum;
	return call_by_sign(body, "add.sat", sum, body->arguments[2]);
}

static LLVMValueRef emit_dot(struct body *body)
{
	return dot_product(body, body->is_signed,
			   body->signature.parameters[1].kind == PARAMETER_SIGNED);
}

/* The suffix starts with 's' or 'u' for each operand. */
static LLVMValueRef emit_packed_dot(struct body *body)
{
	LLVMTypeRef bytes = LLVMVectorType(ir_int(8), 4);

	for (unsigned int i = 0; i < 2; i++) {
		LLVMValueRef unpacked = LLVMGetPoison(bytes);

		if (body->suffix[i] != 's' && body->suffix[i] != 'u')
			return NULL;
		for (unsigned int j = 0; j < 4; j++) {
			LLVMValueRef byte = BUILD(body, LShr, body->arguments[i], ir_i32(8 * j));

			unpacked = set_element(body, unpacked, j, resize(body, byte, 8));
		}
		body->arguments[i] = unpacked;
	}
	return dot_product(body, body->suffix[0] == 's', body->suffix[1] == 's');
}

const struct generator integer_generators[] = {
	{ "abs", "i", emit_abs, 0, "llvm.abs" },
	{ "abs_diff", "ii", emit_abs_diff, 0, NULL },
	{ "add_sat", "ii", emit_by_sign, 0, "add.sat" },
	{ "bit_reverse", "i", emit_intrinsic, 0, "llvm.bitreverse" },
	{ "bitfield_extract_signed", "iii", emit_bitfield_extract, LLVMAShr, NULL },
	{ "bitfield_extract_unsigned", "iii", emit_bitfield_extract, LLVMLShr, NULL },
	{ "bitfield_insert", "iiii", emit_bitfield_insert, 0, NULL },
	{ "clamp", "iii", emit_clamp, 0, NULL },
	{ "clz", "i", emit_total, 0, "llvm.ctlz" },
	{ "ctz", "i", emit_total, 0, "llvm.cttz" },
	{ "dot", "ii", emit_dot, 0, NULL },
	{ "dot_4x8packed_*", "ii", emit_packed_dot, 0, NULL },
	{ "dot_acc_sat", "iii", emit_dot, 0, NULL },
	{ "dot_acc_sat_4x8packed_*", "iii", emit_packed_dot, 0, NULL },
	{ "hadd", "ii", emit_average, false, NULL },
	{ "mad24", "iii", emit_mul24, 0, NULL },
	{ "mad_hi", "iii", emit_mul_hi, 0, NULL },
	{ "mad_sat", "iii", emit_mad_sat, 0, NULL },
	{ "max", "ii", emit_by_sign, 0, "max" },
	{ "min", "ii", emit_by_sign, 0, "min" },
	{ "mul24", "ii", emit_mul24, 0, NULL },
	{ "mul_hi", "ii", emit_mul_hi, 0, NULL },
	{ "popcount", "i", emit_intrinsic, 0, "llvm.ctpop" },
	{ "rhadd", "ii", emit_average, true, NULL },
	{ "rotate", "ii", emit_rotate, 0, NULL },
	{ "sub_sat", "ii", emit_by_sign, 0, "sub.sat" },
	{ "upsample", "ii", emit_upsample, 0, NULL },
	{ 0 },
};
