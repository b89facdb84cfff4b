/* SPDX-License-Identifier: MIT */
/* Putting one piece of work from a ring onto a CUDA stream. The card's context must be current. */
#ifndef MICA_ENGINE_CUDA_WORK_H
#define MICA_ENGINE_CUDA_WORK_H

#include "abi/ptx.h"
#include "engine/cuda/context.h"
#include "engine/cuda/memory.h"
#include "engine/job.h"

struct card_launch {
	const struct mica_walker *walker;
	struct cuda_function *function;
	struct mica_ptx_grid grid;
	uint64_t groups, items;
};

/* Whether the launch's size is in memory that earlier work may write. */
bool card_launch_is_indirect(const struct mica_walker *walker);
/* Whether it can be issued without waiting for other work, this stream's or another's. */
bool card_launch_never_waits(const struct mica_walker *walker);
/* Do all that may take a while: read the size and bring the buffers. */
int card_launch_prepare(struct card_launch *launch, const struct mica_walker *walker);
int card_launch_issue(struct card_launch *launch, struct cuda_stream *stream);

/* These take the @job of a copy or a fill. The first tells whether the host is better at it. */
bool card_blit_suits_host(const struct job *job);
/* Whether issuing it waits for earlier work, because the card cannot reach some of its memory. */
bool card_blit_may_block(const struct job *job);
/*
 * The card may read *@staging until the work has ended. It starts as NULL, can then serve another
 * call, and is the caller's to free().
 */
int card_blit_issue(const struct job *job, void **staging, struct cuda_stream *stream);

/* As in struct engine_memory_ops. */
int card_lend_to_host(struct job *job, const struct mica_work *work);

#endif
