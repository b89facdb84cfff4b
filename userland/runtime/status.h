/* SPDX-License-Identifier: MIT */
/* What runtime calls return, and how commands end. Each API maps these with one table. */
#ifndef MICA_RUNTIME_STATUS_H
#define MICA_RUNTIME_STATUS_H

enum mica_status {
	MICA_OK,
	MICA_NOT_READY, /* a timeout passed */
	MICA_ERROR_HOST_MEMORY,
	MICA_ERROR_DEVICE_MEMORY,
	MICA_ERROR_RESOURCES, /* threads, descriptors, contexts, local or private memory */
	MICA_ERROR_DEVICE_LOST, /* a context was banned, or the object is from before a fork */
	MICA_ERROR_DEPENDENCY, /* the command was skipped, because one that it waited for failed */
	MICA_ERROR_INVALID,
	MICA_ERROR_UNSUPPORTED,
	MICA_ERROR_PERMISSION,
	MICA_ERROR_BUSY, /* it needs a moment without running commands, and none came */
	MICA_ERROR_BUILD, /* the log says why, for this and the next three */
	MICA_ERROR_BUILD_OPTIONS,
	MICA_ERROR_BINARY,
	MICA_ERROR_NO_COMPILER,
	MICA_STATUS_COUNT,
};

#endif
