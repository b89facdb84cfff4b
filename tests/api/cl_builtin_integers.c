// SPDX-License-Identifier: MIT
/* Integer functions, selections and conversions against 128-bit and long double arithmetic. */
#include <math.h>

#include "harness/expressions.h"

typedef __int128 wide;

static wide saturate(enum scalar type, wide value)
{
	wide low = lowest(type), high = highest(type);

	return value < low ? low : value > high ? high : value;
}

static wide pattern(enum scalar type, wide value)
{
	return wrap(integer_like(type, false), value);
}

static wide high_product(enum scalar type, wide x, wide y)
{
	return (wide)((unsigned __int128)x * y) >> types[type].bits;
}

static wide mad_sat_reference(enum scalar type, wide x, wide y, wide z)
{
	wide sum;

	if (__builtin_mul_overflow(x, y, &sum) || __builtin_add_overflow(sum, z, &sum))
		return highest(type);
	return saturate(type, sum);
}

static wide reversed(enum scalar type, wide x)
{
	wide result = 0;

	for (int i = 0; i < types[type].bits; i++)
		result = result << 1 | (x >> i & 1);
	return result;
}

static wide trailing_zeros(enum scalar type, wide x)
{
	return x ? __builtin_ctzll(x) : types[type].bits;
}

static wide rotated(enum scalar type, wide x, wide y)
{
	int count = y & (types[type].bits - 1);

	return pattern(type, x) << count | pattern(type, x) >> (types[type].bits - count);
}

/* X(name, whether the result is unsigned, expression, reference). The result wraps to its type. */
#define FUNCTIONS(X)                                                                               \
	X(abs, true, "abs(x)", x < 0 ? -x : x)                                                     \
	X(abs_diff, true, "abs_diff(x, y)", x < y ? y - x : x - y)                                 \
	X(add_sat, false, "add_sat(x, y)", saturate(type, x + y))                                  \
	X(sub_sat, false, "sub_sat(x, y)", saturate(type, x - y))                                  \
	X(hadd, false, "hadd(x, y)", (x + y) >> 1)                                                 \
	X(rhadd, false, "rhadd(x, y)", (x + y + 1) >> 1)                                           \
	X(min, false, "min(x, y)", x < y ? x : y)                                                  \
	X(clamp, false, "clamp(z, min(x, y), max(x, y))",                                          \
	  (wide)fminl(fmaxl(z, fminl(x, y)), fmaxl(x, y)))                                         \
	X(clz, false, "clz(x)", trailing_zeros(type, reversed(type, x)))                           \
	X(ctz, false, "ctz(x)", trailing_zeros(type, x))                                           \
	X(popcount, false, "popcount(x)", __builtin_popcountll(pattern(type, x)))                  \
	X(mul_hi, false, "mul_hi(x, y)", high_product(type, x, y))                                 \
	X(mad_hi, false, "mad_hi(x, y, z)", high_product(type, x, y) + z)                          \
	X(mad_sat, false, "mad_sat(x, y, z)", mad_sat_reference(type, x, y, z))                    \
	X(rotate, false, "rotate(x, y)", rotated(type, x, y))                                      \
	X(bitselect, false, "bitselect(x, y, z)", (x & ~z) | (y & z))                              \
	X(select, false, "select(x, y, z)", (width > 1 ? z >> (types[type].bits - 1) : z) ? y : x) \
	X(bit_reverse, false, "bit_reverse(x)", reversed(type, x))                                 \
	X(insert, false, "bitfield_insert(x, y, 2, 5)", (x & ~0x7c) | (y & 0x1f) << 2)             \
	X(insert_none, false, "bitfield_insert(x, y, 3, 0)", x)                                    \
	X(extract, true, "bitfield_extract_unsigned(x, 3, 4)", x >> 3 & 15)                        \
	X(extract_all, true, "bitfield_extract_unsigned(x, 0, 8 * sizeof(*xs))", x)

#define DEFINE_REFERENCE(name, is_unsigned, expression, reference)                                \
	static wide expected_##name(enum scalar type, unsigned int width, wide x, wide y, wide z) \
	{                                                                                         \
		return reference;                                                                 \
	}
