/* SPDX-License-Identifier: MIT */
/*
 * Work that nothing waits for. It runs one piece at a time, at low priority, on a thread that ends
 * when none is left. A fork or an exit abandons it.
 */
#ifndef MICA_RUNTIME_PROGRAM_BACKGROUND_H
#define MICA_RUNTIME_PROGRAM_BACKGROUND_H

#include <stdbool.h>

#include "base/list.h"

struct background_work {
	struct list_head link;
	/* It may free the work. */
	void (*run)(struct background_work *work);
};

/* Return false if no thread can be had for it. */
bool background_add(struct background_work *work);
/*
 * Work calls the dynamic loader only between these. An application that knows of no other thread may
 * fork at any time, and its child would find the loader's lists half changed.
 */
void background_hold_forks(void);
void background_allow_forks(void);
/* Wait until none is left. */
void background_wait(void);

#endif
