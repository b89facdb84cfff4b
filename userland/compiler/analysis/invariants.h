/* SPDX-License-Identifier: MIT */
/* What holds between any two passes. */
#ifndef MICA_COMPILER_ANALYSIS_INVARIANTS_H
#define MICA_COMPILER_ANALYSIS_INVARIANTS_H

#include "compiler/ir/program.h"

/* What a program has in the earliest of these @forms, for messages. */
const char *form_name(unsigned int forms);
/* Stop with an internal error that blames @pass, unless all holds. */
void invariants_check(const struct program *program, const char *pass);

#endif
