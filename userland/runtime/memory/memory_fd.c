// SPDX-License-Identifier: MIT
#include "runtime/memory/memory_fd.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/udmabuf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/macros.h"

#define LABEL_MAGIC "mica allocation"

struct label {
	char magic[sizeof(LABEL_MAGIC)];
	struct file_extent extent;
};

static bool read_label(int fd, uint64_t at, struct file_extent *extent)
{
	struct label label;

	if (pread(fd, &label, sizeof(label), (off_t)at) != sizeof(label) ||
	    memcmp(label.magic, LABEL_MAGIC, sizeof(label.magic)) != 0 ||
	    label.extent.offset > at || label.extent.size > at - label.extent.offset)
		return false;
	*extent = label.extent;
	return true;
}

bool memory_fd_write_label(int file, uint64_t label, struct file_extent extent)
{
	const struct label written = { LABEL_MAGIC, extent };

	return pwrite(file, &written, sizeof(written), (off_t)label) == sizeof(written);
}

static bool lock_label(int fd, uint64_t label, short type)
{
	struct flock lock = { .l_type = type, .l_start = (off_t)label, .l_len = 1 };

	return !fcntl(fd, F_OFD_SETLK, &lock);
}

bool memory_fd_erase_label(int pool, uint64_t label)
{
	if (!lock_label(pool, label, F_WRLCK))
		return false;
	fallocate(pool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)label, PAGE_BYTES);
	lock_label(pool, label, F_UNLCK);
	return true;
}

/* Only fdinfo shows a description's own locks. The line ends with the last byte that is locked. */
uint64_t memory_fd_label(int fd)
{
	char text[512], *line;
	struct stat file;

	if (fstat(fd, &file) || file.st_size != POOL_FILE_BYTES ||
	    mica_file_read_text(text, sizeof(text), "/proc/thread-self/fdinfo/%d", fd))
		return 0;
	line = strstr(text, "OFDLCK ");
	return line ? strtoull(strrchr(strsep(&line, "\n"), ' '), NULL, 10) : 0;
}

bool memory_fd_locate(int fd, struct file_extent *extent)
{
	struct stat file;

	if (fstat(fd, &file) || !file.st_size)
		return false;
	if (file.st_size == POOL_FILE_BYTES)
		return read_label(fd, memory_fd_label(fd), extent);
	if (!read_label(fd, file.st_size - PAGE_BYTES, extent))
		*extent = (struct file_extent){ 0, file.st_size };
	return true;
}

int memory_fd_open(const char *path, uint64_t label)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	struct file_extent extent;

	/* The lock comes first, so the owner cannot erase a label that has been found here. */
	if (fd < 0 || !label || (lock_label(fd, label, F_RDLCK) && read_label(fd, label, &extent)))
		return fd;
	close(fd);
	return -1;
}

bool memory_fd_is_dma_buf(int fd)
{
	struct statfs system;

	return !fstatfs(fd, &system) && system.f_type == DMA_BUF_MAGIC;
}

int memory_fd_make_dma_buf(int fd, uint64_t size)
{
	struct udmabuf_create request = { .memfd = fd,
					  .flags = UDMABUF_FLAGS_CLOEXEC,
					  .size = ROUND_UP(size, PAGE_BYTES) };
	struct file_extent extent;
	int maker, dma_buf;

	if (!memory_fd_locate(fd, &extent))
		return -EINVAL;
	request.offset = extent.offset;
	maker = open("/dev/udmabuf", O_RDWR | O_CLOEXEC);
	if (maker < 0)
		return -errno;
	/* Linux insists on the seal. If it cannot be set, the ioctl says so. */
	fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK);
	dma_buf = ioctl(maker, UDMABUF_CREATE, &request);
	if (dma_buf < 0)
		dma_buf = -errno;
	close(maker);
	return dma_buf;
}
