// SPDX-License-Identifier: MIT
#include "engine/workspace.h"

#include <sys/mman.h>

#include "base/macros.h"
#include "engine/processor.h"

#define GUARD_BYTES ((size_t)1 << 20)
#define SMALLEST_BYTES ((size_t)256 << 10)
#define KEPT_BYTES ((size_t)64 << 20)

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

static void unmap_memory(struct workspace *workspace)
{
	if (workspace->memory)
		munmap(workspace->memory, workspace->size);
	workspace->memory = NULL;
	workspace->size = 0;
}

bool workspace_reserve(struct workspace *workspace, size_t size)
{
	if (likely(size < workspace->size))
		return true;
	unmap_memory(workspace);
	size = ROUND_UP(size + 1, SMALLEST_BYTES);
	workspace->memory = map_lazily(size);
	workspace->size = workspace->memory ? size : 0;
	return workspace->memory;
}

void workspace_trim(struct workspace *workspace)
{
	if (unlikely(workspace->size > KEPT_BYTES))
		unmap_memory(workspace);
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
