/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* Circular lists. The streamer builds in the kernel and in the library, so it can use neither's. */
#ifndef MICA_STREAMER_LINK_H
#define MICA_STREAMER_LINK_H

#include "kmod/streamer/freestanding.h"

#define link_owner(node, type, member) ((type *)((char *)(node) - offsetof(type, member)))

/* The body may remove @node, but no other. */
#define for_each_link(node, after, head) \
	for (node = (head)->next; after = node->next, node != (head); node = after)

static inline void link_init(struct streamer_link *link)
{
	link->next = link;
	link->previous = link;
}

static inline bool link_is_alone(const struct streamer_link *link)
{
	return link->next == link;
}

/* With a list's head as @next, this appends. */
static inline void link_insert_before(struct streamer_link *link, struct streamer_link *next)
{
	link->next = next;
	link->previous = next->previous;
	next->previous->next = link;
	next->previous = link;
}

static inline void link_remove(struct streamer_link *link)
{
	link->previous->next = link->next;
	link->next->previous = link->previous;
	link_init(link);
}

#endif
