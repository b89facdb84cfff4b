/* SPDX-License-Identifier: MIT */
/*
 * The library's half of `mica metrics`. MICA_METRICS names a file that starts with a request. Each
 * process appends a record for every launch, or for every sample of a stream.
 */
#ifndef MICA_RUNTIME_OBSERVE_PROFILE_H
#define MICA_RUNTIME_OBSERVE_PROFILE_H

#include "runtime/observe/metric_query.h"

#define MICA_PROFILE_MAGIC "MICAPROF"
#define MICA_PROFILE_VERSION 1
#define MICA_PROFILE_NAME_BYTES 4096

struct mica_profile_request {
	char magic[8];
	uint32_t version;
	uint32_t metric_set;
	uint64_t period_ns; /* 0 asks for launches */
};

/* A launch's record goes on with the name of its kernel. One that was not measured has version 0. */
struct mica_profile_record {
	uint32_t process;
	uint32_t name_bytes; /* at most MICA_PROFILE_NAME_BYTES, with no terminator */
	struct mica_interval interval;
};

/* Each API calls this as it lists its devices. A request that cannot be met is named and ignored. */
void profile_init(void);

#endif
