// SPDX-License-Identifier: MIT
/*
 * Mappings are in a tree by address. Each node also has the box round all that its subtree writes,
 * so the search for an overlap enters only subtrees that lie near.
 */
#include "api/opencl/mappings.h"

#include <stdlib.h>

#include "api/opencl/error.h"
#include "base/guard.h"

struct box {
	size_t start[3], end[3];
};

struct entry {
	struct tree_node node;
	struct cl_mapping mapping;
	uintptr_t identity; /* it tells equal mappings apart, and is 0 in a key */
	struct box written;
};

static struct entry *entry_of(const struct tree_node *node)
{
	return container_of(node, struct entry, node);
}

static struct box written_by(const struct cl_mapping *mapping)
{
	struct box box = { .start = { SIZE_MAX, SIZE_MAX, SIZE_MAX } };

	for (int i = 0; mapping->writes && i < 3; i++) {
		box.start[i] = mapping->region.origin[i];
		box.end[i] = box.start[i] + mapping->region.size[i];
	}
	return box;
}

static bool overlap(const struct box *a, const struct box *b)
{
	for (int i = 0; i < 3; i++)
		if (a->start[i] >= b->end[i] || b->start[i] >= a->end[i])
			return false;
	return true;
}

static int compare_entries(const struct tree_node *left, const struct tree_node *right)
{
	const struct entry *a = entry_of(left), *b = entry_of(right);

	if (a->mapping.address != b->mapping.address)
		return COMPARE((uintptr_t)a->mapping.address, (uintptr_t)b->mapping.address);
	return COMPARE(b->mapping.writes, a->mapping.writes) ?: COMPARE(a->identity, b->identity);
}

static void bound_subtree(struct tree_node *node)
{
	struct box box = written_by(&entry_of(node)->mapping);

	for (int side = 0; side < 2; side++) {
		for (int i = 0; node->child[side] && i < 3; i++) {
			const struct box *below = &entry_of(node->child[side])->written;

			box.start[i] = MIN(box.start[i], below->start[i]);
			box.end[i] = MAX(box.end[i], below->end[i]);
		}
	}
	entry_of(node)->written = box;
}

static const struct tree_ops by_address = { compare_entries, bound_subtree };

static bool is_written(const struct tree_node *tree, const struct box *box)
{
	struct box own;

	if (!tree || !overlap(&entry_of(tree)->written, box))
		return false;
	own = written_by(&entry_of(tree)->mapping);
	return overlap(&own, box) || is_written(tree->child[0], box) ||
	       is_written(tree->child[1], box);
}

static void remove_entry(cl_mem memory, struct tree_node *node)
{
	tree_remove(&memory->mappings, node, &by_address);
	memory->mapping_count--;
	free(entry_of(node));
}

cl_int cl_add_mapping(cl_mem memory, const struct cl_mapping *mapping)
{
	const struct box box = written_by(mapping);
	struct entry *entry = malloc(sizeof(*entry));
	bool clashes;

	if (!entry)
		return CL_OUT_OF_HOST_MEMORY;
	*entry = (struct entry){ .mapping = *mapping, .identity = (uintptr_t)entry };
	pthread_mutex_lock(&memory->lock);
	clashes = is_written(memory->mappings, &box);
	if (!clashes) {
		tree_insert(&memory->mappings, &entry->node, &by_address);
		memory->mapping_count++;
		memory->remove_mapping = remove_entry;
	}
	pthread_mutex_unlock(&memory->lock);
	if (!clashes)
		return CL_SUCCESS;
	free(entry);
	return cl_refuse(memory->handle.context, CL_INVALID_OPERATION,
			 "part of the region is mapped for writing already");
}

bool cl_remove_mapping(cl_mem memory, const void *address, struct cl_mapping *removed)
{
	const struct entry key = { .mapping = { .address = (void *)address, .writes = true } };
	struct tree_node *node;

	guard(mutex, &memory->lock);
	node = tree_lower_bound(memory->mappings, &key.node, &by_address);
	if (!node || entry_of(node)->mapping.address != address)
		return false;
	*removed = entry_of(node)->mapping;
	remove_entry(memory, node);
	return true;
}
