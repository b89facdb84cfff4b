// SPDX-License-Identifier: MIT
/* mica-cc: OpenCL C, SPIR-V and program binaries in; a program binary out. */
#include <errno.h>
#include <llvm-c/BitWriter.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "abi/probes.h"
#include "compiler/components.h"
#include "compiler/debug_info.h"
#include "compiler/indirect.h"
#include "compiler/input.h"
#include "compiler/link.h"
#include "compiler/output.h"
#include "compiler/pipeline.h"
#include "compiler/process.h"
#include "compiler/ptx/ptx.h"
#include "compiler/size_limits.h"

static struct {
	char *output;
	char *options;
	char *isa;
	char *source_folder;
	char **headers;
	char **spec_constants;
	char **inputs;
	gboolean object;
	gboolean library;
	gboolean preprocess;
	gboolean emit_llvm;
	gboolean scalar;
	gboolean report;
	int probes;
	int status_fd;
} command = { .status_fd = -1 };

/* Strings are taken as file names so that GLib leaves their bytes alone. */
static const GOptionEntry entries[] = {
	{ "output", 'o', 0, G_OPTION_ARG_FILENAME, &command.output, "Write the result here",
	  "FILE" },
	{ "options", 0, 0, G_OPTION_ARG_FILENAME, &command.options, "OpenCL build options",
	  "STRING" },
	{ "header", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &command.headers,
	  "Let #include find FILE as NAME", "NAME=FILE" },
	{ "spec-constant", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &command.spec_constants,
	  "Set a SPIR-V specialisation constant", "ID=HEXBYTES" },
	{ "object", 0, 0, G_OPTION_ARG_NONE, &command.object, "Make an object, to link later",
	  NULL },
	{ "library", 0, 0, G_OPTION_ARG_NONE, &command.library, "Make a library, to link later",
	  NULL },
	{ "preprocess", 0, 0, G_OPTION_ARG_NONE, &command.preprocess, "Only preprocess", NULL },
	{ "emit-llvm", 0, 0, G_OPTION_ARG_NONE, &command.emit_llvm, "Write the final LLVM IR",
	  NULL },
	{ "scalar", 0, 0, G_OPTION_ARG_NONE, &command.scalar, "Do not vectorise", NULL },
	{ "isa", 0, 0, G_OPTION_ARG_FILENAME, &command.isa, "Default: this machine's",
	  "sse2|sse4|avx2|avx512|ptx" },
	{ "report", 0, 0, G_OPTION_ARG_NONE, &command.report, "Say how each kernel was vectorised",
	  NULL },
	{ "probes", 0, 0, G_OPTION_ARG_INT, &command.probes, "Put in these probes of <mica/tool.h>",
	  "BITS" },
	{ "source-folder", 0, 0, G_OPTION_ARG_FILENAME, &command.source_folder,
	  "With -g, copy a source that has no file to here", "FOLDER" },
	{ "status-fd", 0, 0, G_OPTION_ARG_INT, &command.status_fd,
	  "Also write the exit status here, as one byte", "FD" },
	{ G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &command.inputs, NULL,
	  "INPUT..." },
	{ 0 },
};

static const char *command_line_fault(void)
{
	for (char **header = command.headers; header && *header; header++)
		if (!strchr(*header, '='))
			return "--header takes NAME=FILE";
	if (!command.inputs)
		return "no input file; see --help";
	if (command.isa && !target_isa_by_name(command.isa))
		return "--isa takes sse2, sse4, avx2, avx512 or ptx";
	if (command.object + command.library + command.preprocess + command.emit_llvm > 1)
		return "give only one of --object, --library, --preprocess and --emit-llvm";
	if (command.probes & ~(MICA_PROBE_ALL | MICA_PROBE_TABLE))
		return "--probes takes a sum of the values of enum mica_tool_probes";
	if (command.preprocess && command.inputs[1])
		return "--preprocess takes one input file";
	return NULL;
}

static bool parse_command_line(int argc, char **argv)
{
	g_autoptr(GOptionContext) context = g_option_context_new(NULL);
	g_autoptr(GError) error = NULL;
	const char *fault;

	g_option_context_set_summary(
		context,
		"Build OpenCL C, SPIR-V or mica program binaries. Without -o, only check them.");
	g_option_context_add_main_entries(context, entries, NULL);
	fault = g_option_context_parse(context, &argc, &argv, &error) ? command_line_fault() :
									error->message;
	if (fault)
		fprintf(stderr, "mica-cc: %s\n", fault);
	return !fault;
}

