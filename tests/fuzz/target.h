/* SPDX-License-Identifier: MIT */
#ifndef MICA_TESTS_FUZZ_TARGET_H
#define MICA_TESTS_FUZZ_TARGET_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* libFuzzer's entry point. It returns 0. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What must hold for every input. */
#define require(condition)                                                                       \
	((condition) ? (void)0 :                                                                 \
		       (fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition), \
			abort()))

#endif
