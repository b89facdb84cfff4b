// SPDX-License-Identifier: MIT
/* A hold is a userfaultfd that nobody reads: closing it wakes the threads that have faulted. */
#include "runtime/write_hold.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/macros.h"

int write_hold_begin(void *pages, size_t size)
{
	const struct uffdio_range range = { (uintptr_t)pages, size };
	struct uffdio_api api = { .api = UFFD_API };
	struct uffdio_register watch = { .range = range, .mode = UFFDIO_REGISTER_MODE_WP };
	struct uffdio_writeprotect protect = { range, UFFDIO_WRITEPROTECT_MODE_WP };
	int hold = syscall(SYS_userfaultfd, O_CLOEXEC);

	/* This needs no privilege, but a system call that stores to the pages then gets EFAULT. */
	if (hold < 0)
		hold = syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
	if (hold < 0)
		return -1;
	/* Only pages that are mapped can be protected. A load maps the shared page of zeros. */
	for (size_t at = 0; at < size; at += PAGE_BYTES)
		(void)((volatile char *)pages)[at];
	if (!ioctl(hold, UFFDIO_API, &api) && !ioctl(hold, UFFDIO_REGISTER, &watch) &&
	    !ioctl(hold, UFFDIO_WRITEPROTECT, &protect))
		return hold;
	close(hold);
	return -1;
}

void write_hold_end(int hold)
{
	if (hold >= 0)
		close(hold);
}
