/* SPDX-License-Identifier: MIT */
/*
 * The memory that `mica trace` shares with the processes that it traces. Each thread writes records
 * into a ring of its own, and `mica trace` moves them to the file. So a call costs no system call,
 * and a process that dies loses none that had returned.
 */
#ifndef MICA_TRACE_SESSION_H
#define MICA_TRACE_SESSION_H

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/macros.h"

/* The path by which a process opens the session. */
#define TRACE_SESSION_VARIABLE "MICA_TRACE"
/* Both sides come from one build. Change this with the layout, to catch a mixture. */
#define TRACE_SESSION_MAGIC UINT64_C(0x0273736573636d74)

#define TRACE_RINGS 2048
#define TRACE_RING_BYTES (512u << 10)

/* The mutexes here are robust and shared: the kernel tells of their holder's death. */
struct trace_ring {
	pthread_mutex_t owner; /* held by the thread that writes, for as long as it lives */
	/* Bytes written and bytes taken, which wrap. Both are always at a record's edge. */
	_Alignas(CACHE_LINE_BYTES) _Atomic uint32_t head;
	_Alignas(CACHE_LINE_BYTES) _Atomic uint32_t tail; /* a futex */
};

struct trace_session {
	uint64_t magic;
	bool call_sites;
	char compiler[PATH_MAX]; /* mica-cc */
	_Atomic bool closed; /* nobody takes records any more */
	pthread_mutex_t collector; /* held by `mica trace` */
	_Atomic uint32_t doorbell; /* a futex, incremented when a ring needs draining */
	_Atomic uint32_t rings_used;
	_Atomic uint32_t threads_lost; /* that found no free ring */
	/* The last number given out, of each. The first is 1. */
	_Atomic uint32_t processes, sites;
	_Alignas(CACHE_LINE_BYTES) _Atomic uint64_t commands;

	struct trace_ring rings[TRACE_RINGS];
	/* Only the pages that are written take memory. */
	_Alignas(4096) uint8_t data[TRACE_RINGS][TRACE_RING_BYTES];
};

/* Take @mutex if it is free or its holder has died. */
static inline bool trace_mutex_take(pthread_mutex_t *mutex)
{
	int error = pthread_mutex_trylock(mutex);

	return !error || (error == EOWNERDEAD && !pthread_mutex_consistent(mutex));
}

static inline bool trace_mutex_is_held(pthread_mutex_t *mutex)
{
	if (!trace_mutex_take(mutex))
		return true;
	pthread_mutex_unlock(mutex);
	return false;
}

/* The rank that an MPI launcher gave this process, or NULL. */
static inline const char *trace_mpi_rank(void)
{
	return getenv("OMPI_COMM_WORLD_RANK") ?:
		       getenv("PMIX_RANK")    ?:
		       getenv("PMI_RANK")     ?:
						getenv("SLURM_PROCID");
}

#endif
