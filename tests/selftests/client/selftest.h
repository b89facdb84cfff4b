/* SPDX-License-Identifier: MIT */
/* What each kselftest includes. */
#ifndef MICA_TESTS_SELFTESTS_SELFTEST_H
#define MICA_TESTS_SELFTESTS_SELFTEST_H

#include "tests/selftests/client/client.h"
#include "tests/selftests/client/harness.h"

#endif
