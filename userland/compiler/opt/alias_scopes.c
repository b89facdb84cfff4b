// SPDX-License-Identifier: MIT
/*
 * alias_scopes: tell LLVM and the later passes which accesses cannot meet. Each local object is apart
 * from all other memory, and so is each buffer or image that the launch gives as apart.
 *
 * Scopes on accesses say nothing about a barrier, which therefore still orders them all. A noalias
 * parameter would let a load move across it.
 *
 * Needs item functions in which local variables are still variables.
 * Leaves out atomic and volatile accesses, by which programs order others without a fence, and
 *   pointers that are loaded or may come from two objects.
 */
#include <llvm-c/DebugInfo.h>

#include "abi/image.h"
#include "compiler/ir/assume.h"
#include "compiler/ir/item.h"
#include "compiler/ir/pass.h"

/* Each access lists all objects but its own, so the metadata grows with the square of this. */
#define MOST_OBJECTS 48

struct object {
	/* A local variable, or NULL for argument @index. */
	LLVMValueRef variable;
	int index;
	GPtrArray *accesses;
	bool is_written;
	LLVMMetadataRef scope;
};

/* The image argument whose pixels @origin is the address of, or -1. */
static int image_of(const struct kernel *kernel, LLVMValueRef origin)
{
	LLVMValueRef load = LLVMIsAIntToPtrInst(origin) ? LLVMGetOperand(origin, 0) : NULL;
	uint64_t within;
	int index;

	_Static_assert(offsetof(struct mica_image_descriptor, address) == 0, "it comes first");
	if (!load || !LLVMIsALoadInst(load))
		return -1;
	index = item_argument_read_by(kernel, ir_base_object(ir_address(load)), &within);
	return index >= 0 && kernel->arguments[index].info.kind == MICA_ARGUMENT_IMAGE ? index : -1;
}

/* The argument whose memory @pointer, which has the one @origin, points into. Or -1. */
static int argument_of(const struct kernel *kernel, LLVMValueRef origin)
{
	uint64_t within;
	int index = item_argument_read_by(kernel, origin, &within);

	if (index < 0)
		return image_of(kernel, origin);
	return kernel->arguments[index].info.kind == MICA_ARGUMENT_GLOBAL ? index : -1;
}

static struct object *find_object(GPtrArray *objects, LLVMValueRef variable, int index)
{
	struct object *added;

	for_each_pointer(struct object *, object, objects)
		if (object->variable == variable && object->index == index)
			return object;
	if (objects->len == MOST_OBJECTS)
		return NULL;
	added = g_new(struct object, 1);
	*added = (struct object){ variable, index, .accesses = g_ptr_array_new() };
	g_ptr_array_add(objects, added);
	return added;
}

static void sort_access(struct kernel *kernel, GPtrArray *objects, LLVMValueRef access)
{
	g_autoptr(GPtrArray) origins = item_origins(ir_address(access));
	LLVMValueRef origin = origins->len == 1 ? origins->pdata[0] : NULL;
	struct object *object = NULL;
	int index = -1;

	if (!origin)
		return;
	if (LLVMIsAGlobalVariable(origin) && ir_space(origin) == SPACE_LOCAL) {
		object = find_object(objects, origin, -1);
	} else if (origin == LLVMGetParam(kernel->item, ITEM_LOCAL)) {
		/* All local arguments count as one object. */
		object = find_object(objects, origin, -1);
	} else {
		index = argument_of(kernel, origin);
		if (index >= 0 && assume_apart(kernel, index))
			object = find_object(objects, NULL, index);
	}
	if (!object)
		return;
	g_ptr_array_add(object->accesses, access);
	object->is_written |= LLVMIsAStoreInst(access) != NULL;
}

/* A node that is equal to no other, because it starts with itself. */
static LLVMMetadataRef distinct_node(LLVMMetadataRef second)
{
	LLVMMetadataRef self = LLVMTemporaryMDNode(ir_context, NULL, 0);
	LLVMMetadataRef node = LLVMMDNodeInContext2(ir_context, (LLVMMetadataRef[]){ self, second },
						    second ? 2 : 1);

	LLVMMetadataReplaceAllUsesWith(self, node);
	return node;
}

static LLVMValueRef list_of(LLVMMetadataRef *scopes, size_t count)
{
	return LLVMMetadataAsValue(ir_context, LLVMMDNodeInContext2(ir_context, scopes, count));
}

static void describe_object(const GPtrArray *objects, const struct object *own)
{
	LLVMMetadataRef others[MOST_OBJECTS], scope = own->scope;
	LLVMValueRef scopes = list_of(&scope, 1), excluded;
	size_t count = 0;

	for_each_pointer(const struct object *, object, objects)
		if (object != own)
			others[count++] = object->scope;
	excluded = list_of(others, count);
	for_each_pointer(LLVMValueRef, access, own->accesses) {
		ir_set_metadata(access, "alias.scope", scopes);
		ir_set_metadata(access, "noalias", excluded);
	}
}

static void free_object(void *object)
{
	g_ptr_array_unref(((struct object *)object)->accesses);
	g_free(object);
}

static void add_scopes(struct kernel *kernel)
{
	g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(free_object);
	struct mica_facts before = kernel->relies_on;
	LLVMMetadataRef domain;
	bool any_written = false;

	if (!kernel->program->facts.shape.apart)
		return;
	for_each_in_function(access, kernel->item)
		if (ir_is_load_or_store(access) && !ir_is_ordered(access))
			sort_access(kernel, objects, access);
	for_each_pointer(const struct object *, object, objects)
		any_written |= object->is_written;
	if (objects->len < 2 || !any_written) {
		kernel->relies_on = before;
		return;
	}
	domain = distinct_node(NULL);
	for_each_pointer(struct object *, object, objects)
		object->scope = distinct_node(domain);
	for_each_pointer(const struct object *, object, objects)
		describe_object(objects, object);
}

/* An index into pixels is bounded as one into a buffer is, once it is plain where they come from. */
static void vouch_for_pixels(struct kernel *kernel)
{
	SCOPED_BUILDER(b);

	for_each_in_function(cast, kernel->item) {
		LLVMValueRef pointer;

		if (image_of(kernel, cast) < 0)
			continue;
		LLVMPositionBuilderBefore(b, cast);
		pointer = ir_load(b, LLVMTypeOf(cast), ir_address(LLVMGetOperand(cast, 0)), 8);
		ir_mark(pointer, "invariant.load");
		item_vouch_for_origin(pointer);
		ir_replace(cast, pointer);
	}
}

static void describe_aliasing(struct kernel *kernel)
{
	add_scopes(kernel);
	if (kernel->program->only_kernel)
		vouch_for_pixels(kernel);
}

PASS(alias_scopes, FORM_ITEMS, .on_kernel = describe_aliasing);
