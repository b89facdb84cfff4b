// SPDX-License-Identifier: MIT
#include "engine/cuda/driver.h"

#include <dlfcn.h>
#include <unistd.h>

#include "base/log.h"
#include "base/macros.h"

#define CONTROL_DEVICE "/dev/nvidiactl"
#define LIBRARY "libcuda.so.1"

struct cuda_functions cuda;
int cuda_device;

bool cuda_load(void)
{
#define CUDA_SYMBOL(name, symbol, ...) { #symbol, (void **)&cuda.name },
	static const struct {
		const char *symbol;
		void **function;
	} functions[] = { CUDA_FUNCTIONS(CUDA_SYMBOL) };
	void *library =
		access(CONTROL_DEVICE, F_OK) ? NULL : dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);

	for (size_t i = 0; library && i < ARRAY_SIZE(functions); i++) {
		*functions[i].function = dlsym(library, functions[i].symbol);
		if (!*functions[i].function) {
			mica_log("the NVIDIA device is left out: " LIBRARY
				 " has no %s, as CUDA 12.1 and later do",
				 functions[i].symbol);
			return false;
		}
	}
	return library;
}

unsigned int cuda_attribute(enum cuda_device_attribute name)
{
	int value = 0;

	cuda.device_attribute(&value, name, cuda_device);
	return value;
}
