// SPDX-License-Identifier: MIT
#include "compiler/frontend/spirv/grammar.h"

#include <spirv_tables.h>

#include "base/macros.h"

#define DESCRIBE(name, opcode, has_type, has_result) \
	[opcode] = { "Op" #name, has_type, has_result },

static const struct grammar newer_instructions[] = { NEWER_INSTRUCTIONS(DESCRIBE) };

const struct grammar *spirv_grammar(uint32_t opcode)
{
	if (opcode < ARRAY_SIZE(newer_instructions) && newer_instructions[opcode].name)
		return &newer_instructions[opcode];
	if (opcode < ARRAY_SIZE(core_instructions) && core_instructions[opcode].name)
		return &core_instructions[opcode];
	return NULL;
}

const struct opencl_grammar *spirv_opencl_grammar(uint32_t number)
{
	if (number < ARRAY_SIZE(opencl_instructions) && opencl_instructions[number].name)
		return &opencl_instructions[number];
	return NULL;
}