/* Without a handler LLVM would exit at the first error, with no status written. */
static void print_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *unused)
{
	char *text = LLVMGetDiagInfoDescription(diagnostic);

	(void)unused;
	if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
		fprintf(stderr, "error: %s\n", text);
	LLVMDisposeMessage(text);
}

static void print_report(const GPtrArray *kernels)
{
	for (unsigned int i = 0; i < kernels->len; i++) {
		const struct kernel *kernel = kernels->pdata[i];

		if (kernel->scalar_reason)
			printf("%s: not vectorised: %s\n", kernel->name, kernel->scalar_reason);
		else
			printf("%s: vectorised, %u lanes\n", kernel->name, kernel->info.lanes);
	}
}

static GBytes *build_executable(struct program *program, LLVMModuleRef module)
{
	struct target target;

	if (!module_is_within_limits(module))
		return NULL;
	indirect_lower_calls(module);
	components_narrow_accesses(module);
	output_export_globals(program, module);
	if (program->isa == MICA_ISA_PTX) {
		module = ptx_build(program, module);
	} else {
		target_init(&target, program->isa);
		program->has_probes = command.probes;
		program->kernels = pipeline_run(
			&target, module, command.scalar,
			command.probes ? probes_create(&target, module, command.probes) : NULL);
	}
	if (!program->kernels)
		return NULL;
	if (command.report)
		print_report(program->kernels);
	if (command.emit_llvm) {
		const char *text = LLVMPrintModuleToString(module);

		return g_bytes_new_static(text, strlen(text));
	}
	if (!program->code)
		program->code = link_shared_object(&target, module, program->kernels);
	return program->code ? output_pack(program) : NULL;
}

static GBytes *build_object(struct program *program, LLVMModuleRef module)
{
	output_export_globals(program, module);
	return output_pack(program);
}

static enum build_status build(const struct clang_job *job, GBytes **result)
{
	struct program program = {
		.kind = command.object	? MICA_BINARY_OBJECT :
			command.library ? MICA_BINARY_LIBRARY :
					  MICA_BINARY_EXECUTABLE,
		.isa = command.isa ? target_isa_by_name(command.isa) : mica_host_isa(),
	};
	enum build_status status;
	LLVMMemoryBufferRef bitcode;
	LLVMModuleRef module;

	ir_context = LLVMContextCreate();
	LLVMContextSetDiagnosticHandler(ir_context, print_diagnostic, NULL);
	status = input_link(command.inputs, job, command.spec_constants, &module);
	if (status != BUILD_OK)
		return status;
	if (job->options->debug)
		debug_info_request(module);
	bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
	program.ir = g_bytes_new_static(LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode));
	*result = program.kind == MICA_BINARY_EXECUTABLE ? build_executable(&program, module) :
							   build_object(&program, module);
	return *result ? BUILD_OK : BUILD_FAILED;
}

static enum build_status preprocess(const struct clang_job *job, GBytes **result)
{
	g_autoptr(GBytes) source = input_read_file(command.inputs[0]);

	if (!source)
		return BUILD_BAD_INPUT;
	*result = clang_compile(job, command.inputs[0], source);
	return *result ? BUILD_OK : BUILD_FAILED;
}

/* In place, because @path may name a descriptor. */
static bool write_file(const char *path, GBytes *contents)
{
	size_t size;
	const void *bytes = g_bytes_get_data(contents, &size);
	FILE *file = fopen(path, "wb");
	bool written = file && fwrite(bytes, 1, size, file) == size;

	if (file && fclose(file) == 0 && written)
		return true;
	fprintf(stderr, "error: cannot write %s: %s\n", path, strerror(errno));
	return false;
}

static enum build_status run(void)
{
	struct build_options options;
	struct clang_job job = { &options, command.headers, command.preprocess };
	g_autoptr(GBytes) result = NULL;
	enum build_status status;

	process_set_up(command.status_fd >= 0);
	if (!build_options_parse(&options, command.options ? command.options : ""))
		return BUILD_BAD_OPTIONS;
	options.probes = command.probes;
	options.source_folder = command.source_folder;
	command.scalar |= options.debug && options.unoptimised;
	status = command.preprocess ? preprocess(&job, &result) : build(&job, &result);
	if (status == BUILD_OK && command.output && !write_file(command.output, result))
		return BUILD_FAILED;
	return status;
}

int main(int argc, char **argv)
{
	unsigned char status = parse_command_line(argc, argv) ? run() : BUILD_BAD_OPTIONS;

	fflush(NULL);
	if (command.status_fd >= 0 && write(command.status_fd, &status, 1) != 1)
		fprintf(stderr, "mica-cc: cannot write the status: %s\n", strerror(errno));
	/* LLVM's destructors would only free memory, slowly. */
	_exit(status);
}
