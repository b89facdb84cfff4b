// SPDX-License-Identifier: MIT
/* What every step of a link adds to: sections, symbols and relocations. */
#include <stdio.h>
#include <string.h>

#include "base/macros.h"
#include "compiler/target/cpu/elf/internal.h"

void elf_fail(struct linker *linker, const char *what, const char *name)
{
	if (!linker->failed)
		fprintf(stderr, "error: cannot link: %s '%s'\n", what, name);
	linker->failed = true;
}

uint64_t elf_append(struct linker *linker, unsigned int index, const void *bytes, uint64_t size,
		    uint64_t alignment)
{
	struct section *section = elf_section(linker, index);
	uint64_t end = section->header.sh_size, offset = ROUND_UP(end, alignment);

	if (section->header.sh_type != SHT_NOBITS && offset + size > INT32_MAX) {
		elf_fail(linker, "more than 2 GiB in", section->name);
		return 0;
	}
	section->header.sh_size = offset + size;
	section->header.sh_addralign = MAX(section->header.sh_addralign, alignment);
	if (section->header.sh_type == SHT_NOBITS || offset + size == end)
		return offset;
	g_byte_array_set_size(section->bytes, offset + size);
	memset(section->bytes->data + end, 0, offset + size - end);
	if (bytes)
		memcpy(section->bytes->data + offset, bytes, size);
	return offset;
}

struct symbol *elf_add_symbol(struct linker *linker, const char *name, Elf64_Sym entry)
{
	struct symbol *symbol = g_new(struct symbol, 1);

	*symbol = (struct symbol){ .name = name, .entry = entry };
	g_ptr_array_add(linker->symbols, symbol);
	return symbol;
}

void elf_add_relocation(struct linker *linker, unsigned int section, uint64_t base,
			const Elf64_Rela *entry, struct symbol *symbol)
{
	struct relocation relocation = { linker->machine->kinds, section, base + entry->r_offset,
					 symbol, entry->r_addend };

	while (relocation.kind->store && relocation.kind->type != ELF64_R_TYPE(entry->r_info))
		relocation.kind++;
	if (relocation.kind->store)
		g_array_append_val(linker->relocations, relocation);
	else
		elf_fail(linker, "an unknown kind of relocation for", symbol->name);
}
