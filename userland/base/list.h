/* SPDX-License-Identifier: MIT */
/* Circular doubly linked lists, with the interface that Linux made familiar. */
#ifndef MICA_BASE_LIST_H
#define MICA_BASE_LIST_H

#include <stdbool.h>

#include "base/macros.h"

struct list_head {
	struct list_head *next, *prev;
};

#define LIST_INITIALIZER(name) { &(name), &(name) }

static inline void list_init(struct list_head *head)
{
	head->next = head->prev = head;
}

static inline bool list_empty(const struct list_head *head)
{
	return head->next == head;
}

static inline void list_add(struct list_head *node, struct list_head *head)
{
	*node = (struct list_head){ head->next, head };
	head->next->prev = node;
	head->next = node;
}

static inline void list_add_tail(struct list_head *node, struct list_head *head)
{
	list_add(node, head->prev);
}

/* Leaves @node as an empty list, so removing it twice is harmless. */
static inline void list_del(struct list_head *node)
{
	node->prev->next = node->next;
	node->next->prev = node->prev;
	list_init(node);
}

static inline void list_move_tail(struct list_head *node, struct list_head *head)
{
	list_del(node);
	list_add_tail(node, head);
}

/* Leaves @list empty. */
static inline void list_splice_tail(struct list_head *list, struct list_head *head)
{
	if (list_empty(list))
		return;
	list->next->prev = head->prev;
	head->prev->next = list->next;
	list->prev->next = head;
	head->prev = list->prev;
	list_init(list);
}

#define list_first_entry(head, type, member) container_of((head)->next, type, member)

/* The entry that follows @node, or NULL at the end. */
#define list_entry_after(node, head, entry, member) \
	((node)->next == (head) ? NULL : container_of((node)->next, __typeof__(*(entry)), member))

#define list_for_each_entry(entry, head, member)                             \
	for ((entry) = list_entry_after(head, head, entry, member); (entry); \
	     (entry) = list_entry_after(&(entry)->member, head, entry, member))

/* The body may remove @entry. */
#define list_for_each_entry_safe(entry, after, head, member)                                       \
	for ((entry) = list_entry_after(head, head, entry, member);                                \
	     (entry) && ((after) = list_entry_after(&(entry)->member, head, entry, member), true); \
	     (entry) = (after))

#endif
