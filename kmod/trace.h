/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Tracepoints. A client is the drm-client-id of fdinfo. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM mica

#if !defined(MICA_KMOD_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define MICA_KMOD_TRACE_H

#include <linux/tracepoint.h>

#include "kmod/mica.h"

/* clang-format off */
TRACE_EVENT(mica_submit,
	    TP_PROTO(struct mica_context *context, u64 sequence, u64 batch),
	    TP_ARGS(context, sequence, batch),
	    TP_STRUCT__entry(__field(u64, client)
			     __field(u64, sequence)
			     __field(u64, batch)
			     __field(u32, context)),
	    TP_fast_assign(__entry->client = context->file->client;
			   __entry->sequence = sequence;
			   __entry->batch = batch;
			   __entry->context = context->id;),
	    TP_printk("client=%llu context=%u sequence=%llu batch=%#llx", __entry->client,
		      __entry->context, __entry->sequence, __entry->batch));

TRACE_EVENT(mica_retire,
	    TP_PROTO(struct mica_context *context, u64 sequence, int error),
	    TP_ARGS(context, sequence, error),
	    TP_STRUCT__entry(__field(u64, client)
			     __field(u64, sequence)
			     __field(u32, context)
			     __field(int, error)),
	    TP_fast_assign(__entry->client = context->file->client;
			   __entry->sequence = sequence;
			   __entry->context = context->id;
			   __entry->error = error;),
	    TP_printk("client=%llu context=%u sequence=%llu error=%d", __entry->client,
		      __entry->context, __entry->sequence, __entry->error));

/* A context is switched out to wait for a semaphore. */
TRACE_EVENT(mica_semaphore,
	    TP_PROTO(struct mica_context *context, u64 address, u32 value),
	    TP_ARGS(context, address, value),
	    TP_STRUCT__entry(__field(u64, client)
			     __field(u64, address)
			     __field(u32, context)
			     __field(u32, value)),
	    TP_fast_assign(__entry->client = context->file->client;
			   __entry->address = address;
			   __entry->context = context->id;
			   __entry->value = value;),
	    TP_printk("client=%llu context=%u address=%#llx value=%u", __entry->client,
		      __entry->context, __entry->address, __entry->value));

/* A thread waits for memory fences. */
TRACE_EVENT(mica_wait_begin,
	    TP_PROTO(struct mica_file *file, u32 fences, u64 deadline),
	    TP_ARGS(file, fences, deadline),
	    TP_STRUCT__entry(__field(u64, client)
			     __field(u64, deadline)
			     __field(u32, fences)),
	    TP_fast_assign(__entry->client = file->client;
			   __entry->deadline = deadline;
			   __entry->fences = fences;),
	    TP_printk("client=%llu fences=%u deadline=%llu", __entry->client, __entry->fences,
		      __entry->deadline));

TRACE_EVENT(mica_wait_end,
	    TP_PROTO(struct mica_file *file, u32 first, int error),
	    TP_ARGS(file, first, error),
	    TP_STRUCT__entry(__field(u64, client)
			     __field(u32, first)
			     __field(int, error)),
	    TP_fast_assign(__entry->client = file->client;
			   __entry->first = first;
			   __entry->error = error;),
	    TP_printk("client=%llu first=%u error=%d", __entry->client, __entry->first,
		      __entry->error));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH kmod
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
