// SPDX-License-Identifier: MIT
#include "expressions.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROW_BYTES (SAMPLES * sizeof(uint64_t))
#define OPERANDS 4

union stored {
	uint64_t integer;
	_Float16 half;
	float single;
	double wide;
};

enum scalar integer_like(enum scalar type, bool is_signed)
{
	enum scalar like = is_signed ? CHAR : UCHAR;

	while (types[like].bits != types[type].bits)
		like += 2;
	return like;
}

number highest(enum scalar type)
{
	const struct scalar_info *info = &types[type];

	if (info->precision)
		return ldexpl(2 - ldexpl(1, 1 - info->precision), info->max_exponent);
	return ldexpl(1, info->bits - info->is_signed) - 1;
}

number lowest(enum scalar type)
{
	return types[type].is_signed ? -highest(type) - !types[type].precision : 0;
}

number wrap(enum scalar type, __int128 value)
{
	int unused = 64 - types[type].bits;
	uint64_t top = (uint64_t)value << unused;

	return types[type].is_signed ? (number)((int64_t)top >> unused) : (number)(top >> unused);
}

number ulp(enum scalar type, number value)
{
	number least_normal = ldexpl(1, 1 - types[type].max_exponent);

	return ldexpl(1, ilogbl(fmaxl(fabsl(value), least_normal)) + 1 - types[type].precision);
}

number round_to(enum scalar type, number value, number (*direction)(number))
{
	number rounded;

	if (!isfinite(value))
		return value;
	rounded = direction(value / ulp(type, value)) * ulp(type, value);
	if (fabsl(rounded) <= highest(type))
		return rounded;
	return copysignl(direction(copysignl(0.75L, value)) != 0 ? INFINITY : highest(type), value);
}

/* SplitMix64. */
uint64_t random_bits(void)
{
	static uint64_t state;
	uint64_t bits = state += 0x9e3779b97f4a7c15;

	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

static number decode(enum scalar type, union stored value)
{
	return type == HALF   ? (float)value.half :
	       type == FLOAT  ? value.single :
	       type == DOUBLE ? value.wide :
				wrap(type, value.integer);
}

static union stored encode(enum scalar type, number value)
{
	return type == HALF   ? (union stored){ .half = (float)value } :
	       type == FLOAT  ? (union stored){ .single = value } :
	       type == DOUBLE ? (union stored){ .wide = value } :
				(union stored){ .integer = (__int128)value };
}

static number random_value(enum scalar type)
{
	number fraction = (int64_t)random_bits() * 0x1p-63L;

	if (random_bits() % 3 == 0)
		return decode(type, (union stored){ .integer = random_bits() });
	if (!types[type].precision)
		return wrap(type, (int64_t)random_bits() >> random_bits() % 64);
	return round_to(type, ldexpl(fraction, (int)(random_bits() % 14) - 3), rintl);
}

#define EDGE_CASES 32

static number edge_case(enum scalar type, size_t index)
{
	bool is_real = types[type].precision;
	number top = highest(type), least = is_real ? ulp(type, 0) : 0,
	       unit = is_real ? ulp(type, 1) : 0;
	const number reals[EDGE_CASES / 2] = {
		0, least, least / unit, 0.5,	      1 - unit / 2,    1,   1 + unit, 1.5,
		2, 3,	  M_PI_2l,	1 / unit + 1, logl(top) + 0.5, top, INFINITY, NAN,
	};
	const number integers[EDGE_CASES / 2] = {
		0,   1,	    2,	   7,	      8,	  31,	   127,	    128,
		255, 32768, 65520, 0x1000001, 0x80000000, top / 2, top - 1, top,
	};

	if (is_real)
		return round_to(type, index % 2 ? -reals[index / 2] : reals[index / 2], rintl);
	return wrap(type, (__int128)integers[index / 2] ^ -(__int128)(index % 2));
}

struct evaluation *begin_evaluation(enum scalar type, unsigned int width)
{
	struct evaluation *evaluation = calloc(1, sizeof(*evaluation));

	assert_non_null(evaluation);
	evaluation->type = type;
	evaluation->width = width;
	evaluation->preamble = "";
	for (size_t i = 0; i < SAMPLES; i++) {
		bool is_edge = i < EDGE_CASES * EDGE_CASES;

		evaluation->x[i] = is_edge ? edge_case(type, i / EDGE_CASES) : random_value(type);
		evaluation->y[i] = is_edge ? edge_case(type, i % EDGE_CASES) : random_value(type);
		evaluation->z[i] = random_value(type);
		evaluation->n[i] = is_edge ? edge_case(INT, i % EDGE_CASES) :
					     (int32_t)random_bits() >> (20 + random_bits() % 10);
	}
	return evaluation;
}

void add_expression(struct evaluation *evaluation, enum scalar type, const char *format, ...)
{
	struct result *results =
		reallocarray(evaluation->results, evaluation->count + 1, sizeof(*results));
	va_list arguments;

	assert_non_null(results);
	evaluation->results = results;
	results[evaluation->count].type = type;
	va_start(arguments, format);
	assert_true(vasprintf(&results[evaluation->count++].expression, format, arguments) > 0);
	va_end(arguments);
}

static char *write_kernel(const struct evaluation *evaluation)
{
	char *source;
	size_t size;
	FILE *stream = open_memstream(&source, &size);
	char width[12] = "";

	if (evaluation->width > 1)
		snprintf(width, sizeof(width), "%u", evaluation->width);
	fprintf(stream,
		"#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
		"#define vload(i, p) (p)[i]\n"
		"#define vstore(v, i, p) (p)[i] = (v)\n"
		"typedef %1$s%2$s T;\n%3$s\n"
		"kernel void evaluate(global %1$s *xs, global %1$s *ys, global %1$s *zs, global int *ns, global char *out) {\n"
		"size_t i = get_global_id(0);\n"
		"T x = vload%2$s(i, xs), y = vload%2$s(i, ys), z = vload%2$s(i, zs);\n"
		"int%2$s n = vload%2$s(i, ns);\n",
		types[evaluation->type].name, width, evaluation->preamble);
	for (unsigned int i = 0; i < evaluation->count; i++) {
		fprintf(stream, "vstore%s((", width);
		for (const char *c = evaluation->results[i].expression; *c; c++)
			fprintf(stream, "%.*s", *c == '#' ? (int)sizeof(width) : 1,
				*c == '#' ? width : c);
		fprintf(stream, "), i, (global %s *)(out + %zu));\n",
			types[evaluation->results[i].type].name, i * ROW_BYTES);
	}
	fputs("}\n", stream);
	fclose(stream);
	return source;
}

static cl_mem upload(enum scalar type, const number *values)
{
	size_t size = types[type].bits / 8;
	char bytes[ROW_BYTES];

	for (size_t i = 0; i < SAMPLES; i++) {
		union stored value = encode(type, values[i]);

		memcpy(bytes + i * size, &value, size);
	}
	return make_buffer(SAMPLES * size, bytes);
}

static void download(struct result *result, cl_mem buffer, size_t offset)
{
	size_t size = types[result->type].bits / 8;
	char bytes[ROW_BYTES];

	assert_cl(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, offset, ROW_BYTES, bytes, 0, NULL,
				      NULL));
	for (size_t i = 0; i < SAMPLES; i++) {
		union stored value = { 0 };

		memcpy(&value, bytes + i * size, size);
		result->values[i] = decode(result->type, value);
	}
}

