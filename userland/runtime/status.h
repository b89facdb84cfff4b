/* SPDX-License-Identifier: MIT */
/* What runtime calls return, and how commands end. Each API maps these with one table. */
#ifndef MICA_RUNTIME_STATUS_H
#define MICA_RUNTIME_STATUS_H

enum mica_status {
	MICA_OK,
	MICA_NOT_READY, /* a timeout passed */
	MICA_ERROR_HOST_MEMORY,
	MICA_ERROR_DEVICE_MEMORY,
	MICA_ERROR_RESOURCES, /* threads, contexts, or room in the device */
	MICA_ERROR_DESCRIPTORS,
	MICA_ERROR_DEVICE_LOST, /* a context was banned, or the object is from before a fork */
	MICA_ERROR_DEPENDENCY, /* the command was skipped, because one that it waited for failed */
	MICA_ERROR_INVALID,
	MICA_ERROR_UNSUPPORTED,
	MICA_ERROR_PERMISSION,
	MICA_ERROR_BUILD, /* the log says why, for this and the next three */
	MICA_ERROR_BUILD_OPTIONS,
	MICA_ERROR_BINARY,
	MICA_ERROR_NO_COMPILER,
	MICA_STATUS_COUNT,
};

/* What both APIs say for two of them. */
#define MICA_NO_RESOURCES \
	"out of threads, queues or room for commands, or a wait list has over 2^20 events"
#define MICA_NO_DESCRIPTOR "the process has too many open files; see ulimit -n"

#endif
