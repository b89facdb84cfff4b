/* SPDX-License-Identifier: MIT */
/* The host's monotonic clock. */
#ifndef MICA_BASE_CLOCK_H
#define MICA_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* As a timeout or a deadline: none. */
#define MICA_FOREVER UINT64_MAX

static inline uint64_t mica_clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

/* A timeout of centuries counts as none. */
static inline uint64_t mica_deadline(uint64_t timeout_ns)
{
	return timeout_ns >= INT64_MAX / 2 ? MICA_FOREVER : mica_clock_ns() + timeout_ns;
}

#endif
