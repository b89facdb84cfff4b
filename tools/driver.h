/* SPDX-License-Identifier: MIT */
/* The driver library that belongs to this copy of the command. */
#ifndef MICA_TOOLS_DRIVER_H
#define MICA_TOOLS_DRIVER_H

/* The absolute path of @part, below the prefix, to be freed. If there is none, say so: NULL. */
char *part_path(const char *part, const char *description);
/* The same for libmica.so. */
char *driver_path(void);

/* Make mica the only device of the programs that we start. On failure, say why and return -1. */
int driver_select(void);

#endif
