// SPDX-License-Identifier: MIT
/*
 * What is known of the code of a program's kernels. A kernel of which nothing is known may do
 * anything, so every wait for it stays.
 *
 * An .atp file and a trace of version 1 show only whether the source has words such as "printf".
 * If it has none and is OpenCL C 1.x, which has no shared memory, we assume that its kernels reach
 * only their arguments, and each finding says so.
 */
#include "abi/reach.h"
#include "trace/analysis/model.h"

/*
 * The entry that stands for all of a program's kernels. It serves one whose name the trace lacks, or
 * the driver has changed, as PoCL does if a builtin has the same.
 */
#define ANY_KERNEL ""

static uint64_t place_of(uint64_t argument, uint64_t word)
{
	return argument << 32 | word;
}

static void free_reach(gpointer reach)
{
	g_hash_table_unref(((struct reach *)reach)->addresses);
	g_free(reach);
}

/* Builds for several devices may differ, so a kernel may do what it does in any of them. */
static void add_kernel(struct program *program, const char *name, const struct kernel_code *code)
{
	struct reach *reach = table_get(program->kernels, name, sizeof(*reach));

	if (!reach->addresses)
		reach->addresses = g_hash_table_new(NULL, NULL);
	reach->flags |= code->flags;
	for (size_t i = 0; i + 1 < code->count; i += 2)
		g_hash_table_add(reach->addresses,
				 (gpointer)place_of(code->words[i], code->words[i + 1]));
}

/* Whether the options could bring in code, or a language with pointers to the host's memory. */
static bool options_hide_code(const struct call *call)
{
	const char *options = argument_of(call, 's')->text;

	for (const char *at = options; (at = strstr(at, "-cl-std=")); at++)
		if (g_ascii_strncasecmp(at, "-cl-std=CL1.", strlen("-cl-std=CL1.")))
			return true;
	return call->flags & TRACE_CALL_CUT || strstr(options, "-I") || text_hides_code(options);
}

void program_note_creation(struct program *program, const struct call *call)
{
	if (!call->thread->process->lacks_code) {
		if (call->kernels)
			program_note_build(program, call);
	} else if (has_parameter(call, 'S') || has_parameter(call, 'T')) {
		program->is_unknown = number_of(call, 'S') || number_of(call, 'T');
	} else {
		program->is_unknown = true;
	}
}

void program_note_build(struct program *program, const struct call *call)
{
	if (call->thread->process->lacks_code) {
		program->is_unknown |= options_hide_code(call);
		return;
	}
	program->is_unknown |= !call->kernels;
	if (!program->kernels)
		program->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_reach);
	if (!call->kernels)
		return;
	for_each_pointer(const struct kernel_code *, code, call->kernels) {
		add_kernel(program, code->name, code);
		add_kernel(program, ANY_KERNEL, code);
	}
}

const struct reach *reach_of(const struct model *model, const struct kernel *kernel)
{
	static const struct reach assumed;
	const struct program *program = kernel->program;

	if (program && program->is_unknown)
		return NULL;
	if (model->process->lacks_code)
		return &assumed;
	if (!program || !program->kernels)
		return NULL;
	return g_hash_table_lookup(program->kernels, kernel->name ?: ANY_KERNEL) ?:
		       g_hash_table_lookup(program->kernels, ANY_KERNEL);
}

bool reach_has_address(const struct reach *reach, uint64_t argument, uint64_t word)
{
	return reach->addresses &&
	       g_hash_table_contains(reach->addresses, (gpointer)place_of(argument, word));
}
