/* SPDX-License-Identifier: MIT */
/* The kernel's test harness, with a limit that only a hang reaches under emulation and KASAN. */
#ifndef MICA_TESTS_SELFTESTS_HARNESS_H
#define MICA_TESTS_SELFTESTS_HARNESS_H

#include <kselftest_harness.h>

/* Seconds. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 600

#endif
