/* SPDX-License-Identifier: MIT */
/* The side of a trace session that moves the records of all threads to the file. */
#ifndef MICA_TOOLS_TRACE_COLLECTOR_H
#define MICA_TOOLS_TRACE_COLLECTOR_H

#include "tools/trace_places.h"
#include "tools/trace_writer.h"
#include "trace/session.h"

struct collector {
	struct trace_session *session;
	int session_fd;
	struct trace_writer writer;
	struct trace_places *places;
	pthread_t thread;
	_Atomic bool is_stopping;
};

/* Make the session and write the start of the trace to @fd. On failure, say why and return false. */
bool collector_open(struct collector *collector, int fd, bool call_sites, char **command);
/* Start to drain the rings, on a thread. On failure, say why and return false. */
bool collector_start(struct collector *collector);
/* Whether any thread that has made a call is still alive. */
bool collector_has_writers(struct collector *collector);
/* End the trace with the program's fate. Return 0, or the errno of a write that failed. */
int collector_close(struct collector *collector, int status, int signal);

#endif
