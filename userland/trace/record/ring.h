/* SPDX-License-Identifier: MIT */
/* A traced process's side of the session. */
#ifndef MICA_TRACE_RECORD_RING_H
#define MICA_TRACE_RECORD_RING_H

#include "trace/format.h"
#include "trace/functions.h"
#include "trace/session.h"

#define SITE_CACHE_ENTRIES 512

/* What a thread keeps from its first call until it ends. */
struct recorder {
	struct trace_session *session;
	struct trace_ring *ring;
	unsigned int index; /* of the ring */
	uint32_t tail; /* as last seen */
	bool is_described[TRACE_FUNCTION_COUNT];
	struct {
		uint64_t hash;
		uint32_t site;
	} sites[SITE_CACHE_ENTRIES];
	/* Here because a program's threads may have small stacks. Call no driver while it is in use. */
	struct trace_record record;
};

/* The calling thread's, or NULL if the process is not being traced. */
struct recorder *recorder_get(void);
/* Move the recorder's record to its ring. This waits if the ring is full. */
void recorder_commit(struct recorder *recorder);

/* The first of @count new numbers for commands. */
uint64_t recorder_number_commands(struct recorder *recorder, uint64_t count);
/* @queued is an instant within the command's call on the device's clock, or 0 on the host's. */
void record_times(struct recorder *recorder, uint64_t command, uint64_t queued, uint64_t start,
		  uint64_t end);

#endif
