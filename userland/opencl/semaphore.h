/* SPDX-License-Identifier: MIT */
/* Binary semaphores, and their sync files. */
#ifndef MICA_OPENCL_SEMAPHORE_H
#define MICA_OPENCL_SEMAPHORE_H

#include "opencl/current_abi.h"

/* clReImportSemaphoreSyncFdKHR, which older headers lack. */
cl_int cl_reimport_sync_file(cl_semaphore_khr semaphore, const cl_properties *properties, int fd);

#endif
