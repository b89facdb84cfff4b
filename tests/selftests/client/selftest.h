/* SPDX-License-Identifier: MIT */
/* What each kselftest includes. */
#ifndef MICA_TESTS_SELFTESTS_SELFTEST_H
#define MICA_TESTS_SELFTESTS_SELFTEST_H

#include <kselftest_harness.h>

#include "tests/selftests/client/client.h"

/* Seconds. The harness's 30 are too few under emulation and KASAN. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 200

#endif
