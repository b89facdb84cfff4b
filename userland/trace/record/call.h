/* SPDX-License-Identifier: MIT */
/* Turning a call that has returned into a record, by its function's signature. */
#ifndef MICA_TRACE_RECORD_CALL_H
#define MICA_TRACE_RECORD_CALL_H

#include "trace/record/ring.h"

struct traced_call {
	enum trace_function_id id;
	int32_t result;
	uintptr_t returned; /* by a function that returns a pointer */
	uint64_t start, end;
	uint64_t command; /* see TRACE_RECORD_CALL in docs/trace-format.md */
	uintptr_t arguments[TRACE_MOST_PARAMETERS];
};

/* Nothing but texts is read through the pointers of a call that failed. */
void record_call(struct recorder *recorder, const struct traced_call *call);

#endif
