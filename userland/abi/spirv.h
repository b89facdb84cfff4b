/* SPDX-License-Identifier: MIT */
/* Walking the instructions of a SPIR-V module, which the runtime and mica-cc both do. */
#ifndef MICA_ABI_SPIRV_H
#define MICA_ABI_SPIRV_H

#include <spirv/unified1/spirv.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Applications pass modules at any address. */
typedef uint32_t spirv_word __attribute__((aligned(1), may_alias));

enum spirv_header {
	SPIRV_HEADER_MAGIC,
	SPIRV_HEADER_VERSION,
	SPIRV_HEADER_GENERATOR,
	SPIRV_HEADER_BOUND,
	SPIRV_HEADER_SCHEMA,
	SPIRV_HEADER_WORDS,
};

static inline bool spirv_has_magic(const void *bytes, size_t size)
{
	return size >= sizeof(spirv_word) && *(const spirv_word *)bytes == SpvMagicNumber;
}

static inline SpvOp spirv_opcode(const spirv_word *instruction)
{
	return (SpvOp)(*instruction & SpvOpCodeMask);
}

/* In words, the first included. */
static inline uint32_t spirv_length(const spirv_word *instruction)
{
	return *instruction >> SpvWordCountShift;
}

/* The instruction that starts at word @index, or NULL unless all of it is inside the module. */
static inline const spirv_word *spirv_instruction_at(const void *bytes, size_t size, size_t index)
{
	const spirv_word *words = bytes;
	size_t count = size / sizeof(*words);

	if (index >= count || !spirv_length(words + index) ||
	    spirv_length(words + index) > count - index)
		return NULL;
	return words + index;
}

/* Word @index of an instruction, or 0, which is no id, past its end. */
static inline uint32_t spirv_operand(const spirv_word *instruction, uint32_t index)
{
	return index < spirv_length(instruction) ? instruction[index] : 0;
}

/* The string that starts at word @index, or "" if it does not end inside the instruction. */
static inline const char *spirv_string(const spirv_word *instruction, uint32_t index)
{
	for (uint32_t i = index; i < spirv_length(instruction); i++)
		if (!(instruction[i] >> 24))
			return (const char *)(instruction + index);
	return "";
}

/* Stops early at an instruction that is cut short. */
#define for_each_spirv_instruction(instruction, bytes, size)                              \
	for (const spirv_word *instruction =                                              \
		     spirv_instruction_at(bytes, size, SPIRV_HEADER_WORDS);               \
	     instruction;                                                                 \
	     instruction = spirv_instruction_at(bytes, size,                              \
						instruction + spirv_length(instruction) - \
							(const spirv_word *)(bytes)))

#endif
