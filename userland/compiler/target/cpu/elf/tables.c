// SPDX-License-Identifier: MIT
/* The sections that describe the rest: to the dynamic loader, to unwinders and to debuggers. */
#include <string.h>

#include "base/containers.h"
#include "compiler/target/cpu/elf/internal.h"

/* DWARF's encodings of pointers. */
#define EH_UDATA4 0x03
#define EH_SDATA4 0x0b
#define EH_PCREL 0x10
#define EH_DATAREL 0x30

static void clear(struct linker *linker, unsigned int index)
{
	elf_section(linker, index)->header.sh_size = 0;
	g_byte_array_set_size(elf_section(linker, index)->bytes, 0);
}

static uint32_t add_string(struct linker *linker, unsigned int table, const char *text)
{
	return elf_append(linker, table, text, strlen(text) + 1, 1);
}

static void start_symbols(struct linker *linker, unsigned int table)
{
	Elf64_Shdr *header = &elf_section(linker, table)->header;

	clear(linker, table);
	clear(linker, header->sh_link);
	add_string(linker, header->sh_link, "");
	elf_append(linker, table, NULL, sizeof(Elf64_Sym), 1);
	/* It counts the local symbols, which come first. */
	header->sh_info = 1;
}

static void add_symbol(struct linker *linker, unsigned int table, const struct symbol *symbol)
{
	Elf64_Shdr *header = &elf_section(linker, table)->header;
	Elf64_Sym entry = symbol->entry;

	entry.st_name = add_string(linker, header->sh_link, symbol->name);
	entry.st_value = elf_address(linker, symbol);
	if (!elf_is_exported(symbol)) {
		entry.st_info = ELF64_ST_INFO(STB_LOCAL, ELF64_ST_TYPE(entry.st_info));
		header->sh_info++;
	}
	elf_append(linker, table, &entry, sizeof(entry), 1);
}

static void list_symbols(struct linker *linker)
{
	start_symbols(linker, SECTION_DYNSYM);
	start_symbols(linker, SECTION_SYMTAB);
	for_each_pointer(struct symbol *, symbol, linker->symbols) {
		unsigned int type = ELF64_ST_TYPE(symbol->entry.st_info);

		if (!elf_is_exported(symbol) && (type == STT_FUNC || type == STT_OBJECT))
			add_symbol(linker, SECTION_SYMTAB, symbol);
	}
	for_each_pointer(struct symbol *, symbol, linker->dynamic_symbols) {
		add_symbol(linker, SECTION_DYNSYM, symbol);
		add_symbol(linker, SECTION_SYMTAB, symbol);
	}
}

/* The System V ABI defines it. */
static uint32_t hash_of(const char *name)
{
	uint32_t hash = 0;

	for (; *name; name++) {
		hash = (hash << 4) + (unsigned char)*name;
		hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
	}
	return hash;
}

static void hash_symbols(struct linker *linker)
{
	uint32_t count = linker->dynamic_symbols->len + 1, bucket_count = count | 1;
	size_t length = 2 + (size_t)bucket_count + count;
	g_autofree uint32_t *words = g_new0(uint32_t, length);
	uint32_t *buckets = words + 2, *chains = buckets + bucket_count;

	words[0] = bucket_count;
	words[1] = count;
	for_each_pointer(struct symbol *, symbol, linker->dynamic_symbols) {
		uint32_t *bucket = &buckets[hash_of(symbol->name) % bucket_count];

		chains[symbol->dynamic_index] = *bucket;
		*bucket = symbol->dynamic_index;
	}
	clear(linker, SECTION_HASH);
	elf_append(linker, SECTION_HASH, words, length * sizeof(*words), 1);
}

static void add_tag(struct linker *linker, Elf64_Sxword tag, uint64_t value)
{
	elf_append(linker, SECTION_DYNAMIC, &(Elf64_Dyn){ tag, { value } }, sizeof(Elf64_Dyn), 1);
}

static void list_tags(struct linker *linker)
{
	const Elf64_Shdr *strings = &elf_section(linker, SECTION_DYNSTR)->header;
	const Elf64_Shdr *relocations = &elf_section(linker, SECTION_RELA)->header;

	clear(linker, SECTION_DYNAMIC);
	for_each_pointer(const char *, library, linker->libraries)
		add_tag(linker, DT_NEEDED, add_string(linker, SECTION_DYNSTR, library));
	add_tag(linker, DT_HASH, elf_section(linker, SECTION_HASH)->header.sh_addr);
	add_tag(linker, DT_SYMTAB, elf_section(linker, SECTION_DYNSYM)->header.sh_addr);
	add_tag(linker, DT_SYMENT, sizeof(Elf64_Sym));
	add_tag(linker, DT_STRTAB, strings->sh_addr);
	add_tag(linker, DT_STRSZ, strings->sh_size);
	if (relocations->sh_size) {
		add_tag(linker, DT_RELA, relocations->sh_addr);
		add_tag(linker, DT_RELASZ, relocations->sh_size);
		add_tag(linker, DT_RELAENT, sizeof(Elf64_Rela));
	}
	add_tag(linker, DT_NULL, 0);
}

/* Both are offsets from the start of .eh_frame_hdr. */
struct frame {
	int32_t code, record;
};

static int by_code(const void *a, const void *b)
{
	const struct frame *left = a, *right = b;

	return (left->code > right->code) - (left->code < right->code);
}

/* A record is a length, a word that is 0 unless it is a function's, and the distance to that. */
static void index_frames(struct linker *linker)
{
	const struct section *records = elf_section(linker, SECTION_EH_FRAME);
	const int32_t *words = (const int32_t *)records->bytes->data;
	int32_t start = (int32_t)(records->header.sh_addr -
				  elf_section(linker, SECTION_EH_FRAME_HDR)->header.sh_addr);
	g_autoptr(GArray) frames = g_array_new(false, false, sizeof(struct frame));
	struct {
		uint8_t version, records_encoding, count_encoding, table_encoding;
		int32_t records;
		uint32_t count;
	} header = { 1, EH_PCREL | EH_SDATA4, EH_UDATA4, EH_DATAREL | EH_SDATA4, start - 4, 0 };

	for (int32_t i = 0; words[i]; i += 1 + words[i] / 4) {
		struct frame frame = { start + 4 * (i + 2) + words[i + 2], start + 4 * i };

		if (words[i + 1])
			g_array_append_val(frames, frame);
	}
	g_array_sort(frames, by_code);
	header.count = frames->len;
	clear(linker, SECTION_EH_FRAME_HDR);
	elf_append(linker, SECTION_EH_FRAME_HDR, &header, sizeof(header), 4);
	elf_append(linker, SECTION_EH_FRAME_HDR, frames->data, frames->len * sizeof(struct frame),
		   4);
}

void elf_make_tables(struct linker *linker)
{
	list_symbols(linker);
	hash_symbols(linker);
	list_tags(linker);
	index_frames(linker);
	clear(linker, SECTION_SHSTRTAB);
	for (unsigned int i = 0; i < linker->sections->len; i++) {
		struct section *section = elf_section(linker, i);

		section->header.sh_name = add_string(linker, SECTION_SHSTRTAB, section->name);
	}
}
