/* SPDX-License-Identifier: MIT */
/* Loops that build an atomic operation from a compare-and-exchange. */
#ifndef MICA_COMPILER_ANALYSIS_RETRY_LOOP_H
#define MICA_COMPILER_ANALYSIS_RETRY_LOOP_H

#include "compiler/analysis/cfg.h"

/* A retry loop of one block, which replaces a word by a pure function of it and does no more. */
struct update_loop {
	LLVMValueRef exchange;
	/* The phi or the load that gives the word as it was last seen. */
	LLVMValueRef seen;
};

/* Whether @loop only repeats a compare-and-exchange until that succeeds. */
bool loop_retries_exchange(const struct loop *loop);
/* Whether @loop is of the narrower kind above. If so, *@update describes it. */
bool loop_is_update(const struct loop *loop, struct update_loop *update);

#endif
