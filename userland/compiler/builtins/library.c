// SPDX-License-Identifier: MIT
/*
 * Reading bitcode costs time for each function in it, used or not. So the library is many small
 * modules, each with a list of its symbols, and a module is read only if it has one that is needed.
 */
#include "compiler/builtins/library.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/builtins/signature.h"
#include "compiler/ir.h"

/*
 * X(name, what it needs). Where two modules define a symbol the earlier wins, and a module needs only
 * later ones, so each is read once. Those for PTX are the exception, and may be read again.
 */
#define MODULES(X)                     \
	X(ptx_groups, NEEDS_PTX)       \
	X(items, 0)                    \
	X(image, 0)                    \
	X(geometric_float, 0)          \
	X(geometric_double, 0)         \
	X(half, 0)                     \
	X(ptx_native, NEEDS_PTX)       \
	X(transcendental_float, 0)     \
	X(transcendental_double, 0)    \
	X(exact_float, 0)              \
	X(exact_double, 0)             \
	X(ptx_special, NEEDS_PTX)      \
	X(ptx_maths_float, NEEDS_PTX)  \
	X(ptx_maths_double, NEEDS_PTX) \
	X(derived_float, NEEDS_FMA)    \
	X(derived_double, NEEDS_FMA)   \
	X(angles_float, NEEDS_FMA)     \
	X(angles_double, NEEDS_FMA)    \
	X(fused_float, NEEDS_FMA)      \
	X(fused_double, NEEDS_FMA)     \
	X(elementary_float, 0)         \
	X(elementary_double, 0)

/* The file's bytes lie between two symbols, and a NUL follows them. */
#define EMBED(symbol, file)                                                             \
	extern const char symbol[], symbol##_end[];                                     \
	__asm__(".pushsection .rodata\n.balign 4\n.globl " #symbol "\n.hidden " #symbol \
		"\n" #symbol ": .incbin \"" file "\"\n"                                 \
		".globl " #symbol "_end\n.hidden " #symbol "_end\n" #symbol             \
		"_end: .byte 0\n.popsection");

#define EMBED_MODULE(name, needs)                               \
	EMBED(name##_bitcode, BUILTINS_BITCODE "/" #name ".bc") \
	EMBED(name##_symbols, BUILTINS_BITCODE "/" #name ".symbols")
#define LIST_MODULE(name, needs) { name##_bitcode, name##_bitcode_end, name##_symbols, needs },

MODULES(EMBED_MODULE)
EMBED(builtins_prelude, "userland/compiler/builtins/library/prelude.h")

static const struct module {
	const char *bitcode, *bitcode_end;
	const char *symbols; /* each between two newlines */
	unsigned int needs;
} modules[] = { MODULES(LIST_MODULE) };

/* Return the number of modules if none defines @symbol. */
static size_t find_module(const struct library *library, const char *symbol)
{
	char line[MAX_BUILTIN_SYMBOL];
	size_t i = 0;

	if (snprintf(line, sizeof(line), "\n%s\n", symbol) >= (int)sizeof(line))
		return G_N_ELEMENTS(modules);
	while (i < G_N_ELEMENTS(modules) &&
	       (modules[i].needs & ~library->met || !strstr(modules[i].symbols, line)))
		i++;
	return i;
}

bool library_defines(const struct library *library, const char *symbol)
{
	return find_module(library, symbol) < G_N_ELEMENTS(modules);
}

static bool link_module(LLVMModuleRef module, const struct module *from)
{
	LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRange(
		from->bitcode, from->bitcode_end - from->bitcode, "builtins", false);
	LLVMModuleRef source;

	if (LLVMGetBitcodeModuleInContext2(ir_context, buffer, &source))
		return false;
	LLVMSetTarget(source, LLVMGetTarget(module));
	LLVMSetDataLayout(source, LLVMGetDataLayoutStr(module));
	/* With this linkage, the linker reads only the functions that are called. */
	for_each_function(f, source)
		if (!LLVMIsDeclaration(f) && LLVMGetLinkage(f) == LLVMExternalLinkage)
			LLVMSetLinkage(f, LLVMLinkOnceODRLinkage);
	return !LLVMLinkModules2(module, source);
}

enum library_progress library_link_next(const struct library *library, LLVMModuleRef module)
{
	size_t first = G_N_ELEMENTS(modules);

	for_each_function(f, module) {
		size_t index = LLVMIsDeclaration(f) ? find_module(library, ir_name(f)) : first;

		first = MIN(first, index);
	}
	if (first < G_N_ELEMENTS(modules)) {
		if (link_module(module, &modules[first]))
			return LIBRARY_LINKED;
		fputs("error: the builtin library cannot be linked with this program\n", stderr);
		return LIBRARY_FAILED;
	}

	/* Not sooner: a later module cannot link to an internal function. */
	for_each_function(f, module)
		if (LLVMGetLinkage(f) == LLVMLinkOnceODRLinkage &&
		    library_defines(library, ir_name(f)))
			LLVMSetLinkage(f, LLVMInternalLinkage);
	return LIBRARY_NOT_NEEDED;
}
