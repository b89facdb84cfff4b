/* SPDX-License-Identifier: MIT */
/* The conventions that all entry points follow: results, counted arrays and chains of structures. */
#ifndef MICA_LEVEL_ZERO_ENTRY_H
#define MICA_LEVEL_ZERO_ENTRY_H

/* Entry points have the API's names, but loaders reach them only through tables.c. */
#define ZE_APIEXPORT
#include "level_zero/current_abi.h"

#include <stdbool.h>

#include "base/macros.h"
#include "runtime/status.h"

/* Return @result, and keep the cause for this thread's zeDriverGetLastErrorDescription(). */
ze_result_t ze_refuse(ze_result_t result, const char *format, ...)
	__attribute__((format(printf, 2, 3), cold));
ze_result_t ze_failure(enum mica_status status);

static inline ze_result_t ze_result(enum mica_status status)
{
	return likely(status == MICA_OK) ? ZE_RESULT_SUCCESS : ze_failure(status);
}

/* These return from the calling function. The validation layer is optional, so we check too. */
#define REQUIRE(condition, error, ...)                                   \
	do {                                                             \
		if (unlikely(!(condition))) {                            \
			ze_refuse(ZE_RESULT_ERROR_##error, __VA_ARGS__); \
			return ZE_RESULT_ERROR_##error;                  \
		}                                                        \
	} while (0)
#define REQUIRE_HANDLE(handle) REQUIRE(handle, INVALID_NULL_HANDLE, "%s is null", #handle)
#define REQUIRE_POINTER(pointer) REQUIRE(pointer, INVALID_NULL_POINTER, "%s is null", #pointer)
#define REQUIRE_NO_PARAMETERS(next) \
	REQUIRE(!(next), UNSUPPORTED_FEATURE, "no parameter is supported")
#define REQUIRE_MEMORY(allocation) REQUIRE(allocation, OUT_OF_HOST_MEMORY, "out of host memory")

/* The whole body of a function that reads one value out of @handle. */
#define ANSWER(handle, answer, value)     \
	do {                              \
		REQUIRE_HANDLE(handle);   \
		REQUIRE_POINTER(answer);  \
		*(answer) = value;        \
		return ZE_RESULT_SUCCESS; \
	} while (0)

/* Overwrite the structure at @to, all but its type and its chain. */
#define FILL(to, ...) \
	(*(to) = (__typeof__(*(to))){ .stype = (to)->stype, .pNext = (to)->pNext, __VA_ARGS__ })

/* Settle *@count for a query of @available items, and return how many to write to @array. */
uint32_t ze_count(uint32_t *count, const void *array, uint32_t available);
/* The same, for a size in bytes: copy as much of @text as fits, always terminated. */
void ze_copy_string(size_t *size, char *to, const char *text);
/* The structure of @type in a pNext chain, or NULL. */
void *ze_find_in_chain(const void *chain, ze_structure_type_t type);

#endif
