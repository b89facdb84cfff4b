// SPDX-License-Identifier: MIT
/*
 * Validate, rewrite, translate, and then smooth out where the translator's IR differs from clang's.
 * The translator can abort even on a valid module, so it runs as a process of its own.
 */
#include "compiler/frontend/spirv/spirv.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/BitReader.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "abi/toolchain.h"
#include "compiler/frontend/spirv/rewrite.h"
#include "compiler/host/process.h"
#include "compiler/ir/ir.h"

/*
 * Complaints of spirv-val that are only warnings. Compilers in wide use break these rules in ways
 * that leave the meaning clear, or they use what is newer than the validator. The translator and
 * LLVM's verifier still refuse a module that makes no sense.
 */
static const char *const tolerated_complaints[] = {
	"requires one of these extensions",
	"No OpEntryPoint instruction was found",
	"Invalid capability operand",
	"Invalid linkage type operand",
	"does not match the type that results from indexing into the base",
	"must be the first instructions in the first block",
	"but is not listed as an interface",
	"printf: expected Format data type",
	"Invalid use of function type result id",
	NULL,
};

/* Run @argv on @module, and return its exit status and in @messages what it said. */
static int run_tool(const char *const *argv, GBytes *module, char **messages)
{
	struct memory_file input, errors;
	g_autoptr(GBytes) text = NULL;
	int log = dup(STDERR_FILENO), status;

	memory_file_create(&input, g_bytes_get_data(module, NULL), g_bytes_get_size(module));
	memory_file_create(&errors, NULL, 0);
	lseek(input.fd, 0, SEEK_SET);
	dup2(errors.fd, STDERR_FILENO);
	status = process_run(argv, input.fd);
	if (log >= 0) {
		dup2(log, STDERR_FILENO);
		close(log);
	}
	memory_file_close(&input);
	text = memory_file_finish(&errors);
	*messages =
		g_strchomp(g_strndup(g_bytes_get_data(text, NULL) ?: "", g_bytes_get_size(text)));
	return status;
}

static bool validate(const char *validator, const void *bytes, size_t size)
{
	g_autoptr(GBytes) module = spirv_essentials(bytes, size);
	g_autofree char *complaint = NULL;
	const char *cause;

	if (!module)
		return false;
	if (!run_tool((const char *[]){ validator, "-", NULL }, module, &complaint))
		return true;
	cause = complaint + (g_str_has_prefix(complaint, "error: ") ? strlen("error: ") : 0);
	for (const char *const *tolerated = tolerated_complaints; *tolerated; tolerated++) {
		if (strstr(cause, *tolerated)) {
			fprintf(stderr, "warning: the SPIR-V module breaks a rule: %s\n", cause);
			return true;
		}
	}
	fprintf(stderr, "error: the SPIR-V module is invalid: %s\n", cause);
	return false;
}

static LLVMModuleRef translate(const char *translator, GBytes *spirv)
{
	g_autofree char *messages = NULL;
	g_autoptr(GBytes) bitcode = NULL;
	struct memory_file output;
	LLVMMemoryBufferRef buffer;
	LLVMModuleRef module;
	int status;

	memory_file_create(&output, NULL, 0);
	status = run_tool((const char *[]){ translator, "-r", "--spirv-target-env=CL2.0",
					    "--spirv-gen-kernel-arg-name-md", "-o", output.path,
					    "/proc/self/fd/0", NULL },
			  spirv, &messages);
	bitcode = memory_file_finish(&output);
	if (status || !g_bytes_get_size(bitcode)) {
		/* A request for a bug report and a stack dump follow the cause, if there is one. */
		const char *cause =
			g_str_has_prefix(messages, "PLEASE") ? "the translator crashed" : messages;

		fprintf(stderr, "error: the SPIR-V module cannot be translated: %.*s\n",
			(int)strcspn(cause, "\n"), cause);
		return NULL;
	}
	buffer = LLVMCreateMemoryBufferWithMemoryRange(g_bytes_get_data(bitcode, NULL),
						       g_bytes_get_size(bitcode), "SPIR-V", false);
	if (LLVMParseBitcodeInContext2(ir_context, buffer, &module))
		fprintf(stderr, "error: the output of %s cannot be read\n", translator);
	LLVMDisposeMemoryBuffer(buffer);
	return module;
}

/*
 * SYCL's strings are in any address space, where OpenCL C's are constant. A call with such a format
 * keeps the name of the opcode.
 */
static void adapt_printf(LLVMModuleRef module, LLVMValueRef call)
{
	LLVMTypeRef string = ir_pointer(SPACE_CONSTANT);
	unsigned int count = LLVMGetNumArgOperands(call);
	g_autofree LLVMValueRef *arguments = g_new(LLVMValueRef, count);
	LLVMValueRef function =
		ir_declare(module, "printf", LLVMFunctionType(ir_int(32), &string, 1, true));
	SCOPED_BUILDER(b);

	LLVMPositionBuilderBefore(b, call);
	for (unsigned int i = 0; i < count; i++) {
		arguments[i] = LLVMGetOperand(call, i);
		if (ir_is(LLVMTypeOf(arguments[i]), LLVMPointerTypeKind) &&
		    (i == 0 || ir_space(arguments[i]) == SPACE_GENERIC))
			arguments[i] = IR(b, PointerCast, arguments[i], string);
	}
	ir_replace(call, ir_call(b, function, arguments, count));
}

