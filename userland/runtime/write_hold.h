/* SPDX-License-Identifier: MIT */
/* Holding up the threads that store to some pages, without a signal handler. */
#ifndef MICA_RUNTIME_WRITE_HOLD_H
#define MICA_RUNTIME_WRITE_HOLD_H

#include <stddef.h>

/*
 * Until the hold ends, a thread that stores to these private pages sleeps, and it then retries on
 * whatever is mapped there. Return -1 if Linux cannot do this, or does not let the process.
 */
int write_hold_begin(void *pages, size_t size);
/* @hold may be -1. */
void write_hold_end(int hold);

#endif
