/* SPDX-License-Identifier: MIT */
/*
 * How an engine calls a compiled kernel. Any change here raises MICA_KERNEL_ABI, which makes the
 * runtime rebuild stored binaries from the IR that they carry. So does fixing a miscompilation.
 */
#ifndef MICA_ABI_DISPATCH_H
#define MICA_ABI_DISPATCH_H

#include <stdint.h>

#define MICA_KERNEL_ABI 2

/* Of the argument block, local memory, each local argument and scratch memory: a long16. */
#define MICA_KERNEL_ALIGNMENT 128
/* A kernel may read, and write back unchanged, this many bytes on either side of local memory. */
#define MICA_LOCAL_MARGIN 1024
/* The most work-items that a kernel runs at once. */
#define MICA_MAX_LANES 64
#define MICA_MAX_GROUP_ITEMS 4096
/* Stack that a kernel may use. Private arrays are not part of it: they are in scratch memory. */
#define MICA_KERNEL_STACK_BYTES (4u << 20)

/* What all work-groups of one launch share. An unused dimension has size 1 and offset 0. */
struct mica_dispatch {
	uint64_t global_size[3];
	uint64_t global_offset[3];
	uint64_t group_count[3];
	/* As enqueued: the last group of a non-uniform launch is smaller. */
	uint32_t local_size[3];
	uint32_t work_dim;
	/*
	 * Bytes in the largest object that an argument points into. While this is small, a 32-bit
	 * index cannot wrap between two neighbouring items that both use it.
	 */
	uint64_t largest_object;
	/* The address of a struct mica_printf_buffer, for MICA_KERNEL_PRINTS. */
	uint64_t printf_buffer;
	/* How much local and scratch memory a group has: this tells where a generic pointer points. */
	uint64_t local_bytes;
	uint64_t scratch_bytes;
};

struct mica_group {
	uint64_t id[3];
	uint32_t size[3];
	uint32_t reserved;
};

/*
 * Run one work-group to its end.
 *
 * @arguments: laid out as the kernel's struct mica_argument_info entries say.
 * @local: the kernel's own local variables, then its local arguments.
 * @scratch: mica_kernel_scratch_bytes() of memory whose contents do not matter.
 *
 * The thread must round to nearest, with exceptions masked and denormals kept.
 */
typedef void mica_kernel_entry(const void *arguments, const struct mica_dispatch *dispatch,
			       const struct mica_group *group, void *local, void *scratch);

#endif
