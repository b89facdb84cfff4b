/* SPDX-License-Identifier: MIT */
/*
 * Where a kernel's printf calls leave their arguments. Any change here raises MICA_KERNEL_ABI.
 *
 * A call reserves its record with one atomic addition to @used. A record is 64-bit slots:
 *
 *	address of the format | address of the signature | one slot per value
 *
 * The signature is a string with an enum mica_printf_value for each value, and each element of a
 * vector is a value. Addresses point into the loaded program. A call whose record does not fit
 * writes 0 to its first slot, if there is room for that, and returns -1. On the CPU, unused
 * slots hold 0.
 */
#ifndef MICA_ABI_PRINTF_H
#define MICA_ABI_PRINTF_H

#include <stdint.h>

#define MICA_PRINTF_HEADER_SLOTS 2

enum mica_printf_value {
	MICA_PRINTF_INTEGER = 'i', /* sign-extended */
	MICA_PRINTF_REAL = 'f', /* as a double */
	MICA_PRINTF_STRING = 's', /* a pointer to constant memory */
	MICA_PRINTF_POINTER = 'p',
};

struct mica_printf_buffer {
	uint64_t capacity; /* in slots */
	uint64_t used; /* in slots, including those that did not fit */
	uint64_t slots[];
};

#endif
