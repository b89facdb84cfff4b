/* SPDX-License-Identifier: MIT */
/* Probes are the calls that a program makes to a tool, as abi/tool.h describes them. */
#ifndef MICA_COMPILER_PROBES_INTERNAL_H
#define MICA_COMPILER_PROBES_INTERNAL_H

#include "abi/probes.h"
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"

struct site {
	/* Its pointers are unset: @file and @function are the constants that they will point to. */
	struct mica_tool_site info;
	LLVMValueRef file;
	LLVMValueRef function;
};

struct probes {
	LLVMModuleRef module;
	uint32_t kinds;
	/* Of struct site: what each marker stands for, and the entries of the program's table. */
	GArray *models;
	GArray *sites;
	/* The constant struct mica_tool_kernel of each kernel. */
	GPtrArray *kernels;
	/* Names to the variables that hold them, and to their struct mica_tool_file. */
	GHashTable *strings;
	GHashTable *files;
	/* The kernels that would have no sub-groups without probes. */
	GHashTable *gained_sub_groups;
};

/*
 * A marker is a call to ITEM_MARKER_PREFIX + a suffix, with these arguments. It returns whether the
 * access may go ahead.
 */
enum marker_argument {
	MARKER_MODEL,
	/* An address, or an i64. */
	MARKER_OPERAND,
	/* An i64: the size of an access whose site has none. */
	MARKER_SIZE,
	MARKER_ARGUMENTS,
};
/* This one takes a size, and returns where to put a value of that size for the next probe. */
#define VALUE_MARKER ITEM_MARKER_PREFIX "value"

/* table.c: the constants of abi/tool.h. */
LLVMValueRef table_string(struct probes *probes, const char *text);
/* Give @site the file, line and column of @instruction. */
void table_locate(struct probes *probes, struct site *site, LLVMValueRef instruction);
uint32_t table_add_site(struct probes *probes, const struct site *site);
/* @variables are its objects after the arguments, and its sites are those from @first_site on. */
void table_add_kernel(struct probes *probes, const struct kernel *kernel,
		      const GPtrArray *variables, uint32_t first_site);
/* Write the program's table, and return the array of sites. */
LLVMValueRef table_finish(struct probes *probes);

/* origin.c: where pointers come from. */
/* An i64: the one of item_origins() that @pointer was derived from at run time. @made is a cache. */
LLVMValueRef origin_at_run_time(LLVMValueRef pointer, GHashTable *made);
/* Whether an access as @site describes surely lies in a private variable, and is aligned. */
bool origin_is_safe(LLVMValueRef pointer, const struct mica_tool_site *site);

/* elements.c: set used_elements and element_size for a load or a store. */
void elements_find_used(struct mica_tool_site *site, LLVMValueRef access);

/* handover.c: each instruction of @item, to its MICA_ACCESS_BEFORE_RELEASE and _AFTER_ACQUIRE. */
GHashTable *handover_analyse(LLVMValueRef item);

#endif