/* LLVM gives an alloca a fixed place only in the entry block. */
static void hoist_variable(LLVMValueRef function, LLVMValueRef variable)
{
	LLVMBasicBlockRef entry = LLVMGetEntryBasicBlock(function);
	SCOPED_BUILDER(b);

	if (LLVMGetInstructionParent(variable) == entry ||
	    !LLVMIsAConstantInt(LLVMGetOperand(variable, 0)))
		return;
	LLVMInstructionRemoveFromParent(variable);
	LLVMPositionBuilderBefore(b, LLVMGetFirstInstruction(entry));
	LLVMInsertIntoBuilder(b, variable);
}

/* SPIR-V has no trap: producers drop the call, and only the OpUnreachable after it is left. */
static void trap_before(LLVMValueRef unreachable)
{
	SCOPED_BUILDER(b);

	LLVMPositionBuilderBefore(b, unreachable);
	ir_call(b, ir_intrinsic(b, "llvm.trap", NULL, 0), NULL, 0);
}

static void adapt_function(LLVMModuleRef module, LLVMValueRef function, bool contracts)
{
	for_each_in_function(instruction, function) {
		LLVMOpcode opcode = ir_opcode(instruction);

		/* The translator copies a function's attributes to its calls. */
		if (opcode == LLVMCall)
			LLVMRemoveCallSiteEnumAttribute(instruction, LLVMAttributeFunctionIndex,
							ir_attribute_kind("optnone"));
		if (contracts && (opcode == LLVMFMul || opcode == LLVMFAdd || opcode == LLVMFSub))
			LLVMSetFastMathFlags(instruction, LLVMGetFastMathFlags(instruction) |
								  LLVMFastMathAllowContract);
		else if (opcode == LLVMAlloca)
			hoist_variable(function, instruction);
		else if (opcode == LLVMUnreachable)
			trap_before(instruction);
		else if ((strstr(ir_callee(instruction), "__spirv_ocl_printf") ||
			  ir_calls(instruction, "printf")) &&
			 LLVMGetNumArgOperands(instruction))
			adapt_printf(module, instruction);
	}
}

static bool is_sound(LLVMModuleRef module)
{
	char *message;
	bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &message);

	if (broken)
		fprintf(stderr, "error: the SPIR-V module is invalid: %s", message);
	LLVMDisposeMessage(message);
	return !broken;
}

/* Names are optional in SPIR-V, but later stages count on them. LLVM makes each one unique. */
static void give_name(LLVMValueRef value)
{
	if (!*ir_name(value))
		ir_set_name(value, "unnamed");
}

static bool adapt(LLVMModuleRef module)
{
	/* The translator leaves this behind unless an entry point has ContractionOff. */
	static const char contraction[] = "opencl.enable.FP_CONTRACT";
	bool contracts = LLVMGetNamedMetadata(module, contraction, strlen(contraction));

	if (!g_str_has_prefix(LLVMGetTarget(module), "spir64")) {
		fprintf(stderr, "error: the SPIR-V module's addressing model is not Physical64\n");
		return false;
	}
	for_each_global(variable, module)
		give_name(variable);
	for_each_function(function, module)
		give_name(function);
	spirv_define_deferred(module);
	spirv_define_builtins(module);
	for_each_function(function, module)
		adapt_function(module, function, contracts);
	for_each_function(function, module)
		if (LLVMIsDeclaration(function) && !LLVMGetFirstUse(function))
			LLVMDeleteFunction(function);
	return is_sound(module);
}

static bool parse_constant(GHashTable *values, const char *text)
{
	uint8_t value[sizeof(uint64_t)];
	size_t size = 0;
	char *at;
	unsigned long id = strtoul(text, &at, 10);

	if (at == text || *at != '=' || id > UINT32_MAX)
		return false;
	for (at++; size < sizeof(value) && g_ascii_isxdigit(at[0]) && g_ascii_isxdigit(at[1]);
	     at += 2)
		value[size++] = g_ascii_xdigit_value(at[0]) << 4 | g_ascii_xdigit_value(at[1]);
	g_hash_table_insert(values, GUINT_TO_POINTER(id), g_bytes_new(value, size));
	return size && !*at;
}

LLVMModuleRef spirv_read(const void *bytes, size_t size, char **spec_constants, bool with_lines)
{
	g_autoptr(GHashTable) values =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);
	char validator[PATH_MAX], translator[PATH_MAX];
	g_autoptr(GBytes) lined = NULL;
	g_autoptr(GBytes) rewritten = NULL;
	LLVMModuleRef module;

	if (!mica_find_tool(MICA_SPIRV_VALIDATOR, validator) || !mica_find_translator(translator)) {
		fprintf(stderr, "error: building SPIR-V needs %s, which is not installed\n",
			*validator ? "llvm-spirv" : "spirv-val (spirv-tools)");
		return NULL;
	}
	for (char **text = spec_constants; text && *text; text++) {
		if (!parse_constant(values, *text)) {
			fprintf(stderr, "error: '%s' is not ID=HEXBYTES, with 1 to 8 bytes\n",
				*text);
			return NULL;
		}
	}
	if (!validate(validator, bytes, size))
		return NULL;
	lined = with_lines ? spirv_keep_lines(bytes, size) : NULL;
	if (lined)
		bytes = g_bytes_get_data(lined, &size);
	rewritten = spirv_rewrite(bytes, size, values);
	module = rewritten ? translate(translator, rewritten) : NULL;
	if (module && lined)
		spirv_restore_lines(module);
	if (module && !adapt(module)) {
		LLVMDisposeModule(module);
		return NULL;
	}
	return module;
}
