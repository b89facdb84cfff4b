/* SPDX-License-Identifier: MIT */
/* Faults on demand: MICA_INJECT=FAULT:N,... makes the Nth operation of a kind fail, from 1. */
#ifndef MICA_RUNTIME_INJECT_H
#define MICA_RUNTIME_INJECT_H

#include <stdbool.h>

#include "base/macros.h"

enum mica_injection {
	MICA_INJECT_ALLOCATION, /* of application memory: MICA_ERROR_DEVICE_MEMORY */
	MICA_INJECT_BUILD, /* cached or not: MICA_ERROR_BUILD, with a log */
	MICA_INJECT_VERSION, /* the making of one for a kernel, likewise */
	MICA_INJECT_SUBMISSION, /* to a queue: MICA_ERROR_RESOURCES, and nothing is submitted */
	MICA_INJECT_LOST, /* counts submissions too: the device is lost */
	MICA_INJECT_METRIC_OVERFLOW, /* counts reads of a metric stream: a sample is dropped */
	MICA_INJECT_METRIC_READ, /* such a read fails */
	MICA_INJECTIONS,
};

/* Read the setting, before the first operation. Return false after naming a wrong value. */
bool mica_inject_init(void);

extern bool mica_inject_armed;
bool mica_inject_count(enum mica_injection fault);

/* Count one operation, and return whether it must fail. */
static inline bool mica_inject(enum mica_injection fault)
{
	return unlikely(mica_inject_armed) && mica_inject_count(fault);
}

#endif
