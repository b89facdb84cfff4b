// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Address spaces: an AVL tree of bindings, and the one place where an address becomes a pointer. */
#include "kmod/streamer/internal.h"

#define BINDING_ALIGNMENT 8

static unsigned int height_of(const struct streamer_binding *tree)
{
	return tree ? tree->height : 0;
}

static void update_height(struct streamer_binding *tree)
{
	unsigned int left = height_of(tree->child[0]), right = height_of(tree->child[1]);

	tree->height = 1 + (left > right ? left : right);
}

/* Make the child on @side the root. */
static struct streamer_binding *rotate(struct streamer_binding *tree, bool side)
{
	struct streamer_binding *root = tree->child[side];

	tree->child[side] = root->child[!side];
	root->child[!side] = tree;
	update_height(tree);
	update_height(root);
	return root;
}

static struct streamer_binding *rebalance(struct streamer_binding *tree)
{
	bool side = height_of(tree->child[1]) > height_of(tree->child[0]);
	struct streamer_binding *taller = tree->child[side];

	update_height(tree);
	if (!taller || taller->height < height_of(tree->child[!side]) + 2)
		return tree;
	if (taller->child[!side] && taller->child[!side]->height > height_of(taller->child[side]))
		tree->child[side] = rotate(taller, !side);
	return rotate(tree, side);
}

/* This and tree_remove() recurse to the tree's height: under 30 for a million bindings. */
static struct streamer_binding *tree_insert(struct streamer_binding *tree,
					    struct streamer_binding *binding)
{
	bool side;

	if (!tree)
		return binding;
	side = binding->address > tree->address;
	tree->child[side] = tree_insert(tree->child[side], binding);
	return rebalance(tree);
}

static struct streamer_binding *tree_remove(struct streamer_binding *tree,
					    const struct streamer_binding *binding)
{
	bool side = binding->address > tree->address;
	struct streamer_binding *next = tree->child[1];

	if (tree != binding) {
		tree->child[side] = tree_remove(tree->child[side], binding);
		return rebalance(tree);
	}
	if (!next)
		return tree->child[0];
	while (next->child[0])
		next = next->child[0];
	next->child[1] = tree_remove(tree->child[1], next);
	next->child[0] = tree->child[0];
	return rebalance(next);
}

static struct streamer_binding *find_overlap(const struct streamer_space *space, __u64 first,
					     __u64 last)
{
	struct streamer_binding *tree = space->bindings;

	while (tree && (last < tree->address || first >= tree->address + tree->size))
		tree = tree->child[first > tree->address];
	return tree;
}

void streamer_space_init(struct streamer_space *space, struct streamer *streamer)
{
	memset(space, 0, sizeof(*space));
	space->streamer = streamer;
	run_queue_init(&space->runnable);
	link_init(&space->waiters);
	link_init(&space->contexts);
	link_init(&space->ungathered);
}

int streamer_bind(struct streamer_space *space, struct streamer_binding *binding)
{
	__u64 end = binding->address + binding->size;

	if (end <= binding->address ||
	    (binding->address | binding->size | binding->offset) & (BINDING_ALIGNMENT - 1))
		return -EINVAL;
	if (find_overlap(space, binding->address, end - 1))
		return -EEXIST;

	binding->child[0] = NULL;
	binding->child[1] = NULL;
	binding->height = 1;
	space->bindings = tree_insert(space->bindings, binding);
	return 0;
}

struct streamer_binding *streamer_lookup(const struct streamer_space *space, __u64 address)
{
	return find_overlap(space, address, address);
}

void streamer_unbind(struct streamer_space *space, struct streamer_binding *binding)
{
	space->bindings = tree_remove(space->bindings, binding);
	space->generation++;
	waiters_unbound(space, binding);
}

/* Whether @binding, which may be NULL, holds the whole range. */
bool binding_access(const struct streamer_binding *binding, __u64 address, __u64 size,
		    struct access *access)
{
	__u64 offset;

	if (!binding)
		return false;
	offset = address - binding->address;
	if (offset >= binding->size || size > binding->size - offset)
		return false;
	access->object = binding->object;
	access->memory = (char *)binding->object->memory + binding->offset +
			 shared_index(offset, binding->size);
	return true;
}

static enum mica_fault_cause translate(struct streamer_context *context, __u64 address,
				       unsigned int size, enum access_kind kind,
				       struct access *access)
{
	struct streamer_binding **recent = &context->recent[kind != ACCESS_FETCH];

	if (context->generation != context->space->generation) {
		context->generation = context->space->generation;
		memset(context->recent, 0, sizeof(context->recent));
	}
	if (!binding_access(*recent, address, size, access)) {
		*recent = streamer_lookup(context->space, address);
		if (!binding_access(*recent, address, size, access))
			return MICA_FAULT_UNBOUND;
	}
	if (kind == ACCESS_WRITE && (*recent)->read_only)
		return MICA_FAULT_READ_ONLY;
	return MICA_FAULT_NONE;
}

bool context_access(struct streamer_context *context, __u64 address, unsigned int size,
		    unsigned int alignment, enum access_kind kind, struct access *access)
{
	enum mica_fault_cause cause = MICA_FAULT_ALIGNMENT;

	if (!(address & (alignment - 1)))
		cause = translate(context, address, size, kind, access);
	if (cause == MICA_FAULT_NONE)
		return true;
	context_fault(context, cause, address);
	return false;
}

/* Whoever sees a store also sees all that the context wrote before it. */
bool context_store(struct streamer_context *context, __u64 address, __u64 value, unsigned int bytes)
{
	struct access access;

	if (!context_access(context, address, bytes, bytes, ACCESS_WRITE, &access))
		return false;
	if (bytes == sizeof(__u64))
		shared_release((__u64 *)access.memory, value);
	else
		shared_release((__u32 *)access.memory, (__u32)value);
	waiters_written(streamer_of(context), &access, bytes);
	return true;
}
