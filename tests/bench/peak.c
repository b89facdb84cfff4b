// SPDX-License-Identifier: MIT
/* Arithmetic and memory rates, beside those of plain C. */
#include <stdio.h>

#include "race.h"

#define STREAM_BYTES_ON_CPU (64 << 20)
/* A card needs this many times the work to be busy for long, and to pass its cache. Times are divided by it. */
#define SCALE (on_card ? 16 : 1)
#define STREAM_BYTES ((size_t)STREAM_BYTES_ON_CPU * SCALE)
#define STREAM_FLOATS (STREAM_BYTES / sizeof(float))
#define FMA_ITEMS (1 << 17)
#define FMA_STEPS 2048
#define FMA_OPERATIONS (2.0 * FMA_ITEMS * FMA_STEPS)
/* A contest's parameter is the vector width, plus this for doubles. */
#define DOUBLES 32
#define CLPEAK_OPERATIONS 1e9

static cl_kernel kernel;
static cl_mem buffers[3];

/* One chain of dependent multiply-adds in each item, so the driver must find the parallelism. */
static const char fma_source[] =
	"#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
	"kernel void k(global T *data) {\n"
	"	T x = data[get_global_id(0)], y = x;\n"
	"	for (int i = 0; i < STEPS / 8; i++) {\n"
	"		y = mad(y, x, (T)1); y = mad(y, x, (T)1); y = mad(y, x, (T)1);\n"
	"		y = mad(y, x, (T)1); y = mad(y, x, (T)1); y = mad(y, x, (T)1);\n"
	"		y = mad(y, x, (T)1); y = mad(y, x, (T)1);\n"
	"	}\n"
	"	data[get_global_id(0) + get_global_size(0)] = y;\n"
	"}";

static double time_fma(const struct contest *contest)
{
	double start = now();

	enqueue(kernel, FMA_ITEMS / (contest->parameter % DOUBLES));
	return finish(start) / SCALE;
}

static void prepare_fma(const struct contest *contest)
{
	static union {
		float floats[2 * FMA_ITEMS];
		double doubles[2 * FMA_ITEMS];
	} data;
	bool doubles = contest->parameter & DOUBLES;
	int width = contest->parameter % DOUBLES;
	char options[64];

	for (int i = 0; i < FMA_ITEMS; i++) {
		if (doubles)
			data.doubles[i] = i % 8 / 16.0;
		else
			data.floats[i] = i % 8 / 16.0f;
	}
	snprintf(options, sizeof(options), "-w -DSTEPS=%d -DT=%s%.0d", FMA_STEPS * SCALE,
		 doubles ? "double" : "float", width > 1 ? width : 0);
	open_device();
	kernel = kernel_of(build(fma_source, options), "k");
	buffers[0] = buffer_of(sizeof(data), &data);
	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[0]));
	time_fma(contest);
	read_back(buffers[0], &data, sizeof(data));
	/* The chain sums a geometric series. */
	for (int i = FMA_ITEMS; i < 2 * FMA_ITEMS; i++)
		if (!(fabs((doubles ? data.doubles[i] : data.floats[i]) - 16.0 / (16 - i % 8)) <
		      1e-5))
			forfeit("element %d is wrong", i);
}

static double fma_in_c(const struct contest *contest)
{
	return native_fma(FMA_OPERATIONS, contest->parameter & DOUBLES);
}

/* The seconds that CLPEAK_OPERATIONS take at the width for which clpeak reports the lowest rate. */
static double time_clpeak(const struct contest *contest)
{
	return run_for_number((char *[]){ "tests/bench/clpeak.sh", contest->data, NULL }, 0);
}

/* On a peer, clpeak's scalar tests take minutes. */
static void prepare_clpeak(const struct contest *contest)
{
	if (strcmp(getenv("OCL_ICD_VENDORS"), peers[0].driver) != 0)
		withdraw();
}

