// SPDX-License-Identifier: MIT
/* A libgtpin.so that says how it is called. STUB_* picks what is wrong with it. */
#include <stdio.h>
#include <unistd.h>

#include "abi/tool.h"

__attribute__((constructor)) static void loaded(void)
{
	puts("loaded");
}

#ifndef STUB_empty
static uint32_t entered(const char *name, void *argument)
{
	/* Long enough for racing threads to arrive. */
	usleep(20000);
	printf("%s(%s)\n", name, argument ? "?" : "NULL");
#ifdef STUB_failing
	return 7;
#else
	return 0;
#endif
}

uint32_t OpenGTPin(void *unused)
{
	return entered(__func__, unused);
}

uint32_t OpenGTPinOCL(void *unused)
{
	return entered(__func__, unused);
}
#endif

#ifdef STUB_newer
const struct mica_tool *mica_tool_get(void)
{
	static const struct mica_tool tool = { .version = MICA_TOOL_VERSION + 1 };

	return &tool;
}
#endif
