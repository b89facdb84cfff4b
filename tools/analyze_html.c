// SPDX-License-Identifier: MIT
/*
 * The report as one page: analyze_page.html, with its style, its script and the data as JSON.
 * A page of any trace stays small enough to open, because neighbouring spans merge into blocks
 * as their number grows.
 */
#include <inttypes.h>

#include "tools/analyze_output.h"
#include "tools/quote.h"

#define MOST_BLOCKS 200000
#define MOST_EDGES 100000
#define MOST_MARKS 100000
/* The arguments of this many calls are kept, each up to this length. */
#define MOST_DETAILS 30000
#define LONGEST_DETAIL 300
#define FINEST_GRAIN_NS 1000

#define EMBED(symbol, file)                                                                       \
	__asm__(".pushsection .rodata\n" #symbol ": .incbin \"" file "\"\n.byte 0\n.popsection"); \
	extern const char symbol[] __attribute__((visibility("hidden")))

EMBED(page_html, "tools/analyze_page.html");
EMBED(page_css, "tools/analyze_page.css");
EMBED(page_js, "tools/analyze_page.js");

/* A span, or several. The name, kind and so on are those of the longest. */
struct block {
	uint64_t start, end, busy_ns, longest_ns;
	uint64_t count, sequence;
	uint32_t name, site, detail; /* indices of texts */
	uint8_t kind;
	bool is_poll;
};

struct page {
	struct observer observer;
	FILE *file;
	struct window window;
	GPtrArray *lanes; /* of arrays of blocks, by the lane's index */
	size_t blocks;
	uint64_t grain_ns; /* neighbours that fit within this are one block */
	GArray *edges;
	uint64_t edges_seen, edge_stride;
	GPtrArray *texts;
	GHashTable *text_indices; /* by the address of a name or site */
	size_t details;
};

static uint32_t add_text(struct page *page, const void *key, char *text)
{
	g_ptr_array_add(page->texts, text);
	if (key)
		g_hash_table_insert(page->text_indices, (gpointer)key,
				    GUINT_TO_POINTER(page->texts->len - 1));
	return page->texts->len - 1;
}

static uint32_t known_text(const struct page *page, const void *key)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(page->text_indices, key));
}

static uint32_t add_detail(struct page *page, const struct call *call)
{
	GString *text = g_string_new("(");
	char buffer[16];

	describe_arguments(call, text);
	if (text->len > LONGEST_DETAIL)
		g_string_append(g_string_truncate(text, LONGEST_DETAIL), "...");
	g_string_append_printf(text, ") = %s",
			       result_name(is_level_zero(call), call->result, buffer));
	page->details++;
	return add_text(page, NULL, g_string_free(text, false));
}

static bool absorb(struct block *block, const struct block *next, uint64_t grain_ns)
{
	struct block sum = next->longest_ns > block->longest_ns ? *next : *block;
	bool is_one_loop = block->is_poll && next->is_poll && block->name == next->name &&
			   block->sequence + block->count == next->sequence;

	sum.start = MIN(block->start, next->start);
	sum.end = MAX(block->end, next->end);
	if (!is_one_loop && sum.end - sum.start >= grain_ns)
		return false;
	sum.busy_ns = is_one_loop ? sum.end - sum.start : block->busy_ns + next->busy_ns;
	sum.count = block->count + next->count;
	sum.sequence = block->sequence;
	sum.is_poll = is_one_loop;
	*block = sum;
	return true;
}

static void coarsen(struct page *page)
{
	page->grain_ns = MAX(2 * page->grain_ns, FINEST_GRAIN_NS);
	page->blocks = 0;
	for (size_t i = 0; i < page->lanes->len; i++) {
		GArray *lane = g_ptr_array_index(page->lanes, i);
		struct block *blocks = (struct block *)lane->data;
		size_t kept = 0;

		for (size_t j = 0; j < lane->len; j++)
			if (!kept || !absorb(&blocks[kept - 1], &blocks[j], page->grain_ns))
				blocks[kept++] = blocks[j];
		g_array_set_size(lane, kept);
		page->blocks += kept;
	}
}

