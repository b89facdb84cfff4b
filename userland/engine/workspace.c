// SPDX-License-Identifier: MIT
#include "engine/workspace.h"

#include <fpu_control.h>
#include <sys/mman.h>
#include <xmmintrin.h>

#include "base/macros.h"

#define GUARD_BYTES ((size_t)1 << 20)
#define SMALLEST_BYTES ((size_t)256 << 10)
#define KEPT_BYTES ((size_t)64 << 20)

/* Round to nearest, exceptions masked, denormals kept. */
#define MXCSR_DEFAULT 0x1f80u
#define MXCSR_FLAGS 0x3fu

void call_on_stack(void *data, void (*function)(void *data), void *stack_top);

/* swapcontext() would cost two system calls. The frame pointer lets debuggers unwind across. */
__asm__(".pushsection .text\n"
	".globl call_on_stack\n"
	".hidden call_on_stack\n"
	".type call_on_stack, @function\n"
	"call_on_stack:\n"
	".cfi_startproc\n"
	"	push %rbp\n"
	".cfi_def_cfa_offset 16\n"
	".cfi_offset %rbp, -16\n"
	"	mov %rsp, %rbp\n"
	".cfi_def_cfa_register %rbp\n"
	"	mov %rdx, %rsp\n"
	"	call *%rsi\n"
	"	leave\n"
	".cfi_def_cfa %rsp, 8\n"
	"	ret\n"
	".cfi_endproc\n"
	".size call_on_stack, . - call_on_stack\n"
	".popsection");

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

/* The x87 control word matters too: libm reads the rounding mode from it. */
void workspace_call(struct workspace *workspace, void (*function)(void *data), void *data)
{
	const fpu_control_t x87_default = _FPU_DEFAULT;
	unsigned int mxcsr = _mm_getcsr();
	fpu_control_t x87;

	_FPU_GETCW(x87);
	if (x87 != x87_default)
		_FPU_SETCW(x87_default);
	if ((mxcsr & ~MXCSR_FLAGS) != MXCSR_DEFAULT)
		_mm_setcsr(MXCSR_DEFAULT);

	if (workspace->stack_top)
		call_on_stack(data, function, workspace->stack_top);
	else
		function(data);

	if (_mm_getcsr() != mxcsr)
		_mm_setcsr(mxcsr);
	if (x87 != x87_default)
		_FPU_SETCW(x87);
}