void evaluate(struct evaluation *evaluation)
{
	char *source = write_kernel(evaluation), options[128];
	cl_mem buffers[OPERANDS + 1] = {
		upload(evaluation->type, evaluation->x),
		upload(evaluation->type, evaluation->y),
		upload(evaluation->type, evaluation->z),
		upload(INT, evaluation->n),
		make_buffer(evaluation->count * ROW_BYTES, NULL),
	};
	cl_kernel kernel;

	snprintf(options, sizeof(options), "-cl-std=CL3.0 %s",
		 evaluation->options ? evaluation->options : "");
	kernel = build_kernel(source, options, "evaluate");
	for (size_t i = 0; i < COUNT_OF(buffers); i++)
		set_argument(kernel, i, buffers[i]);
	run_kernel(kernel, SAMPLES / evaluation->width, evaluation->group_size);
	for (unsigned int i = 0; i < evaluation->count; i++)
		download(&evaluation->results[i], buffers[OPERANDS], i * ROW_BYTES);

	for (size_t i = 0; i < COUNT_OF(buffers); i++)
		assert_cl(clReleaseMemObject(buffers[i]));
	assert_cl(clReleaseKernel(kernel));
	free(source);
}

void end_evaluation(struct evaluation *evaluation)
{
	for (unsigned int i = 0; i < evaluation->count; i++)
		free(evaluation->results[i].expression);
	free(evaluation->results);
	free(evaluation);
}

static bool is_close(enum scalar type, number actual, number expected, number ulps)
{
	number rounded;

	if (!types[type].precision)
		return actual == expected;
	rounded = round_to(type, expected, rintl);
	if (isnan(expected) || isnan(actual))
		return isnan(expected) && isnan(actual);
	if (actual == rounded)
		return expected != 0 || !signbit(actual) == !signbit(expected);
	/* An overflow counts as the first power of two that the type lacks. */
	if (isinf(actual))
		actual = copysignl(ldexpl(2, types[type].max_exponent), actual);
	return isfinite(expected) && expected != 0 &&
	       fabsl(actual - expected) <= ulps * ulp(type, expected);
}

void check_result(const struct evaluation *evaluation, unsigned int result, size_t sample,
		  number expected, number ulps)
{
	const struct result *got = &evaluation->results[result];

	if (!is_close(got->type, got->values[sample], expected, ulps))
		fail_msg(
			"%s is %.21Lg, not %.21Lg, in sample %zu: %s of width %u, x = %.21Lg, y = %.21Lg, z = %.21Lg, n = %.0Lf",
			got->expression, got->values[sample], expected, sample,
			types[evaluation->type].name, evaluation->width, evaluation->x[sample],
			evaluation->y[sample], evaluation->z[sample], evaluation->n[sample]);
}
