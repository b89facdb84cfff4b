// SPDX-License-Identifier: MIT
#include "tools/driver.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *part_path(const char *part, const char *description)
{
	char self[PATH_MAX], library[2 * PATH_MAX];
	char *path;

	if (!realpath("/proc/self/exe", self)) {
		perror("mica: cannot find myself through /proc/self/exe");
		return NULL;
	}
	snprintf(library, sizeof(library), "%s/%s", dirname(dirname(self)), part);
	path = realpath(library, NULL);
	if (!path)
		fprintf(stderr, "mica: cannot find %s, %s: %s\n", description, library,
			strerror(errno));
	return path;
}

char *driver_path(void)
{
	return part_path("lib/libmica.so", "the driver");
}

int driver_select(void)
{
	/*
	 * ocl-icd takes a library in OCL_ICD_VENDORS. The Khronos loader wants a folder there, finds
	 * no other driver as this is none, and takes ours from OCL_ICD_FILENAMES.
	 */
	static const char *const variables[] = { "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES",
						 "ZE_ENABLE_ALT_DRIVERS", NULL };
	const char *type = getenv("MICA_DEVICE_TYPE");
	char *path = driver_path();
	int error = 0;

	if (!path)
		return -1;
	for (const char *const *variable = variables; *variable; variable++)
		error |= setenv(*variable, path, 1);
	/* Many programs ignore any device that is not a GPU. */
	if (!type || !*type)
		error |= setenv("MICA_DEVICE_TYPE", "gpu", 1);
	/* Unless this is set, Intel's SYCL runtime lists only the vendors in its sycl.conf. */
	error |= setenv("SYCL_DEVICE_ALLOWLIST", "BackendName:level_zero|BackendName:opencl", 0);
	if (error)
		perror("mica: cannot set the environment");
	free(path);
	return error;
}
