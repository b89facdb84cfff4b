// SPDX-License-Identifier: MIT
#include "runtime/held_file.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fork.h"
#include "base/list.h"

struct held_file {
	struct list_head link;
	dev_t device;
	ino_t inode;
	int fd;
	size_t holders;
};

DEFINE_FORK_SAFE_MUTEX(lock, FORK_LEAF_LOCK);
static struct list_head files = LIST_INITIALIZER(files);

static struct held_file *find_or_add(int fd, const struct stat *status)
{
	struct held_file *file;

	list_for_each_entry(file, &files, link)
		if (file->device == status->st_dev && file->inode == status->st_ino)
			return file;
	file = malloc(sizeof(*file));
	if (!file)
		return NULL;
	*file = (struct held_file){ .device = status->st_dev,
				    .inode = status->st_ino,
				    .fd = fcntl(fd, F_DUPFD_CLOEXEC, 0) };
	if (file->fd < 0) {
		free(file);
		return NULL;
	}
	list_add_tail(&file->link, &files);
	return file;
}

int held_file_get(int fd)
{
	struct held_file *file;
	struct stat status;

	if (fstat(fd, &status))
		return -1;
	pthread_mutex_lock(&lock);
	file = find_or_add(fd, &status);
	if (file)
		file->holders++;
	pthread_mutex_unlock(&lock);
	return file ? file->fd : -1;
}

void held_file_put(int held)
{
	struct held_file *file;

	pthread_mutex_lock(&lock);
	list_for_each_entry(file, &files, link) {
		if (file->fd != held)
			continue;
		if (!--file->holders) {
			list_del(&file->link);
			close(file->fd);
			free(file);
		}
		break;
	}
	pthread_mutex_unlock(&lock);
}
