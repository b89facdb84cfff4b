// SPDX-License-Identifier: MIT
#include "job.h"

#include <err.h>
#include <stdio.h>

struct benchmark *benchmarks;

static uint64_t random_state;

void register_benchmark(struct benchmark *benchmark)
{
	struct benchmark **end = &benchmarks;

	while (*end)
		end = &(*end)->next;
	*end = benchmark;
}

static void *allocated(void *memory)
{
	if (!memory)
		errx(2, "out of memory");
	return memory;
}

void *add_buffer(struct job *job, size_t size, enum comparison comparison)
{
	struct buffer *buffer = &job->buffers[job->buffer_count];

	if (job->buffer_count++ == MAX_BUFFERS)
		errx(2, "a job has too many buffers");
	*buffer = (struct buffer){ size, allocated(calloc(1, size)), NULL, comparison };
	return buffer->host;
}

struct buffer *find_buffer(struct job *job, const void *host)
{
	for (unsigned int i = 0; i < job->buffer_count; i++)
		if (job->buffers[i].host == host)
			return &job->buffers[i];
	errx(2, "a job names memory that is not one of its buffers");
}

void mark_updated(struct job *job, void *host, enum comparison comparison)
{
	struct buffer *buffer = find_buffer(job, host);

	buffer->initial = memcpy(allocated(malloc(buffer->size)), host, buffer->size);
	buffer->comparison = comparison;
}

/* The upper half of Knuth's 64-bit linear congruential generator. */
uint32_t random_bits(void)
{
	random_state = random_state * 6364136223846793005 + 1442695040888963407;
	return random_state >> 32;
}

float *random_floats(struct job *job, size_t count, float low, float high)
{
	float *values = input(job, float, count);

	for (size_t i = 0; i < count; i++)
		values[i] = low + (high - low) * (random_bits() >> 8) * 0x1p-24f;
	return values;
}

uint32_t *random_uints(struct job *job, size_t count, uint32_t limit)
{
	uint32_t *values = input(job, uint32_t, count);

	for (size_t i = 0; i < count; i++)
		values[i] = (uint64_t)random_bits() * limit >> 32;
	return values;
}

uint8_t *random_bytes(struct job *job, size_t count)
{
	uint8_t *values = input(job, uint8_t, count);

	for (size_t i = 0; i < count; i++)
		values[i] = random_bits() >> 24;
	return values;
}

void add_launch(struct job *job, struct launch launch)
{
	job->launches =
		allocated(reallocarray(job->launches, job->launch_count + 1, sizeof(launch)));
	job->launches[job->launch_count++] = launch;
}

void describe_job(struct job *job, const struct benchmark *benchmark)
{
	*job = (struct job){ .source = benchmark->source, .tolerance = 1e-4 };
	random_state = 1;
	benchmark->describe(job);
}

void free_job(struct job *job)
{
	for (unsigned int i = 0; i < job->buffer_count; i++) {
		free(job->buffers[i].host);
		free(job->buffers[i].initial);
	}
	free(job->launches);
}

static double value_at(const struct buffer *buffer, const void *values, size_t index)
{
	switch (buffer->comparison) {
	case AS_FLOATS:
		return ((const float *)values)[index];
	case AS_DOUBLES:
		return ((const double *)values)[index];
	default:
		return ((const uint32_t *)values)[index];
	}
}

const char *compare_buffer(const struct job *job, const struct buffer *buffer, const void *actual)
{
	static char text[160];
	size_t count = buffer->size / (buffer->comparison == AS_DOUBLES ? 8 : 4);
	double tolerance = buffer->comparison == EXACT ? 0 : job->tolerance;
	size_t wrong = 0, first = 0;

	for (size_t i = 0; i < count; i++) {
		double expected = value_at(buffer, buffer->host, i);

		if (fabs(value_at(buffer, actual, i) - expected) <=
		    tolerance * (1 + fabs(expected)))
			continue;
		if (!wrong++)
			first = i;
	}
	if (wrong <= job->outliers * count)
		return NULL;
	snprintf(text, sizeof(text),
		 "%zu of %zu words are wrong in buffer %td: [%zu] is %.10g, not %.10g", wrong,
		 count, buffer - job->buffers, first, value_at(buffer, actual, first),
		 value_at(buffer, buffer->host, first));
	return text;
}
