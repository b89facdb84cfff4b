/* SPDX-License-Identifier: MIT */
/* The driver library that belongs to this copy of the command. */
#ifndef MICA_TOOLS_DRIVER_H
#define MICA_TOOLS_DRIVER_H

/* The absolute path of libmica.so, to be freed. If there is none, say so and return NULL. */
char *driver_path(void);

/* Make mica the only device of the programs that we start. On failure, say why and return -1. */
int driver_select(void);

#endif
