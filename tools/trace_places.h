/* SPDX-License-Identifier: MIT */
/* From the addresses on a call's stack to a place in the source, by way of addr2line. */
#ifndef MICA_TOOLS_TRACE_PLACES_H
#define MICA_TOOLS_TRACE_PLACES_H

#include "trace/format.h"

struct trace_places;

struct trace_places *trace_places_new(void);
/* Note a TRACE_RECORD_FRAMES. */
void trace_places_add(struct trace_places *places, struct trace_fields fields);
/* Pass a TRACE_RECORD_PLACE for each site to @write, then free @places. */
void trace_places_finish(struct trace_places *places,
			 void (*write)(void *context, struct trace_record *record), void *context);

#endif
