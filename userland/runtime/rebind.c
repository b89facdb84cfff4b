// SPDX-License-Identifier: MIT
#include "runtime/rebind.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

/* glibc has added the load address to the entries that are addresses. */
static uintptr_t dynamic_entry(const struct link_map *map, Elf64_Sxword tag)
{
	for (const Elf64_Dyn *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

void rebind_symbol(void *library, const char *symbol, void *address)
{
	const Elf64_Rela *relocations;
	const Elf64_Sym *symbols;
	struct link_map *map;
	const char *names;

	if (dlinfo(library, RTLD_DI_LINKMAP, &map))
		return;
	relocations = (const Elf64_Rela *)dynamic_entry(map, DT_RELA);
	symbols = (const Elf64_Sym *)dynamic_entry(map, DT_SYMTAB);
	names = (const char *)dynamic_entry(map, DT_STRTAB);
	if (!relocations || !symbols || !names)
		return;
	for (size_t i = dynamic_entry(map, DT_RELASZ) / sizeof(*relocations); i--;) {
		const Elf64_Rela *relocation = &relocations[i];
		uint32_t type = ELF64_R_TYPE(relocation->r_info);
		char *value = (char *)address + relocation->r_addend;

		if ((type == R_X86_64_GLOB_DAT || type == R_X86_64_64) &&
		    !strcmp(names + symbols[ELF64_R_SYM(relocation->r_info)].st_name, symbol))
			memcpy((char *)map->l_addr + relocation->r_offset, &value, sizeof(value));
	}
}