static void add_span(struct observer *observer, const struct span *span)
{
	struct page *page = (struct page *)observer;
	const struct call *call = span->call;
	struct block block = { .start = span->start,
			       .end = span->end,
			       .busy_ns = span->end - span->start,
			       .longest_ns = span->end - span->start,
			       .count = 1,
			       .sequence = call->sequence,
			       .kind = span->kind,
			       .is_poll = span->kind == SPAN_WAIT &&
					  call->type->function.role == ROLE_POLL };
	GArray *lane;

	if (!window_has(&page->window, span->start, span->end))
		return;
	while (page->lanes->len <= span->lane->index)
		g_ptr_array_add(page->lanes, g_array_new(false, false, sizeof(block)));
	lane = g_ptr_array_index(page->lanes, span->lane->index);
	block.name =
		known_text(page, span->name) ?: add_text(page, span->name, g_strdup(span->name));
	if (call->site)
		block.site = known_text(page, call->site) ?:
				     add_text(page, call->site, describe_site(call->site));
	if (lane->len &&
	    absorb(&g_array_index(lane, struct block, lane->len - 1), &block, page->grain_ns))
		return;
	if (!span->lane->is_queue && page->details < MOST_DETAILS)
		block.detail = add_detail(page, call);
	g_array_append_val(lane, block);

	/* Each lane keeps a block, however coarse the grain. */
	if (++page->blocks > MOST_BLOCKS + page->lanes->len)
		while (page->blocks > MOST_BLOCKS * 3 / 4 + page->lanes->len)
			coarsen(page);
}

static void add_edge(struct observer *observer, const struct edge *edge)
{
	struct page *page = (struct page *)observer;
	struct edge *edges;

	/* Once commands merge, the lines from their calls would only hide the dependencies. */
	if (!window_has(&page->window, edge->from_ns, edge->to_ns) ||
	    (page->grain_ns && edge->kind == EDGE_SUBMISSION) ||
	    page->edges_seen++ % page->edge_stride)
		return;
	g_array_append_vals(page->edges, edge, 1);
	if (page->edges->len < MOST_EDGES)
		return;
	edges = (struct edge *)page->edges->data;
	/* Kinds of edge alternate, so neither of each pair is favoured, and the stride is odd. */
	for (size_t i = 0; i < MOST_EDGES / 2; i++)
		edges[i] = edges[2 * i + i % 2];
	g_array_set_size(page->edges, MOST_EDGES / 2);
	page->edge_stride = 2 * page->edge_stride + 1;
}

struct observer *html_begin(FILE *file, struct window window)
{
	struct page *page = g_new0(struct page, 1);

	page->observer = (struct observer){ .span = add_span, .edge = add_edge };
	page->file = file;
	page->window = window;
	page->lanes = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
	page->edges = g_array_new(false, false, sizeof(struct edge));
	page->edge_stride = 1;
	page->texts = g_ptr_array_new_with_free_func(g_free);
	page->text_indices = g_hash_table_new(NULL, NULL);
	add_text(page, NULL, g_strdup(""));
	return &page->observer;
}

/* A block is nine numbers, and its start counts from that of the one before. */
static void print_lane(const struct page *page, const struct lane *lane)
{
	const GArray *blocks =
		lane->index < page->lanes->len ? page->lanes->pdata[lane->index] : NULL;
	g_autofree char *process = describe_process(lane->process);
	FILE *file = page->file;
	uint64_t last = 0;

	fputs("{\"name\":", file);
	print_json_text(file, lane->name);
	fputs(",\"process\":", file);
	print_json_text(file, process);
	fprintf(file, ",\"group\":%u,\"queue\":%d,\"blocks\":[", lane->process->index,
		lane->is_queue);
	for (size_t i = 0; blocks && i < blocks->len; i++) {
		const struct block *block = &g_array_index(blocks, struct block, i);

		fprintf(file,
			"%s%" PRId64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%u,%u,%u,%u",
			i ? "," : "", (int64_t)(block->start - last), block->end - block->start,
			block->count > 1 ? block->busy_ns : 0, block->count, block->sequence,
			block->kind, block->name, block->site,
			block->count > 1 ? 0 : block->detail);
		last = block->start;
	}
	fputs("]}", file);
}

