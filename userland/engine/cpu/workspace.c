// SPDX-License-Identifier: MIT
#include "engine/cpu/workspace.h"

#include <sys/mman.h>

#include "base/macros.h"
#include "engine/cpu/processor.h"

#define GUARD_BYTES ((size_t)1 << 20)
#define UNUSUAL_BYTES ((size_t)64 << 20)

/* Pages cost nothing until they are touched, and most of them never are. */
static char *map_lazily(size_t size)
{
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	return map == MAP_FAILED ? NULL : map;
}

bool workspace_add_stack(struct workspace *workspace)
{
	char *map = map_lazily(GUARD_BYTES + WORKSPACE_STACK_BYTES);

	if (!map)
		return false;
	mprotect(map, GUARD_BYTES, PROT_NONE);
	workspace->stack_top = map + GUARD_BYTES + WORKSPACE_STACK_BYTES;
	return true;
}

void workspace_free_memory(struct workspace *workspace)
{
	if (workspace->memory)
		munmap(workspace->memory, workspace->size);
	workspace->memory = NULL;
	workspace->size = 0;
}

bool workspace_reserve(struct workspace *workspace, size_t size)
{
	char *memory;

	if (likely(size < workspace->size))
		return true;
	size = ROUND_UP(size + 1, WORKSPACE_STEP_BYTES);
	memory = map_lazily(size);
	if (!memory)
		return false;
	workspace_free_memory(workspace);
	workspace->memory = memory;
	workspace->size = size;
	return true;
}

void workspace_trim(struct workspace *workspace)
{
	if (likely(workspace->size <= UNUSUAL_BYTES))
		return;
	munmap(workspace->memory + WORKSPACE_STEP_BYTES, workspace->size - WORKSPACE_STEP_BYTES);
	workspace->size = WORKSPACE_STEP_BYTES;
}

/* On x86 the control word is the x87's, and libm reads the rounding mode from it. */
void workspace_call(struct workspace *workspace, void (*function)(void *data), void *data)
{
	const fpu_control_t default_control = _FPU_DEFAULT;
	unsigned int vector_state = reset_vector_state();
	fpu_control_t control;

	_FPU_GETCW(control);
	if (control != default_control)
		_FPU_SETCW(default_control);

	if (workspace->stack_top)
		call_on_stack(data, function, workspace->stack_top);
	else
		function(data);

	set_vector_state(vector_state);
	if (control != default_control)
		_FPU_SETCW(control);
}