#define LIST_FUNCTION(name, is_unsigned, expression, reference) \
	{ is_unsigned, expression, expected_##name },

FUNCTIONS(DEFINE_REFERENCE)

static const struct {
	bool is_unsigned;
	const char *expression;
	wide (*reference)(enum scalar type, unsigned int width, wide x, wide y, wide z);
} functions[] = { FUNCTIONS(LIST_FUNCTION) };

static void integer_functions_match_wide_arithmetic(void **state)
{
	static const unsigned int widths[] = { 1, 4, 3, 1, 2, 1, 1, 2 };

	for (enum scalar type = CHAR; type <= ULONG; type++) {
		struct evaluation *e = begin_evaluation(type, widths[type]);

		for (size_t f = 0; f < COUNT_OF(functions); f++)
			add_expression(e,
				       functions[f].is_unsigned ? integer_like(type, false) : type,
				       "%s", functions[f].expression);
		evaluate(e);
		for (size_t f = 0; f < COUNT_OF(functions); f++) {
			for (size_t i = 0; i < SAMPLES; i++) {
				wide expected = functions[f].reference(type, e->width, e->x[i],
								       e->y[i], e->z[i]);

				check_result(e, f, i, wrap(e->results[f].type, expected), 0);
			}
		}
		end_evaluation(e);
	}
}

static wide byte_products(wide x, enum scalar x_type, wide y, enum scalar y_type)
{
	wide sum = 0;

	for (int i = 0; i < 32; i += 8)
		sum += (wide)(wrap(x_type, x >> i) * wrap(y_type, y >> i));
	return sum;
}

static void dot_products_respect_each_operands_sign(void **state)
{
	struct evaluation *e = begin_evaluation(UINT, 1);

	add_expression(e, INT, "dot(as_char4(x), as_uchar4(y))");
	add_expression(e, INT, "dot_4x8packed_us_int(x, y)");
	add_expression(e, INT, "dot_acc_sat(as_char4(x), as_char4(y), n)");
	add_expression(e, UINT, "dot_acc_sat_4x8packed_uu_uint(x, y, x)");
	add_expression(e, LONG, "upsample(n, y)");
	evaluate(e);
	for (size_t i = 0; i < SAMPLES; i++) {
		wide x = e->x[i], y = e->y[i], n = e->n[i];

		check_result(e, 0, i, byte_products(x, CHAR, y, UCHAR), 0);
		check_result(e, 1, i, byte_products(x, UCHAR, y, CHAR), 0);
		check_result(e, 2, i, saturate(INT, byte_products(x, CHAR, y, CHAR) + n), 0);
		check_result(e, 3, i, saturate(UINT, byte_products(x, UCHAR, y, UCHAR) + x), 0);
		check_result(e, 4, i, n * 0x100000000 + y, 0);
	}
	end_evaluation(e);
}

static void shuffles_use_only_the_low_bits_of_an_index(void **state)
{
	struct evaluation *e = begin_evaluation(INT, 8);

	add_expression(e, INT, "shuffle(x.lo, as_uint8(n))");
	add_expression(e, INT, "shuffle2(x, y, as_uint8(n))");
	add_expression(e, INT, "(T)(any(x) + 2 * all(x))");
	evaluate(e);
	for (size_t i = 0; i < SAMPLES; i++) {
		size_t first = i / 8 * 8, index = (int)e->n[i] & 15, negatives = 0;

		for (size_t j = first; j < first + 8; j++)
			negatives += e->x[j] < 0;
		check_result(e, 0, i, e->x[first + index % 4], 0);
		check_result(e, 1, i, (index < 8 ? e->x : e->y)[first + index % 8], 0);
		check_result(e, 2, i, (negatives > 0) + 2 * (negatives == 8), 0);
	}
	end_evaluation(e);
}

static const struct {
	const char *suffix;
	number (*direction)(number);
} roundings[] = {
	{ "_rte", rintl }, { "_rtz", truncl }, { "_rtp", ceill }, { "_rtn", floorl }, { "", NULL }
};

static number converted(enum scalar to, number value, number (*direction)(number))
{
	if (types[to].precision)
		return round_to(to, value, direction ? direction : rintl);
	value = direction ? direction(value) : truncl(value);
	return isnan(value) ? 0 : fminl(fmaxl(value, lowest(to)), highest(to));
}

static void conversions_round_and_saturate_as_named(void **state)
{
	for (enum scalar from = CHAR; from < TYPE_COUNT; from++) {
		struct evaluation *e = begin_evaluation(from, from == FLOAT ? 2 : 1);

		for (enum scalar to = CHAR; to < TYPE_COUNT; to++)
			for (size_t r = 0; r < COUNT_OF(roundings); r++)
				add_expression(e, to, "convert_%s#%s%s(x)", types[to].name,
					       types[to].precision ? "" : "_sat",
					       roundings[r].suffix);
		evaluate(e);
		for (unsigned int f = 0; f < e->count; f++)
			for (size_t i = 0; i < SAMPLES; i++)
				check_result(
					e, f, i,
					converted(e->results[f].type, e->x[i],
						  roundings[f % COUNT_OF(roundings)].direction),
					0);
		end_evaluation(e);
	}
}

static void halves_in_memory_round_as_named(void **state)
{
	for (enum scalar from = FLOAT; from <= DOUBLE; from++) {
		struct evaluation *e = begin_evaluation(from, 3);

		/* The second aligned vector of three starts at element 4. */
		for (size_t r = 0; r < COUNT_OF(roundings); r++)
			add_expression(
				e, FLOAT,
				"({ ushort8 h; vstorea_half3%s(x, 1, (half *)&h); vload_half3(1, (half *)&h + 1); })",
				roundings[r].suffix);
		evaluate(e);
		for (size_t r = 0; r < COUNT_OF(roundings); r++)
			for (size_t i = 0; i < SAMPLES; i++)
				check_result(e, r, i,
					     converted(HALF, e->x[i], roundings[r].direction), 0);
		end_evaluation(e);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(integer_functions_match_wide_arithmetic),
		cmocka_unit_test(dot_products_respect_each_operands_sign),
		cmocka_unit_test(shuffles_use_only_the_low_bits_of_an_index),
		cmocka_unit_test(conversions_round_and_saturate_as_named),
		cmocka_unit_test(halves_in_memory_round_as_named),
	};

	return run_opencl_tests(tests, argc, argv);
}
