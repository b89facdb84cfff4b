// SPDX-License-Identifier: MIT
/* Merging streams of calls by time. */
#include "trace/analysis/reader.h"

static bool is_before(const struct stream *a, const struct stream *b)
{
	return a->time != b->time ? a->time < b->time : a->order < b->order;
}

void streams_push(GPtrArray *heap, struct stream *stream)
{
	size_t at = heap->len;

	g_ptr_array_add(heap, stream);
	for (; at && is_before(stream, heap->pdata[(at - 1) / 2]); at = (at - 1) / 2)
		heap->pdata[at] = heap->pdata[(at - 1) / 2];
	heap->pdata[at] = stream;
}

void *streams_pop(GPtrArray *heap)
{
	struct stream *first, *last;
	size_t at = 0;

	if (!heap->len)
		return NULL;
	first = heap->pdata[0];
	last = g_ptr_array_steal_index_fast(heap, heap->len - 1);
	for (size_t child = 1; child < heap->len; at = child, child = 2 * at + 1) {
		child += child + 1 < heap->len &&
			 is_before(heap->pdata[child + 1], heap->pdata[child]);
		if (!is_before(heap->pdata[child], last))
			break;
		heap->pdata[at] = heap->pdata[child];
	}
	if (heap->len)
		heap->pdata[at] = last;
	return first;
}
