// SPDX-License-Identifier: MIT
/* Copies and fills that involve the card's memory, by the driver's own copies. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "engine/cuda/work.h"
#include "uapi/mica_commands.h"

/* A fill copies this many repeats from the host, and then doubles them on the card. */
#define SEED_BYTES 4096
#define MAX_PITCH INT32_MAX

static char *address_of(const struct mica_work_surface *surface, uint64_t row, uint64_t slice)
{
	return (char *)(uintptr_t)(surface->address + row * surface->row_pitch +
				   slice * surface->slice_pitch);
}

static enum engine_memory_kind kind_of(const struct mica_work_surface *surface)
{
	return card_memory_kind_at(address_of(surface, 0, 0));
}

/* The gaps between rows are not written, so such a destination is updated and not overwritten. */
static int claim(const struct job *job, enum side side)
{
	const struct mica_copy *box = &job->blit.box;
	const struct mica_work_surface *surfaces[] = { &box->source, &box->destination };
	uint64_t last_row = box->extent.height - 1, last_slice = box->extent.depth - 1;
	int error = 0;

	for (size_t i = job->blit.fill ? 1 : 0; i < ARRAY_SIZE(surfaces) && !error; i++) {
		const char *start = address_of(surfaces[i], 0, 0);
		size_t size =
			address_of(surfaces[i], last_row, last_slice) + box->extent.width - start;
		enum use use = !i ? USE_READ : last_row || last_slice ? USE_UPDATE : USE_OVERWRITE;

		error = card_memory_claim(&(struct engine_range){ start, size, use }, side);
	}
	return error;
}

bool card_blit_suits_host(const struct job *job)
{
	return kind_of(&job->blit.box.destination) <= ENGINE_MEMORY_PINNED &&
	       kind_of(&job->blit.box.source) <= ENGINE_MEMORY_PINNED;
}

bool card_blit_may_block(const struct job *job)
{
	return !kind_of(&job->blit.box.destination) || !kind_of(&job->blit.box.source);
}

static int copy_rows(char *to, size_t to_pitch, const char *from, size_t from_pitch, size_t width,
		     size_t rows, struct cuda_stream *stream)
{
	const struct cuda_copy_2d copy = {
		{ .memory_type = CUDA_MEMORY_UNIFIED,
		  .address = (char *)from,
		  .pitch = from_pitch },
		{ .memory_type = CUDA_MEMORY_UNIFIED, .address = to, .pitch = to_pitch },
		width,
		rows,
	};
	int result = 0;

	if (rows > 1 && MIN(to_pitch, from_pitch) >= width &&
	    MAX(to_pitch, from_pitch) <= MAX_PITCH && !cuda.copy_2d(&copy, stream))
		return 0;
	for (size_t row = 0; row < rows && !result; row++)
		result = cuda.copy(to + row * to_pitch, from + row * from_pitch, width, stream);
	return result;
}

static int copy_box(const struct mica_copy *box, struct cuda_stream *stream)
{
	int result = 0;

	for (uint64_t slice = 0; slice < box->extent.depth && !result; slice++)
		result = copy_rows(address_of(&box->destination, 0, slice),
				   box->destination.row_pitch, address_of(&box->source, 0, slice),
				   box->source.row_pitch, box->extent.width, box->extent.height,
				   stream);
	return result;
}

static bool repeats_every(const struct mica_fill *fill, size_t period)
{
	return fill->pattern_bytes % period == 0 &&
	       !memcmp(fill->pattern, fill->pattern + period, fill->pattern_bytes - period);
}

static int fill_row(char *to, size_t width, const struct mica_fill *fill, unsigned char *seed,
		    struct cuda_stream *stream)
{
	size_t done = MIN(SEED_BYTES / fill->pattern_bytes * fill->pattern_bytes, width);
	uint32_t word;
	int result;

	if (repeats_every(fill, 1))
		return cuda.set_bytes(to, fill->pattern[0], width, stream);
	for (size_t i = 0; i < sizeof(word); i++)
		seed[i] = fill->pattern[i % fill->pattern_bytes];
	memcpy(&word, seed, sizeof(word));
	if ((repeats_every(fill, 2) || repeats_every(fill, 4)) &&
	    ((uintptr_t)to | width) % sizeof(word) == 0)
		return cuda.set_words(to, word, width / sizeof(word), stream);

	for (size_t i = 0; i < done; i++)
		seed[i] = fill->pattern[i % fill->pattern_bytes];
	result = cuda.copy(to, seed, done, stream);
	for (; done < width && !result; done *= 2)
		result = cuda.copy(to + done, to, MIN(done, width - done), stream);
	return result;
}

static int fill_box(const struct mica_copy *box, const struct mica_fill *fill, unsigned char *seed,
		    struct cuda_stream *stream)
{
	const struct mica_work_surface *surface = &box->destination;
	const struct mica_extent *extent = &box->extent;
	size_t pitch = surface->row_pitch;
	char *first = address_of(surface, 0, 0);
	int result = fill_row(first, extent->width, fill, seed, stream);

	for (uint64_t rows = 1; rows < extent->height && !result; rows *= 2)
		result = copy_rows(address_of(surface, rows, 0), pitch, first, pitch, extent->width,
				   MIN(rows, extent->height - rows), stream);
	for (uint64_t slice = 1; slice < extent->depth && !result; slice++)
		result = copy_rows(address_of(surface, 0, slice), pitch, first, pitch,
				   extent->width, extent->height, stream);
	return result;
}

int card_blit_issue(const struct job *job, void **staging, struct cuda_stream *stream)
{
	const struct mica_fill *fill = job->blit.fill;
	int error = claim(job, SIDE_DEVICE);

	if (error)
		return error;
	if (!fill)
		return cuda_check(copy_box(&job->blit.box, stream), "a copy");
	if (!*staging)
		*staging = malloc(SEED_BYTES);
	if (!*staging)
		return -ENOMEM;
	return cuda_check(fill_box(&job->blit.box, fill, *staging, stream), "a fill");
}

static int blit_now(const struct job *job)
{
	struct cuda_stream *stream;
	void *staging = NULL;
	CUDA_SCOPE(scope_error);
	int error = scope_error ?: cuda_borrow_stream(&stream);

	if (error)
		return error;
	error = cuda_return_stream(stream, card_blit_issue(job, &staging, stream));
	free(staging);
	return error;
}

static int lend_arguments(const struct mica_walker *walker)
{
	const struct engine_kernel *kernel = (const void *)(uintptr_t)walker->kernel;
	int error = 0;

	if (walker->flags & MICA_WALKER_NATIVE)
		return 0;
	for (uint32_t i = 0; i < kernel->range_count && !error; i++)
		error = card_memory_claim(&kernel->ranges[i], SIDE_HOST);
	return error;
}

int card_lend_to_host(struct job *job, const struct mica_work *work)
{
	struct mica_work_surface *to = &job->blit.box.destination, *from = &job->blit.box.source;
	int error;

	if (work->command == MICA_WALKER)
		return lend_arguments(&work->walker);
	if (!job->bytes)
		return 0;
	if (kind_of(to) == ENGINE_MEMORY_DEVICE || kind_of(from) == ENGINE_MEMORY_DEVICE) {
		job->units = 0;
		return blit_now(job);
	}
	error = claim(job, SIDE_HOST);
	to->address = (uintptr_t)card_memory_mirror(address_of(to, 0, 0));
	from->address = (uintptr_t)card_memory_mirror(address_of(from, 0, 0));
	return error;
}
