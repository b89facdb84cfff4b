/* SPDX-License-Identifier: MIT */
/* One descriptor for each file of memory, however often it is mapped: a process may have only 1,024. */
#ifndef MICA_RUNTIME_HELD_FILE_H
#define MICA_RUNTIME_HELD_FILE_H

/* A descriptor of the file that @fd names, or -1. @fd stays the caller's. */
int held_file_get(int fd);
void held_file_put(int held);

#endif
