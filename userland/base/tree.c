// SPDX-License-Identifier: MIT
/*
 * A treap: a search tree by key, and a heap by a hash of each node's address. It has the shape that
 * inserting in random order would give, so the recursion here is about 50 deep for a million nodes.
 */
#include "base/tree.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

static uint64_t priority_of(const struct tree_node *node)
{
	uintptr_t address = (uintptr_t)node;

	return XXH3_64bits(&address, sizeof(address));
}

static struct tree_node *with_child(struct tree_node *node, bool side, struct tree_node *child,
				    const struct tree_ops *ops)
{
	node->child[side] = child;
	if (ops->update)
		ops->update(node);
	return node;
}

static struct tree_node *insert(struct tree_node *tree, struct tree_node *node,
				const struct tree_ops *ops)
{
	struct tree_node *below;
	bool side;

	if (!tree) {
		node->child[0] = NULL;
		return with_child(node, 1, NULL, ops);
	}
	side = ops->compare(node, tree) > 0;
	below = insert(tree->child[side], node, ops);
	if (below != node || priority_of(node) < priority_of(tree))
		return with_child(tree, side, below, ops);
	return with_child(node, !side, with_child(tree, side, node->child[!side], ops), ops);
}

void tree_insert(struct tree_node **root, struct tree_node *node, const struct tree_ops *ops)
{
	*root = insert(*root, node, ops);
}

static struct tree_node *merge(struct tree_node *lesser, struct tree_node *greater,
			       const struct tree_ops *ops)
{
	if (!lesser || !greater)
		return lesser ?: greater;
	if (priority_of(lesser) > priority_of(greater))
		return with_child(lesser, 1, merge(lesser->child[1], greater, ops), ops);
	return with_child(greater, 0, merge(lesser, greater->child[0], ops), ops);
}

static struct tree_node *without(struct tree_node *tree, const struct tree_node *node,
				 const struct tree_ops *ops)
{
	bool side;

	if (tree == node)
		return merge(tree->child[0], tree->child[1], ops);
	side = ops->compare(node, tree) > 0;
	return with_child(tree, side, without(tree->child[side], node, ops), ops);
}

void tree_remove(struct tree_node **root, struct tree_node *node, const struct tree_ops *ops)
{
	*root = without(*root, node, ops);
}

struct tree_node *tree_first(struct tree_node *root)
{
	while (root && root->child[0])
		root = root->child[0];
	return root;
}

struct tree_node *tree_lower_bound(struct tree_node *root, const struct tree_node *key,
				   const struct tree_ops *ops)
{
	struct tree_node *found = NULL;

	while (root) {
		bool is_less = ops->compare(root, key) < 0;

		if (!is_less)
			found = root;
		root = root->child[is_less];
	}
	return found;
}
