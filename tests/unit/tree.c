// SPDX-License-Identifier: MIT
/* Ordered sets, against an array of flags. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/macros.h"
#include "base/tree.h"

#define ITEMS 20000

/* An item's key is its place in this array. */
static struct item {
	struct tree_node node;
	bool is_member;
	int count, height; /* of its subtree */
} items[ITEMS];

static const struct item *item_of(const struct tree_node *node)
{
	static const struct item none;

	return node ? container_of(node, struct item, node) : &none;
}

static int compare_items(const struct tree_node *a, const struct tree_node *b)
{
	return COMPARE(a, b);
}

static void summarise(struct tree_node *node)
{
	const struct item *left = item_of(node->child[0]), *right = item_of(node->child[1]);
	struct item *item = container_of(node, struct item, node);

	item->count = 1 + left->count + right->count;
	item->height = 1 + MAX(left->height, right->height);
}

static const struct tree_ops ops = { compare_items, summarise };

static const struct tree_node *first_member_from(int key)
{
	while (key < ITEMS && !items[key].is_member)
		key++;
	return key < ITEMS ? &items[key].node : NULL;
}

static void tree_stays_ordered_shallow_and_summarised(void **state)
{
	struct tree_node *root = NULL;
	unsigned int seed = 1;
	int count = 0;

	/* The first pass inserts in rising order, which is the worst for a plain search tree. */
	for (int step = 0; step < 5 * ITEMS; step++) {
		struct item *item = &items[step < ITEMS ? step : rand_r(&seed) % ITEMS];
		int key = rand_r(&seed) % MIN(step + 1, ITEMS);

		if (item->is_member)
			tree_remove(&root, &item->node, &ops);
		else
			tree_insert(&root, &item->node, &ops);
		item->is_member = !item->is_member;
		count += item->is_member ? 1 : -1;

		assert_int_equal(item_of(root)->count, count);
		assert_in_range(item_of(root)->height, 1, 80);
		assert_ptr_equal(tree_first(root), first_member_from(0));
		assert_ptr_equal(tree_lower_bound(root, &items[key].node, &ops),
				 first_member_from(key));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tree_stays_ordered_shallow_and_summarised),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
