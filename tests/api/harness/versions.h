/* SPDX-License-Identifier: MIT */
/* Seeing which versions of kernels the driver makes, from what MICA_DEBUG=builds prints. */
#ifndef MICA_TESTS_API_HARNESS_VERSIONS_H
#define MICA_TESTS_API_HARNESS_VERSIONS_H

#include <stdbool.h>

/* With MICA_SPECIALISE=always, so many equal launches take a kernel through all its steps. */
#define HEATING_LAUNCHES 24

/* Call it before the driver opens. Those lines are then kept, and no longer printed. */
void watch_versions(void);
/* A test's set-up, which forgets the lines so far. */
int forget_versions(void **state);

/* How many of the lines match the glob @pattern. */
unsigned int count_said(const char *pattern);
/* How many versions were compiled or found in the cache. */
unsigned int count_versions(void);

void check_said(const char *pattern, const char *file, int line);
#define assert_said(pattern) check_said(pattern, __FILE__, __LINE__)
/* A pattern for a version that was made for facts that match @facts. */
#define VERSION_FOR(facts) "version of * for '" facts "' [df]o*"
#define CONSTANTS_KEPT "with its constants, *: kept"

#endif
