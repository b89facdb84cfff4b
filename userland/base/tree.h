/* SPDX-License-Identifier: MIT */
/*
 * Ordered sets with nodes embedded in the items. Unlike tsearch(), inserting cannot fail, and a node
 * can keep a summary of its subtree. An empty tree is a NULL root. Each call takes logarithmic time.
 */
#ifndef MICA_BASE_TREE_H
#define MICA_BASE_TREE_H

struct tree_node {
	struct tree_node *child[2]; /* the lesser items, then the greater */
};

struct tree_ops {
	/* Negative, 0 or positive. No two items of a tree may be equal. */
	int (*compare)(const struct tree_node *a, const struct tree_node *b);
	/* The children of @node have changed, and are up to date themselves. May be NULL. */
	void (*update)(struct tree_node *node);
};

void tree_insert(struct tree_node **root, struct tree_node *node, const struct tree_ops *ops);
/* @node must be in the tree. */
void tree_remove(struct tree_node **root, struct tree_node *node, const struct tree_ops *ops);

/* The least item, or NULL. */
struct tree_node *tree_first(struct tree_node *root);
/* The least item that is not less than @key, or NULL. */
struct tree_node *tree_lower_bound(struct tree_node *root, const struct tree_node *key,
				   const struct tree_ops *ops);

#endif
