/* SPDX-License-Identifier: MIT */
/*
 * A kernel benchmark is a file in kernels/ and a host function in hosts/. The function describes a
 * job once, for all drivers: its buffers, its launches, and the results that plain C expects.
 */
#ifndef MICA_TESTS_BENCH_JOB_H
#define MICA_TESTS_BENCH_JOB_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MAX_BUFFERS 12
#define MAX_ARGUMENTS 12

enum comparison {
	NOT_COMPARED,
	EXACT,
	AS_FLOATS,
	AS_DOUBLES
};

struct buffer {
	size_t size;
	/* The host function fills this: with the input, or with the result that it expects. */
	void *host;
	/* What a buffer that the kernels update holds before each run. */
	void *initial;
	enum comparison comparison;
};

struct argument {
	enum {
		ARGUMENT_END,
		ARGUMENT_BUFFER,
		ARGUMENT_VALUE,
		ARGUMENT_LOCAL
	} kind;
	union {
		const void *host;
		int32_t integer;
		float real;
		size_t local_bytes;
	};
};

struct range {
	size_t size[3];
};

struct launch {
	const char *kernel;
	struct range global;
	struct range local;
	struct argument arguments[MAX_ARGUMENTS + 1];
};

struct job {
	const char *source;
	struct buffer buffers[MAX_BUFFERS];
	unsigned int buffer_count;
	struct launch *launches;
	unsigned int launch_count;
	/* A real result may be off by this much of 1 + its magnitude. */
	double tolerance;
	/* The share of results that may be wrong, where rounding decides a branch. */
	double outliers;
	/* How much one run does, in units such as GFLOP, if there is a natural count. */
	double work;
	const char *work_unit;
};

struct benchmark {
	const char *name;
	const char *source;
	void (*describe)(struct job *job);
	struct benchmark *next;
};

extern struct benchmark *benchmarks;
void register_benchmark(struct benchmark *benchmark);

/* Define the host function for kernels/@name.cl. */
#define BENCHMARK(name)                                                                    \
	__asm__(".pushsection .rodata\n" #name "_source:\n"                                \
		".incbin \"tests/bench/kernels/" #name ".cl\"\n.byte 0\n.popsection");     \
	extern const char name##_source[] __attribute__((visibility("hidden")));           \
	static void describe_##name(struct job *job);                                      \
	__attribute__((constructor)) static void register_##name(void)                     \
	{                                                                                  \
		static struct benchmark entry = { #name, name##_source, describe_##name }; \
		register_benchmark(&entry);                                                \
	}                                                                                  \
	static void describe_##name(struct job *job)

/* Each returns zeroed host memory, which also names the buffer in a launch. */
void *add_buffer(struct job *job, size_t size, enum comparison comparison);
#define input(job, type, count) ((type *)add_buffer(job, sizeof(type) * (count), NOT_COMPARED))
#define output(job, type, count) \
	((type *)add_buffer(job, sizeof(type) * (count), comparison_for((type *)0)))
#define comparison_for(pointer) \
	_Generic(pointer, float *: AS_FLOATS, double *: AS_DOUBLES, default: EXACT)
/* Make an input also an output: its contents now are restored before each run. */
void mark_updated(struct job *job, void *host, enum comparison comparison);
#define updated(job, pointer) mark_updated(job, pointer, comparison_for(pointer))

float *random_floats(struct job *job, size_t count, float low, float high);
uint32_t *random_uints(struct job *job, size_t count, uint32_t limit);
uint8_t *random_bytes(struct job *job, size_t count);
uint32_t random_bits(void);

#define RANGE(...) ((struct range){ { __VA_ARGS__ } })
#define ANY_SIZE RANGE(0)
#define BUFFER(pointer) { ARGUMENT_BUFFER, .host = pointer }
#define INT(value) { ARGUMENT_VALUE, .integer = value }
#define FLOAT(value) { ARGUMENT_VALUE, .real = value }
#define LOCAL(bytes) { ARGUMENT_LOCAL, .local_bytes = bytes }
void add_launch(struct job *job, struct launch launch);
#define launch(job, kernel, global, local, ...) \
	add_launch(job, (struct launch){ kernel, global, local, { __VA_ARGS__ } })

static inline void counts(struct job *job, double work, const char *unit)
{
	job->work = work;
	job->work_unit = unit;
}

static inline int clamp_int(int value, int low, int high)
{
	return value < low ? low : value > high ? high : value;
}

void describe_job(struct job *job, const struct benchmark *benchmark);
void free_job(struct job *job);
struct buffer *find_buffer(struct job *job, const void *host);
/* Say how @actual departs from what @buffer expects, or return NULL. */
const char *compare_buffer(const struct job *job, const struct buffer *buffer, const void *actual);

#endif
