// SPDX-License-Identifier: MIT
/*
 * An entry is "binary | log | struct entry_footer", so the dynamic loader can open it where it
 * lies. It appears by rename() and never changes, so no process needs a lock. The first digit of
 * the key picks one of 16 folders, which keeps trimming cheap. They and the sources' folder
 * have equal shares of the capacity.
 */
#include "runtime/program/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/file.h"
#include "base/macros.h"
#include "base/settings.h"

#define ENTRY_VERSION 1
#define SHARES (16 + 1)
/* A hit renews an entry's time only when it is older than this. */
#define RENEW_SECONDS 600

struct entry_footer {
	struct cache_key key;
	uint64_t binary_size;
	uint64_t log_size;
	uint64_t binary_checksum;
	uint64_t log_checksum;
	uint64_t version;
};

struct aged_file {
	char name[40];
	struct timespec used;
	uint64_t size;
};

void build_output_free(struct build_output *output)
{
	free(output->binary);
	free(output->log);
	free(output->path);
	*output = (struct build_output){ 0 };
}

void build_output_finish(struct build_output *output, char **log)
{
	*log = output->log;
	output->log = NULL;
	build_output_free(output);
}

static void make_directories(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0700);
		*slash = '/';
	}
	mkdir(path, 0700);
}

void cache_open(struct cache *cache, const char *base, uint64_t capacity)
{
	struct stat status;
	char *path;

	*cache = (struct cache){ .capacity = capacity };
	if (!capacity || asprintf(&path, "%s/mica", base) < 0)
		return;
	if (access(path, F_OK))
		make_directories(path);
	/* Entries are code, so nobody else may be able to put one there. */
	if (!stat(path, &status) && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
	    !(status.st_mode & (S_IWGRP | S_IWOTH)))
		cache->directory = path;
	else
		free(path);
}

static struct cache user_cache;

static void open_user_cache(void)
{
	uint64_t capacity = mica_setting(MICA_SETTING_CACHE_SIZE) << 20;
	const char *xdg = secure_getenv("XDG_CACHE_HOME");
	const char *home = secure_getenv("HOME");
	char *base;

	if (xdg && xdg[0] == '/') {
		cache_open(&user_cache, xdg, capacity);
	} else if (home && home[0] == '/' && asprintf(&base, "%s/.cache", home) >= 0) {
		cache_open(&user_cache, base, capacity);
		free(base);
	}
}

const struct cache *cache_of_user(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, open_user_cache);
	return &user_cache;
}

static char *entry_path(const struct cache *cache, struct cache_key key)
{
	char *path;

	if (!cache->directory ||
	    asprintf(&path, "%s/%x/%016" PRIx64 "%016" PRIx64 ".so", cache->directory,
		     (unsigned int)(key.high >> 60), key.high, key.low) < 0)
		return NULL;
	return path;
}

static struct entry_footer footer_of(struct cache_key key, const char *binary, size_t binary_size,
				     const char *log, size_t log_size)
{
	return (struct entry_footer){ key,
				      binary_size,
				      log_size,
				      XXH3_64bits(binary, binary_size),
				      XXH3_64bits(log, log_size),
				      ENTRY_VERSION };
}

/* Split the entry that was read into output->binary. */
static bool unpack(struct cache_key key, struct build_output *output)
{
	struct entry_footer footer, expected;
	const char *log;
	size_t body;

	if (output->size < sizeof(footer))
		return false;
	body = output->size - sizeof(footer);
	memcpy(&footer, output->binary + body, sizeof(footer));
	if (footer.binary_size > body)
		return false;
	log = output->binary + footer.binary_size;
	expected =
		footer_of(key, output->binary, footer.binary_size, log, body - footer.binary_size);
	if (memcmp(&footer, &expected, sizeof(footer)))
		return false;
	output->size = footer.binary_size;
	output->log = footer.log_size ? strndup(log, footer.log_size) : NULL;
	return output->log || !footer.log_size;
}

bool cache_find(const struct cache *cache, struct cache_key key, struct build_output *output)
{
	struct stat status;
	bool found = false;
	int fd;

	*output = (struct build_output){ .path = entry_path(cache, key) };
	fd = output->path ? open(output->path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK) : -1;
	if (fd >= 0) {
		found = !fstat(fd, &status) && status.st_uid == geteuid() &&
			!mica_file_read(fd, &output->binary, &output->size) && unpack(key, output);
		if (found && status.st_mtime + RENEW_SECONDS < time(NULL))
			futimens(fd, NULL);
		close(fd);
	}
	if (!found)
		build_output_free(output);
	return found;
}

