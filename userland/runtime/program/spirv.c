// SPDX-License-Identifier: MIT
#include "runtime/program/spirv.h"

#include <string.h>

#include "abi/spirv.h"

bool mica_spirv_is_module(const void *bytes, size_t size)
{
	return size >= SPIRV_HEADER_WORDS * sizeof(spirv_word) && spirv_has_magic(bytes, size);
}

static uint32_t scalar_type_size(const void *bytes, size_t size, uint32_t type)
{
	for_each_spirv_instruction(instruction, bytes, size) {
		SpvOp opcode = spirv_opcode(instruction);

		if ((opcode == SpvOpTypeInt || opcode == SpvOpTypeFloat) &&
		    spirv_operand(instruction, 1) == type) {
			uint32_t bits = spirv_operand(instruction, 2);

			return bits <= 64 ? (bits + 7) / 8 : 0;
		}
	}
	return 0;
}

uint32_t mica_spirv_constant_size(const void *bytes, size_t size, uint32_t id)
{
	uint32_t constant = 0;

	for_each_spirv_instruction(instruction, bytes, size) {
		switch (spirv_opcode(instruction)) {
		case SpvOpDecorate:
			if (spirv_length(instruction) == 4 &&
			    instruction[2] == SpvDecorationSpecId && instruction[3] == id)
				constant = instruction[1];
			break;
		case SpvOpSpecConstantTrue:
		case SpvOpSpecConstantFalse:
			if (constant && spirv_operand(instruction, 2) == constant)
				return 1;
			break;
		case SpvOpSpecConstant:
			if (constant && spirv_operand(instruction, 2) == constant)
				return scalar_type_size(bytes, size, instruction[1]);
			break;
		case SpvOpFunction:
			return 0;
		default:
			break;
		}
	}
	return 0;
}

static bool is_builtin_variable(const void *bytes, size_t size, uint32_t id)
{
	for_each_spirv_instruction(instruction, bytes, size) {
		if (spirv_opcode(instruction) == SpvOpFunction)
			break;
		if (spirv_opcode(instruction) == SpvOpDecorate &&
		    spirv_operand(instruction, 2) == SpvDecorationBuiltIn && instruction[1] == id)
			return true;
	}
	return false;
}

bool mica_spirv_has_imports(const void *bytes, size_t size)
{
	for_each_spirv_instruction(instruction, bytes, size) {
		if (spirv_opcode(instruction) == SpvOpFunction)
			break;
		if (spirv_opcode(instruction) != SpvOpDecorate ||
		    spirv_operand(instruction, 2) != SpvDecorationLinkageAttributes ||
		    instruction[spirv_length(instruction) - 1] != SpvLinkageTypeImport)
			continue;
		/* Builtin variables are imported too, from the implementation. */
		if (!strstr(spirv_string(instruction, 3), "__spirv_") &&
		    !is_builtin_variable(bytes, size, instruction[1]))
			return true;
	}
	return false;
}
