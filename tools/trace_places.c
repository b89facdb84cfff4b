// SPDX-License-Identifier: MIT
#include "tools/trace_places.h"

#include <elf.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* On one command line. */
#define MOST_ADDRESSES 4096

struct frame {
	struct module *module;
	uint64_t offset;
	char *function, *file;
	uint64_t line;
	bool is_resolved, is_in_wrapper;
};

struct module {
	char *path;
	GHashTable *frames; /* by offset */
	bool has_symbols;
};

struct stack {
	uint64_t site;
	struct frame *frames[TRACE_MOST_FRAMES];
	unsigned int count;
};

struct trace_places {
	GHashTable *modules; /* by path */
	GArray *stacks;
};

static void free_frame(gpointer pointer)
{
	struct frame *frame = pointer;

	g_free(frame->function);
	g_free(frame->file);
	g_free(frame);
}

static void free_module(gpointer pointer)
{
	struct module *module = pointer;

	g_hash_table_unref(module->frames);
	g_free(module->path);
	g_free(module);
}

struct trace_places *trace_places_new(void)
{
	struct trace_places *places = g_new(struct trace_places, 1);

	places->modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_module);
	places->stacks = g_array_new(false, false, sizeof(struct stack));
	return places;
}

/* In a stripped file, addr2line names the nearest exported function, which is seldom the one. */
static bool has_symbol_table(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	Elf64_Shdr section = {};
	Elf64_Ehdr header;

	if (fd < 0)
		return false;
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header))
		header.e_shnum = 0;
	for (size_t i = 0; i < header.e_shnum && section.sh_type != SHT_SYMTAB; i++)
		if (pread(fd, &section, sizeof(section), header.e_shoff + i * sizeof(section)) <= 0)
			break;
	close(fd);
	return section.sh_type == SHT_SYMTAB;
}

static struct frame *frame_at(struct trace_places *places, const char *path, uint64_t offset)
{
	struct module *module = g_hash_table_lookup(places->modules, path);
	struct frame *frame;

	if (!module) {
		module = g_new(struct module, 1);
		module->path = g_strdup(path);
		module->has_symbols = has_symbol_table(path);
		module->frames = g_hash_table_new_full(NULL, NULL, NULL, free_frame);
		g_hash_table_insert(places->modules, module->path, module);
	}
	frame = g_hash_table_lookup(module->frames, (gpointer)offset);
	if (!frame) {
		frame = g_new0(struct frame, 1);
		frame->module = module;
		frame->offset = offset;
		g_hash_table_insert(module->frames, (gpointer)offset, frame);
	}
	return frame;
}

void trace_places_add(struct trace_places *places, struct trace_fields fields)
{
	struct stack stack = { .site = trace_take_number(&fields) };
	uint64_t count = trace_take_number(&fields);

	while (stack.count < MIN(count, TRACE_MOST_FRAMES)) {
		const char *path = trace_take_text(&fields);

		stack.frames[stack.count++] = frame_at(places, path, trace_take_number(&fields));
	}
	if (stack.count && !fields.failed)
		g_array_append_val(places->stacks, stack);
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
	g_free(frame->function);
	g_free(frame->file);
	frame->line = g_ascii_strtoull(colon + 1, NULL, 10);
	if (!strcmp(function, "??") || (!frame->line && !frame->module->has_symbols))
		function = "";
	frame->function = g_strdup(function);
	frame->file = g_strdup(frame->line ? position : "");
	frame->is_in_wrapper = is_wrapper(frame->function, frame->file);
}

static void run_addr2line(struct module *module, struct frame **frames, size_t count)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	/* It would fetch debug information over the network. */
	g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "DEBUGINFOD_URLS");
	g_auto(GStrv) command = NULL, lines = NULL;
	g_autofree char *output = NULL;
	struct frame *frame = NULL;

	g_strv_builder_add_many(builder, "addr2line", "--addresses", "--functions", "--inlines",
				"--demangle", "-e", module->path, NULL);
	for (size_t i = 0; i < count; i++) {
		char address[sizeof("0x") + 16];

		g_snprintf(address, sizeof(address), "%#" PRIx64, frames[i]->offset);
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

/* The frame of @stack that is the best so far, or that must be resolved to find a better one. */
static struct frame *chosen_frame(const struct stack *stack)
{
	for (unsigned int i = 0; i < stack->count; i++)
		if (!stack->frames[i]->is_in_wrapper)
			return stack->frames[i];
	return stack->frames[0];
}

/* Outer frames are often in large libraries, so they are resolved only if they are needed. */
static bool resolve_next_frames(struct trace_places *places)
{
	g_autoptr(GHashTable) wanted =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
	GHashTableIter iterator;
	struct module *module;
	GPtrArray *frames;
	struct stat status;

	for (size_t i = 0; i < places->stacks->len; i++) {
		struct frame *frame = chosen_frame(&g_array_index(places->stacks, struct stack, i));

		if (frame->is_resolved)
			continue;
		frame->is_resolved = true;
		frames = g_hash_table_lookup(wanted, frame->module);
		if (!frames)
			g_hash_table_insert(wanted, frame->module, frames = g_ptr_array_new());
		g_ptr_array_add(frames, frame);
	}
	g_hash_table_iter_init(&iterator, wanted);
	while (g_hash_table_iter_next(&iterator, (gpointer *)&module, (gpointer *)&frames)) {
		if (stat(module->path, &status) || !S_ISREG(status.st_mode))
			continue;
		for (size_t done = 0; done < frames->len; done += MOST_ADDRESSES)
			run_addr2line(module, (struct frame **)frames->pdata + done,
				      MIN(frames->len - done, MOST_ADDRESSES));
	}
	return g_hash_table_size(wanted);
}

void trace_places_finish(struct trace_places *places,
			 void (*write)(void *context, struct trace_record *record), void *context)
{
	g_autofree struct trace_record *record = g_new(struct trace_record, 1);

	while (resolve_next_frames(places))
		;
	for (size_t i = 0; i < places->stacks->len; i++) {
		const struct stack *stack = &g_array_index(places->stacks, struct stack, i);
		const struct frame *frame = chosen_frame(stack);

		trace_record_begin(record, TRACE_RECORD_PLACE);
		trace_put_number(record, stack->site);
		trace_put_text(record, frame->module->path);
		trace_put_number(record, frame->offset);
		trace_put_text(record, frame->function);
		trace_put_text(record, frame->file);
		trace_put_number(record, frame->line);
		write(context, record);
	}
	g_hash_table_unref(places->modules);
	g_array_unref(places->stacks);
	g_free(places);
}
