/* SPDX-License-Identifier: MIT */
/* Names for sources that come from memory, and their text for reports. */
#ifndef MICA_COMPILER_SOURCE_TEXT_H
#define MICA_COMPILER_SOURCE_TEXT_H

#include "compiler/clang.h"
#include "compiler/ir.h"

/* What to compile in place of @source, read from @path. If its lines need a @name, that is set. */
GBytes *source_text_label(const struct clang_job *job, const char *path, GBytes *source,
			  char **name);
/* Keep @source and the job's headers in @module. A text found again is for g_free(), or NULL. */
void source_text_keep(LLVMModuleRef module, const struct clang_job *job, const char *name,
		      GBytes *source);
char *source_text_find(LLVMModuleRef module, const char *name);

#endif
