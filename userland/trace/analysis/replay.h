/* SPDX-License-Identifier: MIT */
/* Where the readers hand in their calls. */
#ifndef MICA_TRACE_ANALYSIS_REPLAY_H
#define MICA_TRACE_ANALYSIS_REPLAY_H

#include "trace/analysis/report.h"

/* A process's calls come in the order in which they returned. This sets the sequence number. */
void replay_call(struct report *report, struct call *call);
/* After the last call of @process. Notes name the trace as @path. */
void replay_end(struct report *report, struct process *process, const char *path);

#endif
