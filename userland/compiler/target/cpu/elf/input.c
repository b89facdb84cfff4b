// SPDX-License-Identifier: MIT
/* Add an object's sections, symbols and relocations to a link. LLVM wrote it, so it is trusted. */
#include <string.h>

#include "compiler/target/cpu/elf/internal.h"

/* Where a section of the object went. Section 0 if it was dropped. */
struct placement {
	unsigned int section;
	uint64_t offset;
};

struct object {
	const char *bytes;
	const Elf64_Shdr *headers;
	struct placement *placements;
	/* By their index in the object. */
	GPtrArray *symbols;
};

static unsigned int debug_section(struct linker *linker, const char *name)
{
	struct section section = { name, { .sh_type = SHT_PROGBITS, .sh_addralign = 1 }, NULL };

	for (unsigned int i = FIXED_SECTIONS; i < linker->sections->len; i++)
		if (!strcmp(elf_section(linker, i)->name, name))
			return i;
	section.bytes = g_byte_array_new();
	g_array_append_val(linker->sections, section);
	return linker->sections->len - 1;
}

static unsigned int choose_section(struct linker *linker, const Elf64_Shdr *header,
				   const char *name)
{
	if (!(header->sh_flags & SHF_ALLOC))
		return g_str_has_prefix(name, ".debug_") ? debug_section(linker, name) : 0;
	if (!strcmp(name, ".eh_frame"))
		return SECTION_EH_FRAME;
	if ((header->sh_type != SHT_PROGBITS && header->sh_type != SHT_NOBITS) ||
	    header->sh_flags & SHF_TLS)
		elf_fail(linker, "a kernel cannot have the section", name);
	if (header->sh_type == SHT_NOBITS)
		return SECTION_BSS;
	if (header->sh_flags & SHF_WRITE)
		return SECTION_DATA;
	return header->sh_flags & SHF_EXECINSTR ? SECTION_TEXT : SECTION_RODATA;
}

static struct placement place_section(struct linker *linker, const struct object *object,
				      const Elf64_Shdr *header, const char *name)
{
	unsigned int section = choose_section(linker, header, name);
	/* Padding between unwind records would be read as their end. */
	uint64_t alignment = section == SECTION_EH_FRAME ? 4 : MAX(header->sh_addralign, 1);

	if (!section)
		return (struct placement){ 0 };
	return (struct placement){ section,
				   elf_append(linker, section, object->bytes + header->sh_offset,
					      header->sh_size, alignment) };
}

static struct symbol *add_global(struct linker *linker, const char *name, Elf64_Sym entry)
{
	struct symbol *symbol = g_hash_table_lookup(linker->globals, name);

	if (!symbol) {
		symbol = elf_add_symbol(linker, name, entry);
		g_hash_table_insert(linker->globals, (void *)name, symbol);
	} else if (entry.st_shndx != SHN_UNDEF) {
		if (symbol->entry.st_shndx != SHN_UNDEF)
			elf_fail(linker, "two definitions of", name);
		symbol->entry = entry;
	}
	return symbol;
}

static void read_symbols(struct linker *linker, struct object *object, const Elf64_Shdr *table)
{
	const Elf64_Sym *entries = (const Elf64_Sym *)(object->bytes + table->sh_offset);
	const char *names = object->bytes + object->headers[table->sh_link].sh_offset;

	for (size_t i = 0; i < table->sh_size / sizeof(*entries); i++) {
		Elf64_Sym entry = entries[i];
		const char *name = names + entry.st_name;
		struct placement placement = { 0 };

		if (entry.st_shndx < SHN_LORESERVE)
			placement = object->placements[entry.st_shndx];
		else if (ELF64_ST_TYPE(entry.st_info) != STT_FILE)
			elf_fail(linker, "no ordinary section holds", name);
		entry.st_shndx = placement.section;
		entry.st_value += placement.offset;
		if (ELF64_ST_BIND(entry.st_info) == STB_LOCAL)
			g_ptr_array_add(object->symbols, elf_add_symbol(linker, name, entry));
		else
			g_ptr_array_add(object->symbols, add_global(linker, name, entry));
	}
}

static void read_relocations(struct linker *linker, const struct object *object,
			     const Elf64_Shdr *table)
{
	const Elf64_Rela *entries = (const Elf64_Rela *)(object->bytes + table->sh_offset);
	struct placement placement = object->placements[table->sh_info];

	for (size_t i = 0; placement.section && i < table->sh_size / sizeof(*entries); i++)
		elf_add_relocation(linker, placement.section, placement.offset, &entries[i],
				   object->symbols->pdata[ELF64_R_SYM(entries[i].r_info)]);
}

void elf_read_object(struct linker *linker, const char *bytes)
{
	const Elf64_Ehdr *file = (const Elf64_Ehdr *)bytes;
	const Elf64_Shdr *headers = (const Elf64_Shdr *)(bytes + file->e_shoff);
	g_autofree struct placement *placements = g_new0(struct placement, file->e_shnum);
	g_autoptr(GPtrArray) symbols = g_ptr_array_new();
	struct object object = { bytes, headers, placements, symbols };

	/* ELF counts 65280 sections or more in another way. */
	if (!file->e_shnum)
		elf_fail(linker, "too many sections in", "the program");
	for (unsigned int i = 1; i < file->e_shnum; i++)
		placements[i] = place_section(linker, &object, &headers[i],
					      bytes + headers[file->e_shstrndx].sh_offset +
						      headers[i].sh_name);
	for (unsigned int i = 1; i < file->e_shnum; i++)
		if (headers[i].sh_type == SHT_SYMTAB)
			read_symbols(linker, &object, &headers[i]);
	for (unsigned int i = 1; i < file->e_shnum; i++)
		if (headers[i].sh_type == SHT_RELA)
			read_relocations(linker, &object, &headers[i]);
}
