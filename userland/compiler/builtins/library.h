/* SPDX-License-Identifier: MIT */
/* The builtins that are written in OpenCL C, under library/, and embedded as bitcode. */
#ifndef MICA_BUILTINS_LIBRARY_H
#define MICA_BUILTINS_LIBRARY_H

#include <llvm-c/Types.h>
#include <stdbool.h>

enum library_need {
	NEEDS_FMA = 1 << 0,
	NEEDS_PTX = 1 << 1,
};

/* Which of the library's modules may be used. */
struct library {
	unsigned int met; /* enum library_need */
};

enum library_progress {
	LIBRARY_FAILED,
	LIBRARY_NOT_NEEDED,
	LIBRARY_LINKED
};

bool library_defines(const struct library *library, const char *symbol);

/*
 * Link into @module the definitions that it lacks from one of the library's modules. They may
 * declare more builtins.
 */
enum library_progress library_link_next(const struct library *library, LLVMModuleRef module);

#endif