static int older_first(const void *left, const void *right)
{
	const struct timespec *a = &((const struct aged_file *)left)->used;
	const struct timespec *b = &((const struct aged_file *)right)->used;

	if (a->tv_sec != b->tv_sec)
		return a->tv_sec < b->tv_sec ? -1 : 1;
	return COMPARE(a->tv_nsec, b->tv_nsec);
}

/* On success the result owns @fd; else that is closed. */
static DIR *list_folder(int fd)
{
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);

	if (!folder && fd >= 0)
		close(fd);
	return folder;
}

/* Return the size of the files in @parent's folder @name, and with @remove delete it all. */
static uint64_t sweep_folder(int parent, const char *name, bool remove)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *folder = list_folder(fd);
	struct stat status;
	uint64_t size = 0;

	if (!folder)
		return 0;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
		    !S_ISREG(status.st_mode))
			continue;
		size += status.st_size;
		if (remove)
			unlinkat(fd, entry->d_name, 0);
	}
	closedir(folder);
	if (remove)
		unlinkat(parent, name, AT_REMOVEDIR);
	return size;
}

/* Remove the oldest files, and folders of files, until at most @limit bytes remain. */
static void trim(const char *folder, uint64_t limit)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *directory = list_folder(fd);
	struct aged_file *files = NULL;
	size_t count = 0, capacity = 0;
	uint64_t total = 0;

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		size_t length = strlen(entry->d_name);
		struct stat status;

		if (length >= sizeof(files->name) || entry->d_name[0] == '.' ||
		    fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
			continue;
		if (S_ISDIR(status.st_mode))
			status.st_size += (off_t)sweep_folder(fd, entry->d_name, false);
		if (count == capacity) {
			struct aged_file *more;

			capacity = 2 * capacity + 64;
			more = reallocarray(files, capacity, sizeof(*files));
			if (!more)
				break;
			files = more;
		}
		files[count] = (struct aged_file){ .used = status.st_mtim, .size = status.st_size };
		memcpy(files[count++].name, entry->d_name, length);
		total += status.st_size;
	}
	if (count && total > limit)
		qsort(files, count, sizeof(*files), older_first);
	for (size_t i = 0; i < count && total > limit; i++) {
		if (unlinkat(fd, files[i].name, 0))
			sweep_folder(fd, files[i].name, true);
		total -= files[i].size;
	}
	free(files);
	closedir(directory);
}

void cache_trim_sources(const struct cache *cache)
{
	char path[PATH_MAX];

	if (cache->directory &&
	    snprintf(path, sizeof(path), "%s/" CACHE_SOURCES, cache->directory) < PATH_MAX)
		trim(path, cache->capacity / SHARES);
}

static bool write_entry(char *temporary, const char *path, const struct entry_footer *footer,
			const struct build_output *output)
{
	int fd = mkostemp(temporary, O_CLOEXEC);
	bool written;

	if (fd < 0)
		return false;
	written = !mica_file_write(fd, output->binary, output->size) &&
		  !mica_file_write(fd, output->log, footer->log_size) &&
		  !mica_file_write(fd, footer, sizeof(*footer));
	if (!close(fd) && written && !rename(temporary, path))
		return true;
	unlink(temporary);
	return false;
}

void cache_store(const struct cache *cache, struct cache_key key, struct build_output *output)
{
	const char *log = output->log ? output->log : "";
	struct entry_footer footer = footer_of(key, output->binary, output->size, log, strlen(log));
	uint64_t size = footer.binary_size + footer.log_size + sizeof(footer);
	uint64_t limit = cache->capacity / SHARES;
	char *path = entry_path(cache, key);
	char *temporary, *slash;

	if (!path || size > limit ||
	    asprintf(&temporary, "%.*s/new.XXXXXX", (int)(strrchr(path, '/') - path), path) < 0) {
		free(path);
		return;
	}
	slash = strrchr(temporary, '/');
	*slash = '\0';
	mkdir(temporary, 0700);
	trim(temporary, limit - size);
	*slash = '/';

	if (write_entry(temporary, path, &footer, output))
		output->path = path;
	else
		free(path);
	free(temporary);
}
