// SPDX-License-Identifier: MIT
/* Give the sections their places in the file and in memory, and write the file. */
#include <string.h>

#include "base/macros.h"
#include "compiler/target/cpu/elf/internal.h"

#define SEGMENTS 5

/* What the load address must be a multiple of. */
static uint64_t load_alignment(const struct linker *linker)
{
	uint64_t alignment = linker->machine->page_bytes;

	for (unsigned int i = 1; i <= SECTION_BSS; i++)
		alignment = MAX(alignment, elf_section(linker, i)->header.sh_addralign);
	return alignment;
}

void elf_lay_out(struct linker *linker)
{
	uint64_t offset = sizeof(Elf64_Ehdr) + SEGMENTS * sizeof(Elf64_Phdr);
	/* The data follows the code in the file, but is mapped to pages of its own. */
	uint64_t gap = load_alignment(linker);

	for (unsigned int i = 1; i < linker->sections->len; i++) {
		Elf64_Shdr *header = &elf_section(linker, i)->header;

		header->sh_offset = ROUND_UP(offset, header->sh_addralign);
		if (header->sh_flags & SHF_ALLOC)
			header->sh_addr = header->sh_offset + (i >= SECTION_DYNAMIC ? gap : 0);
		if (header->sh_type != SHT_NOBITS)
			offset = header->sh_offset + header->sh_size;
	}
}

/* From the start of section @first, or with 0 of the file, to the end of section @last. */
static Elf64_Phdr segment(const struct linker *linker, uint32_t type, uint32_t flags,
			  unsigned int first, unsigned int last)
{
	const Elf64_Shdr *start = &elf_section(linker, first)->header;
	const Elf64_Shdr *end = &elf_section(linker, last)->header;
	const Elf64_Shdr *stored = &elf_section(linker, MIN(last, SECTION_DATA))->header;

	return (Elf64_Phdr){
		.p_type = type,
		.p_flags = flags,
		.p_offset = start->sh_offset,
		.p_vaddr = start->sh_addr,
		.p_paddr = start->sh_addr,
		.p_filesz = stored->sh_offset + stored->sh_size - start->sh_offset,
		.p_memsz = end->sh_addr + end->sh_size - start->sh_addr,
		.p_align = type == PT_LOAD ? load_alignment(linker) : start->sh_addralign,
	};
}

GBytes *elf_write(struct linker *linker)
{
	unsigned int count = linker->sections->len;
	const Elf64_Shdr *last = &elf_section(linker, count - 1)->header;
	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = linker->machine->number,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(Elf64_Ehdr),
		.e_shoff = ROUND_UP(last->sh_offset + last->sh_size, 8),
		.e_ehsize = sizeof(Elf64_Ehdr),
		.e_phentsize = sizeof(Elf64_Phdr),
		.e_phnum = SEGMENTS,
		.e_shentsize = sizeof(Elf64_Shdr),
		.e_shnum = count,
		.e_shstrndx = SECTION_SHSTRTAB,
	};
	const Elf64_Phdr segments[SEGMENTS] = {
		segment(linker, PT_LOAD, PF_R | PF_X, 0, SECTION_EH_FRAME),
		segment(linker, PT_LOAD, PF_R | PF_W, SECTION_DYNAMIC, SECTION_BSS),
		segment(linker, PT_DYNAMIC, PF_R | PF_W, SECTION_DYNAMIC, SECTION_DYNAMIC),
		segment(linker, PT_GNU_EH_FRAME, PF_R, SECTION_EH_FRAME_HDR, SECTION_EH_FRAME_HDR),
		/* Without this one, the loader would make every stack executable. */
		{ .p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W },
	};
	size_t size = header.e_shoff + count * sizeof(Elf64_Shdr);
	char *file = g_malloc0(size);

	memcpy(file, &header, sizeof(header));
	memcpy(file + header.e_phoff, segments, sizeof(segments));
	for (unsigned int i = 0; i < count; i++) {
		const struct section *section = elf_section(linker, i);

		if (section->bytes->len)
			memcpy(file + section->header.sh_offset, section->bytes->data,
			       section->bytes->len);
		((Elf64_Shdr *)(file + header.e_shoff))[i] = section->header;
	}
	return g_bytes_new_take(file, size);
}
