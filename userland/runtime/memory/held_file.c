// SPDX-License-Identifier: MIT
/* One descriptor for each piece of memory, however often it is mapped: a process may have only 1,024. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/guard.h"
#include "base/list.h"
#include "runtime/memory/memory_fd.h"

struct held_file {
	struct list_head link;
	dev_t device;
	ino_t inode;
	uint64_t label;
	int fd;
	size_t holders;
};

DEFINE_FORK_SAFE_MUTEX(lock, FORK_LEAF_LOCK);
static struct list_head files = LIST_INITIALIZER(files);

int held_file_get(int fd)
{
	uint64_t label = memory_fd_label(fd);
	struct held_file *file;
	struct stat status;

	if (fstat(fd, &status))
		return -1;
	guard(mutex, &lock);
	list_for_each_entry(file, &files, link) {
		if (file->device == status.st_dev && file->inode == status.st_ino &&
		    file->label == label) {
			file->holders++;
			return file->fd;
		}
	}
	file = malloc(sizeof(*file));
	if (!file)
		return -1;
	*file = (struct held_file){ .device = status.st_dev,
				    .inode = status.st_ino,
				    .label = label,
				    .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0),
				    .holders = 1 };
	if (file->fd < 0) {
		free(file);
		return -1;
	}
	list_add_tail(&file->link, &files);
	return file->fd;
}

void held_file_put(int held)
{
	struct held_file *file;

	guard(mutex, &lock);
	list_for_each_entry(file, &files, link) {
		if (file->fd == held && !--file->holders) {
			list_del(&file->link);
			close(file->fd);
			free(file);
			return;
		}
	}
}
