/* SPDX-License-Identifier: MIT */
/* What the readers of both formats are built from. */
#ifndef MICA_TRACE_ANALYSIS_READER_H
#define MICA_TRACE_ANALYSIS_READER_H

#include "trace/analysis/input.h"

/* streams.c. A reader's own structure for a stream starts with this. */
struct stream {
	uint64_t time; /* of the next call */
	unsigned int order; /* among equal times */
};

/* @heap holds the streams that have a call ready. */
void streams_push(GPtrArray *heap, struct stream *stream);
/* The stream with the earliest call, or NULL. */
void *streams_pop(GPtrArray *heap);

/* replay.c */
/* A process's calls come in the order in which they returned. This sets the sequence number. */
void replay_call(struct report *report, struct call *call);
/* After the last call of @process. Notes name the trace as @path. */
void replay_end(struct report *report, struct process *process, const char *path);

/* atp_line.c. Each function may change its line. */
struct atp_call {
	struct call call;
	struct device_times times; /* on the file's clock; @end is 0 if there are none */
	GArray *items;
	GString *written;
};

/* "RESULT = NAME ( ARGUMENT;ARGUMENT... )". This and the next return why they failed, or NULL. */
const char *atp_parse_call(struct report *report, char *line, struct atp_call *parsed);
/* "TYPE NAME START END", and for a command its times, queue and kernel. */
const char *atp_parse_times(char *line, struct atp_call *parsed);
/* "NAME FUNCTION LINE FILE", "NAME ADDRESS" or "NAME". NULL if it tells nothing. */
const struct site *atp_parse_site(struct report *report, char *line, const char *name);

#endif