/* Of each finding in the report's order: the wait on its thread, and the gap on its queue. */
static void print_marks(const struct page *page, const GPtrArray *findings)
{
	for (size_t i = 0; i < findings->len; i++) {
		const GArray *samples = ((struct group *)findings->pdata[i])->tally.samples;
		size_t most = MAX(MOST_MARKS / findings->len, 1), seen = 0, shown = 0;
		const char *separator = "";

		for (size_t j = 0; samples && j < samples->len; j++) {
			const struct occurrence *one =
				&g_array_index(samples, struct occurrence, j);

			shown += window_has(&page->window, one->start, one->end);
		}
		fputs(i ? ",\n[" : "\n[", page->file);
		for (size_t j = 0; samples && j < samples->len; j++) {
			const struct occurrence *one =
				&g_array_index(samples, struct occurrence, j);

			if (!window_has(&page->window, one->start, one->end) ||
			    seen++ % ((shown + most - 1) / most))
				continue;
			fprintf(page->file,
				"%s[%u,%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%d,%" PRIu64 ",%" PRIu64
				"]",
				separator, one->thread->lane->index, one->start, one->end,
				one->sequence, one->idle_lane ? (int)one->idle_lane->index : -1,
				one->idle_start, one->idle_ns);
			separator = ",";
		}
		putc(']', page->file);
	}
}

static void print_data(const struct page *page, const struct report *report, const char *title)
{
	FILE *file = page->file;

	fputs("{\"title\":", file);
	print_json_text(file, title);
	fprintf(file,
		",\"grain\":%" PRIu64 ",\"edgeStride\":%" PRIu64 ",\"from\":%" PRIu64
		",\"to\":%" PRIu64 ",\"report\":",
		page->grain_ns, page->edge_stride, page->window.from_ns,
		MIN(page->window.to_ns, report->end_ns));
	print_json_report(file, report);
	fputs(",\"texts\":[", file);
	for (size_t i = 0; i < page->texts->len; i++) {
		fputs(i ? ",\n" : "", file);
		print_json_text(file, g_ptr_array_index(page->texts, i));
	}
	fputs("],\"lanes\":[", file);
	for (size_t i = 0; i < report->lanes->len; i++) {
		fputs(i ? ",\n" : "", file);
		print_lane(page, g_ptr_array_index(report->lanes, i));
	}
	fputs("],\"edges\":[", file);
	for (size_t i = 0; i < page->edges->len; i++) {
		const struct edge *edge = &g_array_index(page->edges, struct edge, i);

		fprintf(file, "%s[%d,%u,%u,%" PRIu64 ",%" PRId64 "]", i ? "," : "", edge->kind,
			edge->from->index, edge->to->index, edge->from_ns,
			(int64_t)(edge->to_ns - edge->from_ns));
	}
	fputs("],\"marks\":[", file);
	print_marks(page, report->groups[GROUP_REDUNDANT]);
	fputs("]}", file);
}

/* Print the template up to the next @mark, and return what follows the mark. */
static const char *print_up_to(FILE *file, const char *template, const char *mark)
{
	const char *place = strstr(template, mark);

	fwrite(template, 1, place - template, file);
	return place + strlen(mark);
}

void html_end(struct observer *observer, const struct report *report, const char *title)
{
	struct page *page = (struct page *)observer;
	const char *rest = print_up_to(page->file, page_html, "@STYLE@");

	fputs(page_css, page->file);
	rest = print_up_to(page->file, rest, "@DATA@");
	print_data(page, report, title);
	rest = print_up_to(page->file, rest, "@SCRIPT@");
	fputs(page_js, page->file);
	fputs(rest, page->file);

	g_ptr_array_unref(page->lanes);
	g_array_unref(page->edges);
	g_ptr_array_unref(page->texts);
	g_hash_table_unref(page->text_indices);
	g_free(page);
}
