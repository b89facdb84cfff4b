// SPDX-License-Identifier: MIT
/* From the addresses on a call's stack to a place in the source, by way of addr2line. */
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>

#include "base/guard.h"
#include "tools/trace/internal.h"

/* The most that one run of addr2line is given, to bound its command line. */
#define MOST_ADDRESSES 4096

struct frame {
	struct module *module;
	uint64_t offset;
	const char *function, *file; /* interned, or NULL */
	uint64_t line;
	bool is_resolved, is_in_wrapper;
};

struct module {
	const char *path; /* interned */
	GHashTable *frames; /* by offset */
	GPtrArray *wanted; /* those that addr2line is to be asked about next */
	bool has_symbols;
};

struct stack {
	uint64_t site;
	struct frame *frames[TRACE_MOST_FRAMES];
	unsigned int count;
};

static void free_module(gpointer pointer)
{
	struct module *module = pointer;

	g_hash_table_unref(module->frames);
	g_ptr_array_unref(module->wanted);
	g_free(module);
}

void symbolizer_init(struct symbolizer *symbolizer)
{
	symbolizer->modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_module);
	symbolizer->stacks = g_array_new(false, false, sizeof(struct stack));
}

/* In a stripped file, addr2line names the nearest exported function, which is seldom the one. */
static bool has_symbol_table(const char *path)
{
	SCOPED_FD fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf64_Shdr section = {};
	Elf64_Ehdr header;

	if (fd < 0 || pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return false;
	for (size_t i = 0; i < header.e_shnum && section.sh_type != SHT_SYMTAB; i++)
		if (pread(fd, &section, sizeof(section), header.e_shoff + i * sizeof(section)) <= 0)
			break;
	return section.sh_type == SHT_SYMTAB;
}

static struct frame *frame_at(struct symbolizer *symbolizer, const char *path, uint64_t offset)
{
	struct module *module =
		table_get(symbolizer->modules, g_intern_string(path), sizeof(*module));
	struct frame *frame;

	if (!module->path) {
		module->path = g_intern_string(path);
		module->has_symbols = has_symbol_table(path);
		module->frames = g_hash_table_new_full(NULL, NULL, NULL, g_free);
		module->wanted = g_ptr_array_new();
	}
	frame = table_get(module->frames, (gpointer)offset, sizeof(*frame));
	frame->module = module;
	frame->offset = offset;
	return frame;
}

void symbolizer_add(struct symbolizer *symbolizer, struct trace_fields fields)
{
	struct stack stack = { .site = trace_take_number(&fields) };
	uint64_t count = trace_take_number(&fields);

	while (stack.count < MIN(count, TRACE_MOST_FRAMES)) {
		const char *path = trace_take_text(&fields);

		stack.frames[stack.count++] =
			frame_at(symbolizer, path, trace_take_number(&fields));
	}
	if (stack.count && !fields.failed)
		g_array_append_val(symbolizer->stacks, stack);
}

/* The user cannot change the C++ bindings or a system header, and wants the line that used them. */
static bool is_wrapper(const char *function, const char *file)
{
	return g_str_has_prefix(file, "/usr/include/") || g_str_has_prefix(function, "cl::") ||
	       g_str_has_suffix(file, "/opencl.hpp") || g_str_has_suffix(file, "/cl2.hpp") ||
	       g_str_has_suffix(file, "/cl.hpp");
}

/* The lines after an address are pairs, function and FILE:LINE, from the innermost inlined one out. */
static void take_position(struct frame *frame, const char *function, char *position)
{
	char *remark = strstr(position, " (discriminator"), *colon;

	if (remark)
		*remark = '\0';
	colon = strrchr(position, ':');
	if (!colon || (frame->function && !frame->is_in_wrapper))
		return;
	*colon = '\0';
	frame->line = g_ascii_strtoull(colon + 1, NULL, 10);
	if (!strcmp(function, "??") || (!frame->line && !frame->module->has_symbols))
		function = "";
	frame->function = g_intern_string(function);
	frame->file = g_intern_string(frame->line ? position : "");
	frame->is_in_wrapper = is_wrapper(frame->function, frame->file);
}

/* Resolve the last of the wanted frames, and take them off that list. */
static void run_addr2line(struct module *module)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	/* With this variable, addr2line would fetch debug information over the network. */
	g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "DEBUGINFOD_URLS");
	g_auto(GStrv) command = NULL, lines = NULL;
	g_autofree char *output = NULL;
	struct frame *frame = NULL;

	g_strv_builder_add_many(builder, "addr2line", "--addresses", "--functions", "--inlines",
				"--demangle", "-e", module->path, NULL);
	for (size_t i = 0; i < MOST_ADDRESSES && module->wanted->len; i++) {
		struct frame *last =
			g_ptr_array_steal_index(module->wanted, module->wanted->len - 1);
		g_autofree char *address = g_strdup_printf("%#" PRIx64, last->offset);

		g_strv_builder_add(builder, address);
	}
	command = g_strv_builder_end(builder);
	if (!g_spawn_sync(NULL, command, environment,
			  G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output,
			  NULL, NULL, NULL))
		return;
	lines = g_strsplit(output, "\n", 0);
	for (char **line = lines; line[0] && line[1]; line++) {
		if (g_str_has_prefix(*line, "0x")) {
			frame = g_hash_table_lookup(module->frames,
						    (gpointer)g_ascii_strtoull(*line, NULL, 16));
		} else if (frame) {
			take_position(frame, line[0], line[1]);
			line++;
		}
	}
}

/* The innermost frame that is not known to be in a wrapper. It may yet have to be resolved. */
static struct frame *chosen_frame(const struct stack *stack)
{
	for (unsigned int i = 0; i < stack->count; i++)
		if (!stack->frames[i]->is_in_wrapper)
			return stack->frames[i];
	return stack->frames[0];
}

/* Outer frames are often in large libraries, so they are resolved only if they are needed. */
static bool resolve_next_frames(struct symbolizer *symbolizer)
{
	bool has_new = false;

	for_each_element(const struct stack *, stack, symbolizer->stacks) {
		struct frame *frame = chosen_frame(stack);

		if (!frame->is_resolved)
			g_ptr_array_add(frame->module->wanted, frame);
		has_new |= !frame->is_resolved;
		frame->is_resolved = true;
	}
	for_each_value(struct module *, module, symbolizer->modules)
		while (module->wanted->len && g_file_test(module->path, G_FILE_TEST_IS_REGULAR))
			run_addr2line(module);
	return has_new;
}

void symbolizer_finish(struct symbolizer *symbolizer, struct trace_writer *writer)
{
	struct trace_record record;

	while (resolve_next_frames(symbolizer))
		;
	for_each_element(const struct stack *, stack, symbolizer->stacks) {
		const struct frame *frame = chosen_frame(stack);

		trace_record_begin(&record, TRACE_RECORD_PLACE);
		trace_put_number(&record, stack->site);
		trace_put_text(&record, frame->module->path);
		trace_put_number(&record, frame->offset);
		trace_put_text(&record, frame->function);
		trace_put_text(&record, frame->file);
		trace_put_number(&record, frame->line);
		trace_writer_record(writer, &record);
	}
	g_hash_table_unref(symbolizer->modules);
	g_array_unref(symbolizer->stacks);
}
