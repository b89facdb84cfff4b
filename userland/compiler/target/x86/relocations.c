// SPDX-License-Identifier: MIT
/* What the linker must know of x86-64, for position-independent code of the small model. */
#include "compiler/target/x86/relocations.h"

#include <glib.h>
#include <string.h>

static bool store_64(void *field, uint64_t value, G_GNUC_UNUSED uint64_t place)
{
	memcpy(field, &value, sizeof(value));
	return true;
}

static bool store_32(void *field, uint64_t value, G_GNUC_UNUSED uint64_t place)
{
	memcpy(field, &(uint32_t){ value }, sizeof(uint32_t));
	return value <= UINT32_MAX;
}

static bool store_distance(void *field, uint64_t value, uint64_t place)
{
	int64_t distance = (int64_t)(value - place);

	store_32(field, distance, place);
	return distance >= INT32_MIN && distance <= INT32_MAX;
}

static const struct elf_relocation_kind kinds[] = {
	{ R_X86_64_PC32, ELF_DIRECT, store_distance },
	{ R_X86_64_PLT32, ELF_CALL, store_distance },
	{ R_X86_64_GOTPCREL, ELF_GOT, store_distance },
	{ R_X86_64_GOTPCRELX, ELF_GOT, store_distance },
	{ R_X86_64_REX_GOTPCRELX, ELF_GOT, store_distance },
	{ R_X86_64_64, ELF_POINTER, store_64 },
	/* Offsets between the sections of debug information. */
	{ R_X86_64_32, ELF_DIRECT, store_32 },
	{ 0 },
};

const struct elf_machine x86_elf = {
	.number = EM_X86_64,
	.page_bytes = 4096,
	.kinds = kinds,
	.pointer_type = R_X86_64_64,
	.relative_type = R_X86_64_RELATIVE,
	/* jmp *slot(%rip), and two bytes of no-op. */
	.stub = "\xff\x25\0\0\0\0\x66\x90",
	.stub_bytes = 8,
	.stub_relocations = (const Elf64_Rela[]){ { 2, R_X86_64_GOTPCREL, -4 }, { 0 } },
};
