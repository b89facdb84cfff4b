/* SPDX-License-Identifier: MIT */
/*
 * What a descriptor of memory stands for. Applications pass bare descriptors between processes, so
 * each must say by itself where in its file the memory lies. A label in the file holds that.
 *
 * - A file of one allocation has its label in its last page.
 * - The pool is a file of many allocations. Each export has an open file description of its own,
 *   which holds a read lock on its label. The lock travels with the descriptor, and lasts until the
 *   last copy and the last mapping have gone. So it also tells the owner who still uses the pages.
 * - Any other file, such as a dma-buf, is memory from its first byte to its last.
 */
#ifndef MICA_RUNTIME_MEMORY_MEMORY_FD_H
#define MICA_RUNTIME_MEMORY_MEMORY_FD_H

#include <stdbool.h>
#include <stdint.h>

/* A pool is sparse, and known by its size. Memory lies in its first half, labels in the second. */
#define POOL_FILE_BYTES ((uint64_t)1 << 58)

struct file_extent {
	uint64_t offset, size;
};

/* Return false if @fd stands for no memory. */
bool memory_fd_locate(int fd, struct file_extent *extent);
/* Where its label is if @fd is of a pool, and otherwise 0. With the inode, it names the memory. */
uint64_t memory_fd_label(int fd);
/* A descriptor for the memory with that @label in the file at @path, or -1 if it has been freed. */
int memory_fd_open(const char *path, uint64_t label);

bool memory_fd_is_dma_buf(int fd);
/* A new dma-buf of the first @size bytes of the memory, or a negative errno. It needs udmabuf. */
int memory_fd_make_dma_buf(int fd, uint64_t size);

/* held_file.c: a shared descriptor of the memory that @fd stands for, or -1. @fd stays the caller's. */
int held_file_get(int fd);
void held_file_put(int held);

/* The rest is for the process that made the file. */
bool memory_fd_write_label(int file, uint64_t label, struct file_extent extent);
/* Erase a label of @pool. Return false if a descriptor or a mapping still holds it. */
bool memory_fd_erase_label(int pool, uint64_t label);

#endif
