// SPDX-License-Identifier: MIT
/*
 * limits: refuse a program that would take hours or all memory to build, and name the limit.
 *
 * Needs to run first.
 * Leaves out recursion, which check_calls refuses.
 */
#include <stdio.h>
#include <string.h>

#include "compiler/analysis/cfg.h"
#include "compiler/frontend/internal.h"

#define MOST_SOURCE_MIB 64
/* Clang's memory. The densest source, a table of digits, needs about half of this for each byte. */
#define FRONT_END_MIB 1024
#define FRONT_END_BYTES_PER_SOURCE_BYTE 128
#define MOST_CALL_DEPTH 256
/* LLVM's loop passes take time with the cube of the depth: about a second at this one. */
#define MOST_LOOP_DEPTH 128
/* Counted before optimising, which leaves about a quarter of them. */
#define MOST_INLINED_INSTRUCTIONS (1u << 25)
/* Code reaches variables by 32-bit offsets. */
#define MOST_VARIABLE_MIB 1024

/* Of a function with every call inlined. The count stops growing just past its limit. */
struct extent {
	unsigned int depth;
	unsigned int loop_depth;
	unsigned int instructions;
};

bool source_is_within_limits(size_t bytes)
{
	if (bytes <= (size_t)MOST_SOURCE_MIB << 20)
		return true;
	fprintf(stderr, "error: the source has %zu bytes, and the limit is %d MiB\n", bytes,
		MOST_SOURCE_MIB);
	return false;
}

size_t front_end_memory_limit(size_t source_bytes)
{
	return ((size_t)FRONT_END_MIB << 20) + FRONT_END_BYTES_PER_SOURCE_BYTE * source_bytes;
}

/* A recursive call adds only what has been counted so far, and is refused later. */
static struct extent measure(LLVMValueRef function, unsigned int callers, GHashTable *extents)
{
	struct extent *extent = g_hash_table_lookup(extents, function);
	g_autoptr(GHashTable) loop_depths = NULL;

	if (extent)
		return *extent;
	if (LLVMIsDeclaration(function) || callers > MOST_CALL_DEPTH)
		return (struct extent){ .depth = !LLVMIsDeclaration(function) };
	extent = g_new0(struct extent, 1);
	g_hash_table_insert(extents, function, extent);
	loop_depths = cfg_loop_depths(function);
	for_each_block(block, function) {
		unsigned int loops = lookup_number(loop_depths, block);

		for_each_instruction(instruction, block) {
			struct extent callee = { 0 };

			if (LLVMIsACallInst(instruction) &&
			    LLVMIsAFunction(LLVMGetCalledValue(instruction)))
				callee = measure(LLVMGetCalledValue(instruction), callers + 1,
						 extents);
			extent->depth = MAX(extent->depth, callee.depth);
			extent->loop_depth = MAX(extent->loop_depth, loops + callee.loop_depth);
			extent->instructions = MIN(extent->instructions + callee.instructions + 1,
						   MOST_INLINED_INSTRUCTIONS + 1);
		}
	}
	extent->depth++;
	return *extent;
}

static bool kernel_is_within_limits(LLVMValueRef kernel, GHashTable *extents)
{
	struct extent extent = measure(kernel, 0, extents);

	if (extent.depth > 1 + MOST_CALL_DEPTH)
		fprintf(stderr, "error: the calls of kernel '%s' nest deeper than the limit, %d\n",
			ir_name(kernel), MOST_CALL_DEPTH);
	else if (extent.loop_depth > MOST_LOOP_DEPTH)
		fprintf(stderr, "error: the loops of kernel '%s' nest deeper than the limit, %d\n",
			ir_name(kernel), MOST_LOOP_DEPTH);
	else if (extent.instructions > MOST_INLINED_INSTRUCTIONS)
		fprintf(stderr,
			"error: with its calls inlined, kernel '%s' has more instructions than the limit, %u\n",
			ir_name(kernel), MOST_INLINED_INSTRUCTIONS);
	else
		return true;
	return false;
}

static bool variables_are_within_limits(LLVMModuleRef module)
{
	uint64_t left = (uint64_t)MOST_VARIABLE_MIB << 20;

	for_each_global(variable, module) {
		uint64_t bytes;

		if (LLVMIsDeclaration(variable) || ir_space(variable) == SPACE_LOCAL)
			continue;
		bytes = ir_object_bytes(variable);
		if (bytes > left) {
			fprintf(stderr,
				"error: '%s' takes the program's variables and constants past the limit, %d MiB\n",
				ir_name(variable), MOST_VARIABLE_MIB);
			return false;
		}
		left -= bytes;
	}
	return true;
}

static void check_limits(struct program *program)
{
	g_autoptr(GHashTable) extents = g_hash_table_new_full(NULL, NULL, NULL, g_free);

	for_each_function(function, program->module)
		if (!program->failed &&
		    (!program->only_kernel || !strcmp(ir_name(function), program->only_kernel)) &&
		    LLVMGetFunctionCallConv(function) == LLVMSPIRKERNELCallConv)
			program->failed = !kernel_is_within_limits(function, extents);
	if (!program->failed)
		program->failed = !variables_are_within_limits(program->module);
}

PASS(limits, FORM_SOURCE, .on_program = check_limits);
