/* SPDX-License-Identifier: MIT */
/* The linker sends the driver's calls for resources here (--wrap), to be counted and made to fail. */
#ifndef MICA_TESTS_FAILING_CALLS_H
#define MICA_TESTS_FAILING_CALLS_H

#include <stdbool.h>

enum failing_calls {
	ALL_CALLS,
	/* Not those of a build, which are the same on any device and slow to repeat in a guest. */
	DEVICE_CALLS,
	IOCTL_CALLS,
};

/* Make the @ordinal'th call from now on fail, counting from 1, on whichever thread makes it. */
void fail_call(long ordinal, enum failing_calls which);
/* Return the name of the function that failed, or NULL if there were not so many calls. */
const char *stop_failing(void);

struct resources {
	long blocks, mappings, descriptors;
	long in_module; /* contexts, and pages of objects */
};

/* What the process holds now. Mappings are in pages. */
struct resources resources_held(void);

#endif