static double clpeak_in_c(const struct contest *contest)
{
	return native_fma(CLPEAK_OPERATIONS, contest->parameter & DOUBLES);
}

static double time_triad(const struct contest *contest)
{
	double start = now();

	enqueue(kernel, STREAM_FLOATS);
	return finish(start) / SCALE;
}

static double time_copy(const struct contest *contest)
{
	double start = now();

	CHECK(clEnqueueCopyBuffer(device.queue, buffers[1], buffers[0], 0, 0, STREAM_BYTES, 0, NULL,
				  NULL));
	return finish(start) / SCALE;
}

static double time_fill(const struct contest *contest)
{
	double start = now();
	float one = 1;

	CHECK(clEnqueueFillBuffer(device.queue, buffers[0], &one, sizeof(one), 0, STREAM_BYTES, 0,
				  NULL, NULL));
	return finish(start) / SCALE;
}

/* The sources hold 2, and the parameter is what the destination must hold after a sample. */
static void prepare_stream(const struct contest *contest)
{
	float *values = malloc(STREAM_BYTES);

	open_device();
	kernel = kernel_of(build("kernel void k(global float *a, global float *b, global float *c)"
				 "{ size_t i = get_global_id(0); a[i] = b[i] + 3 * c[i]; }",
				 ""),
			   "k");
	for (size_t i = 0; i < STREAM_FLOATS; i++)
		values[i] = 2;
	for (int i = 0; i < 3; i++) {
		buffers[i] = buffer_of(STREAM_BYTES, i ? values : NULL);
		CHECK(clSetKernelArg(kernel, i, sizeof(cl_mem), &buffers[i]));
	}
	contest->sample(contest);
	read_back(buffers[0], values, STREAM_BYTES);
	for (size_t i = 0; i < STREAM_FLOATS; i++)
		if (values[i] != contest->parameter)
			forfeit("element %zu is wrong", i);
	free(values);
}

static double triad_in_c(const struct contest *contest)
{
	return native_triad(STREAM_FLOATS);
}

static double copy_in_c(const struct contest *contest)
{
	return native_copy(STREAM_BYTES);
}

static double fill_in_c(const struct contest *contest)
{
	return native_fill(STREAM_BYTES);
}

#define FMA(name, kind)                                                \
	{                                                              \
		name,	  "GFLOP/s", 1e-9,	     prepare_fma,      \
		time_fma, fma_in_c,  FMA_OPERATIONS, .parameter = kind \
	}
#define CLPEAK(name, option, kind) \
	{ name,                    \
	  "GFLOP/s",               \
	  1e-9,                    \
	  prepare_clpeak,          \
	  time_clpeak,             \
	  clpeak_in_c,             \
	  CLPEAK_OPERATIONS,       \
	  .parameter = kind,       \
	  .data = option }
#define STREAM(name, passes, result)    \
	{ "stream_" #name,              \
	  "GB/s",                       \
	  1e-9,                         \
	  prepare_stream,               \
	  time_##name,                  \
	  name##_in_c,                  \
	  passes * STREAM_BYTES_ON_CPU, \
	  .parameter = result }

const struct contest peak_contests[] = {
	FMA("peak_float", 1),
	FMA("peak_float2", 2),
	FMA("peak_float4", 4),
	FMA("peak_float8", 8),
	FMA("peak_float16", 16),
	FMA("peak_double", DOUBLES + 1),
	FMA("peak_double2", DOUBLES + 2),
	FMA("peak_double4", DOUBLES + 4),
	FMA("peak_double8", DOUBLES + 8),
	FMA("peak_double16", DOUBLES + 16),
	CLPEAK("clpeak_float", "--compute-sp", 0),
	CLPEAK("clpeak_double", "--compute-dp", DOUBLES),
	STREAM(triad, 3, 8),
	STREAM(copy, 2, 2),
	STREAM(fill, 1, 1),
	{},
};
