/* SPDX-License-Identifier: MIT */
/*
 * A worker is a process that builds and runs cases under one configuration. The driver reads its
 * settings once, and a miscompiled kernel may crash or hang: hence a process.
 */
#ifndef MICA_TESTS_DIFFERENTIAL_WORKER_H
#define MICA_TESTS_DIFFERENTIAL_WORKER_H

#include <sys/types.h>

#include "case.h"

#define BUFFER_COUNT (11 + OUTPUT_BUFFERS)

enum outcome {
	RAN,
	VERSIONS_DIFFER,
	BUILD_FAILED,
	CALL_FAILED,
	CRASHED,
	HUNG
};

/* Which of mica's code a worker gets. */
enum code {
	CODE_GENERAL,
	CODE_FIRST, /* a version for each launch */
	CODE_HOT, /* every version that a hot kernel tries, in turn */
	CODES
};

struct worker {
	const char *name;
	/* An environment variable that makes the configuration, and its value. */
	const char *variable;
	const char *value;
	bool is_oracle;
	enum code code;
	pid_t pid;
	int socket;
	/* Memory shared with the process. */
	struct mailbox *mailbox;
	unsigned char *buffers[BUFFER_COUNT]; /* at the end, what the second launch left */
	unsigned char *after_first[BUFFER_COUNT];
};

void worker_submit(struct worker *worker, const struct test_case *test);
enum outcome worker_wait(struct worker *worker, int timeout_s);
/* The build log or other account of the last outcome. */
const char *worker_message(const struct worker *worker);
/* Say where the outputs of two workers first differ, or return NULL. */
const char *worker_difference(const struct worker *expected, const struct worker *actual);
void worker_stop(struct worker *worker);

#endif
