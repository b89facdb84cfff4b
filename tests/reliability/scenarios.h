/* SPDX-License-Identifier: MIT */
/*
 * Short programs that check every call, as a careful application does. Each gives back all that it
 * made, and returns false if a call gave an error. It aborts if none did but a result is wrong.
 */
#ifndef MICA_TESTS_SCENARIOS_H
#define MICA_TESTS_SCENARIOS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

bool opencl_commands(void);
bool opencl_objects(void);
bool opencl_sync_files(void);
bool opencl_uncached_build(void);
bool level_zero_commands(void);
bool level_zero_sharing(void);
bool level_zero_metrics(void);

/* What a scenario has made, to be released in reverse order. */
struct belongings {
	unsigned int count;
	struct {
		void *object;
		int (*release)(void *object);
	} items[32];
};

static inline bool keep(struct belongings *all, void *object, void *release)
{
	if (object)
		all->items[all->count++] = (__typeof__(*all->items)){ object, release };
	return object;
}

static inline bool release_all(struct belongings *all, bool result)
{
	while (all->count--)
		all->items[all->count].release(all->items[all->count].object);
	return result;
}

#define expect(condition) \
	((condition) ||   \
	 (fprintf(stderr, "no call failed, but not: %s\n", #condition), abort(), false))

#endif
