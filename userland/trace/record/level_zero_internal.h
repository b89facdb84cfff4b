/* SPDX-License-Identifier: MIT */
/* What the parts of the Level Zero tracer share. */
#ifndef MICA_TRACE_RECORD_LEVEL_ZERO_INTERNAL_H
#define MICA_TRACE_RECORD_LEVEL_ZERO_INTERNAL_H

#include <level_zero/ze_api.h>

#include "trace/record/recorder.h"

#define LOADER_FUNCTIONS(X)            \
	X(zeDeviceGetGlobalTimestamps) \
	X(zeDeviceGetProperties)       \
	X(zeEventCreate)               \
	X(zeEventDestroy)              \
	X(zeEventHostReset)            \
	X(zeEventPoolCreate)           \
	X(zeEventPoolDestroy)          \
	X(zeEventQueryKernelTimestamp) \
	X(zeModuleGetNativeBinary)

/* level_zero_loader.c: functions of the program's loader. Calls from a tracer are not traced. */
#define AS_POINTER(name) __typeof__(name) *name;
extern struct level_zero_loader {
	LOADER_FUNCTIONS(AS_POINTER)
} ze_loader;
void ze_loader_init(void *library);

struct level_zero_call {
	struct traced_call traced; /* with the arguments as the program gave them */
	void **parameters; /* where the tracing layer keeps each argument */
	ze_event_pool_desc_t pool; /* what the driver gets in place of the program's descriptor */
	struct timer *timer; /* for the command that is being appended */
};

/* level_zero_times.c. These may change what the driver is given, and set the command's number. */
void level_zero_times_before(struct recorder *recorder, struct level_zero_call *call);
void level_zero_times_after(struct recorder *recorder, struct level_zero_call *call);

/* level_zero_clock.c. The caller serialises these. */
struct device_clock;
/* NULL if the device does not tell its time. */
struct device_clock *device_clock_of(ze_device_handle_t device);
/* The host's time for a kernel timestamp that was taken at or after @submitted_ns. */
uint64_t device_clock_to_host(struct device_clock *clock, uint64_t ticks, uint64_t submitted_ns);
uint64_t device_clock_duration(const struct device_clock *clock, uint64_t start, uint64_t end);

#endif
