/* SPDX-License-Identifier: MIT */
/* What GLib's containers lack. Each loop declares @it, of the pointer type @type. */
#ifndef MICA_BASE_CONTAINERS_H
#define MICA_BASE_CONTAINERS_H

#include <glib.h>

/* The elements of the GPtrArray @array, as @type. The body may append more. */
#define for_each_pointer(type, it, array)                                                        \
	for (struct {                                                                            \
		     guint index;                                                                \
		     bool running;                                                               \
	     } it##_at = { 0, true };                                                            \
	     it##_at.running; it##_at.running = false)                                           \
		for (type it;                                                                    \
		     it##_at.index < (array)->len && (it = (array)->pdata[it##_at.index], true); \
		     it##_at.index++)

/* The address of each element of the GArray @array, which may be NULL and must keep its length. */
#define for_each_element(type, it, array)                    \
	for (type it = (array) ? (type)(array)->data : NULL; \
	     it && it < (type)(array)->data + (array)->len; it++)

/* The values of the GHashTable @table, which the body must not change. */
#define for_each_value(type, it, table)                                        \
	for (GHashTableIter it##_at,                                           \
	     *it##_once = (g_hash_table_iter_init(&it##_at, table), &it##_at); \
	     it##_once; it##_once = NULL)                                      \
		for (type it; g_hash_table_iter_next(&it##_at, NULL, (gpointer *)&it);)

/* The value for @key in @table. If there is none, add one of @size zero bytes, from g_malloc(). */
static inline void *table_get(GHashTable *table, const void *key, size_t size)
{
	void *value = g_hash_table_lookup(table, key);

	if (!value)
		g_hash_table_insert(table, (gpointer)key, value = g_malloc0(size));
	return value;
}

#endif
