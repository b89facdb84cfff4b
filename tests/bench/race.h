/* SPDX-License-Identifier: MIT */
/*
 * A race gives each driver a process of its own and lets them take turns. Those that wait are
 * stopped, so that no driver's spinning threads slow another. A driver's score is its best sample.
 */
#ifndef MICA_TESTS_BENCH_RACE_H
#define MICA_TESTS_BENCH_RACE_H

#include <limits.h>

#include "device.h"
#include "job.h"

#define MAX_PEERS 8
#define EXIT_WITHDRAWN 77

struct peer {
	char name[32];
	/* A value for OCL_ICD_VENDORS. */
	char driver[PATH_MAX];
	/* One more NAME=VALUE for its environment, or empty. */
	char setting[PATH_MAX];
};

/* mica is the first. */
extern struct peer peers[MAX_PEERS];
extern unsigned int peer_count;
/* The race is on an NVIDIA card, between the drivers for that. */
extern bool on_card;

struct contest {
	const char *name;
	/* A sample times @scale is in this unit. Lower is better, but for a rate. */
	const char *unit;
	double scale;
	/* Both run in the driver's process. */
	void (*prepare)(const struct contest *contest);
	double (*sample)(const struct contest *contest);
	/* The same work in plain threaded C, which runs as one more peer. */
	double (*native)(const struct contest *contest);
	/* If not 0, a sample is a time in seconds, and the result is the rate of this much work. */
	double work;
	/* A sample takes long: each turn takes one, and there are few turns. */
	bool slow;
	int parameter;
	void *data;
};

struct scores {
	/* By peer, and then for plain C. NAN where there is none. */
	double best[MAX_PEERS + 1];
	bool failed[MAX_PEERS + 1];
};

/* peers.c */
void find_peers(const char *filter);
/* The path of this program. */
const char *own_path(void);

/* race.c */
struct scores race(const struct contest *contest, unsigned int rounds);
/* In a driver's process: end it, as having nothing to measure. */
_Noreturn void withdraw(void);

/* kernel.c: the contest of a job, which is its data. */
void prepare_job(const struct contest *contest);
double time_job(const struct contest *contest);

/* The other contests. Each table ends with {}. */
extern const struct contest overhead_contests[], peak_contests[], library_contests[],
	growth_contests[];
/* overhead.c: the whole life of a short program. */
int first_result(void);
/* Start a sample on empty kernel caches, and remove them after it. */
void use_new_caches(void);
void remove_caches(void);
/* Run @command, and return the first or second number that it prints. */
double run_for_number(char *const *command, int index);

/* callbacks.c: the parameter says what each callback does. A sample is the seconds of one step. */
enum chain_kind {
	CHAIN_OF_ENQUEUES, /* it enqueues the next launch */
	CHAIN_OF_USER_EVENTS, /* it completes the user event that the next launch waits for */
};

void prepare_chain(const struct contest *contest);
double time_chain(const struct contest *contest);

/* library.c: print the seconds that the first call of a large program takes. */
int first_gemm(void);

/* native.c: each returns seconds. */
double native_copy(size_t bytes);
double native_fill(size_t bytes);
double native_triad(size_t count);
double native_fma(double operations, bool doubles);

#endif
