/* SPDX-License-Identifier: MIT */
/* Cases whose right outcome is that the program aborts. */
#ifndef MICA_TESTS_API_HARNESS_DEATH_H
#define MICA_TESTS_API_HARNESS_DEATH_H

#include <stdbool.h>

/*
 * Run the case called @name again in a new process, which must print each of the NULL-terminated
 * @texts once, in that order, and abort. Return false here, and true in that process.
 */
bool is_process_that_aborts(const char *name, const char *const *texts);
#define must_abort_after_printing(...) \
	is_process_that_aborts(__func__, (const char *[]){ __VA_ARGS__, NULL })

#endif
