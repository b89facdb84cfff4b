// SPDX-License-Identifier: MIT
#include <dlfcn.h>

#include "trace/record/level_zero_internal.h"

struct level_zero_loader ze_loader;

void ze_loader_init(void *library)
{
#define LOOK_UP(name) ze_loader.name = dlsym(library, #name);
	LOADER_FUNCTIONS(LOOK_UP)
}
