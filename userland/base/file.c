// SPDX-License-Identifier: MIT
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"

int mica_file_read(int fd, char **bytes, size_t *size)
{
	struct stat status;
	size_t done = 0;
	char *block;

	if (fstat(fd, &status))
		return -errno;
	block = malloc(status.st_size + 1);
	if (!block)
		return -ENOMEM;
	while (done < (size_t)status.st_size) {
		ssize_t got =
			TEMP_FAILURE_RETRY(pread(fd, block + done, status.st_size - done, done));

		if (got <= 0) {
			free(block);
			return -EIO;
		}
		done += got;
	}
	block[done] = '\0';
	*bytes = block;
	*size = done;
	return 0;
}

int mica_file_write(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put =
			TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (put < 0)
			return -errno;
		done += put;
	}
	return 0;
}

int mica_file_read_text(char *text, size_t capacity, const char *format, ...)
{
	char path[PATH_MAX];
	va_list arguments;
	ssize_t got;
	int fd;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);

	text[0] = '\0';
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	got = read(fd, text, capacity - 1);
	close(fd);
	if (got < 0)
		return -EIO;
	text[got] = '\0';
	return 0;
}

int mica_file_in_memory(const char *name, const void *bytes, size_t size)
{
	int fd = memfd_create(name, MFD_CLOEXEC);
	int error;

	if (fd < 0)
		return -errno;
	error = mica_file_write(fd, bytes, size);
	if (error)
		close(fd);
	return error ? error : fd;
}

size_t mica_descriptor_share(size_t share, size_t most)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_NOFILE, &limit) ? 0 : MIN(limit.rlim_cur / share, most);
}
