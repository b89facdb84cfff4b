/* SPDX-License-Identifier: MIT */
/*
 * Memory for commands. A batch is a chain of chunks joined by MI_BATCH_BUFFER_START, so it is never
 * full. It is used in one of two ways:
 *
 * - As the stream of one context: emit, batch_submit(), emit more. Chunks are reused once the
 *   context has finished with them.
 * - As a recording: emit, batch_end(), then call batch_start() from other batches any number of
 *   times with mi_batch_buffer_call().
 *
 * A pool is thread-safe. A batch is not.
 */
#ifndef MICA_BATCH_BATCH_H
#define MICA_BATCH_BATCH_H

#include "device/device.h"

struct batch_chunk;
struct batch_pool;

struct batch_chunks {
	struct batch_chunk *first, *last;
};

struct batch {
	uint32_t *cursor;
	/* Commands end here at the latest, which leaves room for a jump or an end. */
	uint32_t *limit;
	uint32_t *start; /* the first command that has not been submitted */
	int error;

	struct batch_pool *pool;
	struct hw_context *context; /* of the last submission */
	struct batch_chunks used; /* oldest first; the cursor is in the last */
	struct batch_chunk *unsubmitted; /* the chunk that holds @start */
	struct batch_chunk *spare;
	size_t spare_count;
};

struct batch_pool *batch_pool_create(struct transport *transport);
/* Its batches must be finished. */
void batch_pool_destroy(struct batch_pool *pool);

void batch_init(struct batch *batch, struct batch_pool *pool);
/* Give its memory back and leave it empty, ready for new commands. Nothing may be running it. */
void batch_finish(struct batch *batch);

/* The slow halves of the two functions below. */
int batch_grow(struct batch *batch, size_t dwords);
uint32_t *batch_chain(struct batch *batch, unsigned int dwords);
/* @flags is 0 or MI_BATCH_NESTED. */
void encode_batch_buffer_start(uint32_t *command, uint64_t address, uint32_t flags);

/*
 * Make sure that @dwords of commands can be emitted: 0, or -ENOMEM with the batch unharmed. If
 * memory runs out without this, commands are lost, and batch_submit() or batch_end() says so.
 */
static inline int batch_reserve(struct batch *batch, size_t dwords)
{
	return (size_t)(batch->limit - batch->cursor) >= dwords ? 0 : batch_grow(batch, dwords);
}

/* Room for one command, which the caller must fill. */
static inline uint32_t *batch_emit(struct batch *batch, unsigned int dwords)
{
	uint32_t *command = batch->cursor;

	if ((size_t)(batch->limit - command) < dwords)
		return batch_chain(batch, dwords);
	batch->cursor += dwords;
	return command;
}

/*
 * End what was emitted since the last call and submit it; submission->batch is filled in here. On
 * failure the commands stay in the batch.
 */
int batch_submit(struct batch *batch, struct hw_context *context, struct submission *submission);
/* Forget what was emitted since the last submission. */
void batch_discard(struct batch *batch);

/* End a recording. More commands replace the end, and need a new one. */
int batch_end(struct batch *batch);

static inline uint64_t batch_start(const struct batch *batch)
{
	return (uintptr_t)batch->start;
}

#endif
