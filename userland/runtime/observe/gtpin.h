/* SPDX-License-Identifier: MIT */
/* The GTPin hook: ZET_ENABLE_PROGRAM_INSTRUMENTATION=1 loads libgtpin.so, for both APIs. */
#ifndef MICA_RUNTIME_OBSERVE_GTPIN_H
#define MICA_RUNTIME_OBSERVE_GTPIN_H

enum gtpin_api {
	GTPIN_LEVEL_ZERO,
	GTPIN_OPENCL,
	GTPIN_APIS,
};

/*
 * Return NULL, or why the API must not start. Only the first call for an API opens the library and
 * prints that; the others wait for it, and give the same answer.
 */
const char *gtpin_open(enum gtpin_api api);

#endif
