// SPDX-License-Identifier: MIT
/* What the arguments of a creation say about the new object, and what kernels are given. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <level_zero/ze_api.h>

#include "level_zero/current_abi.h"
#include "trace/analysis/model.h"

#define MOST_KERNEL_ARGUMENTS 4096
/* The flags of a memory object that is the device's alone. Vendors' flags could mean anything. */
#define PRIVATE_MEMORY_FLAGS                                                               \
	(CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR | \
	 CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS |          \
	 CL_MEM_KERNEL_READ_AND_WRITE)

static uint64_t item_of(const struct call *call, char letter, size_t index)
{
	const struct argument *list = argument_of(call, letter);

	return index < list->count ? list->items[index] : 0;
}

/* The index of a field among those that follow stype and pNext. */
#define FIELD(type, name) ((offsetof(type, name) - sizeof(ze_base_desc_t)) / sizeof(uint32_t))

static void describe_queue(struct queue *queue, const struct call *call)
{
	const struct argument *properties = argument_of(call, 'P');
	uint64_t flags = number_of(call, 'f');

	if (call->type->function.role == ROLE_CREATE_LIST) {
		queue->model->live_queues--;
		queue->model->queue_sum -= (uintptr_t)queue;
		queue->recorded = g_array_new(false, false, sizeof(struct command));
		queue->is_in_order = item_of(call, '2', FIELD(ze_command_list_desc_t, flags)) &
				     CURRENT_LIST_FLAG_IN_ORDER;
	} else if (is_level_zero(call)) {
		queue->is_in_order = item_of(call, '5', FIELD(ze_command_queue_desc_t, flags)) &
				     CURRENT_QUEUE_FLAG_IN_ORDER;
		queue->is_synchronous = item_of(call, '5', FIELD(ze_command_queue_desc_t, mode)) ==
					ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
	} else {
		for (size_t i = 0; i + 1 < properties->count; i += 2)
			if (properties->items[i] == CL_QUEUE_PROPERTIES)
				flags |= properties->items[i + 1];
		queue->is_in_order = !(flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	}
}

static void describe_memory(struct model *model, struct memory *memory, const struct call *call)
{
	uint64_t flags = number_of(call, 'f'),
		 parent = number_of(call, 'p') ?: number_of(call, 'm');
	struct memory *whole = object_get(model, KIND_MEMORY, parent);

	memory->object.is_read_only = flags & CL_MEM_READ_ONLY;
	if (whole && whole != memory)
		memory->whole = object_hold(whole_of(whole));
	/* Properties are how memory is imported. */
	if (flags & ~(uint64_t)PRIVATE_MEMORY_FLAGS || argument_of(call, 'P')->count)
		object_share(model, &whole_of(memory)->object);
}

/* Only OpenCL C 2.0 and later have variables that outlive a kernel. */
static unsigned int traits_of_options(const struct call *call)
{
	const char *options = argument_of(call, 's')->text;

	for (const char *at = options; (at = strstr(at, "-cl-std=")); at++)
		if (g_ascii_strncasecmp(at, "-cl-std=CL1.", strlen("-cl-std=CL1.")))
			return TRACE_CODE_HAS_GLOBALS;
	return call->flags & TRACE_CALL_CUT ? TRACE_CODE_HAS_GLOBALS : 0;
}

static void describe_program(struct model *model, struct program *program, const struct call *call)
{
	const struct argument *inputs = argument_of(call, 'l');

	if (has_parameter(call, 'S') || has_parameter(call, 'j') || has_parameter(call, 'J')) {
		program->traits =
			number_of(call, 'S') | number_of(call, 'j') | number_of(call, 'J');
		return;
	}
	program->traits = TRACE_CODE_HAS_GLOBALS;
	for (size_t i = 0; i < inputs->count; i++) {
		const struct program *input = object_find(model, KIND_PROGRAM, inputs->items[i]);

		program->traits |= input ? input->traits : 0;
	}
}

void follow_build(struct model *model, const struct call *call)
{
	const struct argument *modules = argument_of(call, 'l');
	struct program *program;

	if (!is_level_zero(call)) {
		program = object_get(model, KIND_PROGRAM, number_of(call, 'o'));
		if (program)
			program->traits |= traits_of_options(call);
		return;
	}
	/* Modules that are linked reach each other's variables, which we do not follow. */
	for (size_t i = 0; i < modules->count; i++)
		if ((program = object_get(model, KIND_PROGRAM, modules->items[i])))
			object_share(model, &program->object);
}

static void set_argument(struct kernel *kernel, size_t index, struct kernel_argument value)
{
	struct kernel_argument *argument;

	if (!kernel->arguments)
		kernel->arguments = g_array_new(false, true, sizeof(value));
	if (index >= kernel->arguments->len)
		g_array_set_size(kernel->arguments, index + 1);
	argument = &g_array_index(kernel->arguments, struct kernel_argument, index);
	object_hold(value.memory);
	object_drop(argument->memory);
	*argument = value;
}

static void describe_kernel(struct model *model, struct kernel *kernel, const struct call *call,
			    const char *name)
{
	const struct kernel *source = object_get(model, KIND_KERNEL, number_of(call, 'k'));

	if (!source || source == kernel) {
		kernel->name = *name ? report_text(model->report, name) : NULL;
		kernel->program =
			object_hold(object_get(model, KIND_PROGRAM, number_of(call, 'p')));
		return;
	}
	kernel->name = source->name;
	kernel->program = object_hold(source->program);
	kernel->is_indirect = source->is_indirect;
	kernel->is_opaque = source->is_opaque || source->object.is_shared;
	for (size_t i = 0; source->arguments && i < source->arguments->len; i++)
		set_argument(kernel, i,
			     g_array_index(source->arguments, struct kernel_argument, i));
}

/* Another process may reset and signal the events of a pool that it shares. */
static void describe_event(struct model *model, struct object *event, const struct call *call)
{
	const struct object *pool = object_find(model, KIND_OTHER, number_of(call, 'p'));

	if (pool && pool->is_shared)
		object_share(model, event);
}

static void create(struct model *model, const struct call *call, uint64_t handle, const char *name)
{
	enum trace_kind kind = call->type->function.kind;
	void *object = handle ? object_create(model, call, kind, handle) : NULL;

	if (!object)
		return;
	if (call->type->function.role == ROLE_CREATE_SHARED)
		object_share(model, object);
	if (kind == KIND_OTHER && item_of(call, '2', 0) & ZE_EVENT_POOL_FLAG_IPC)
		object_share(model, object);
	else if (kind == KIND_QUEUE)
		describe_queue(object, call);
	else if (kind == KIND_MEMORY)
		describe_memory(model, object, call);
	else if (kind == KIND_ALLOCATION)
		((struct memory *)object)->size = number_of(call, 'Z');
	else if (kind == KIND_PROGRAM)
		describe_program(model, object, call);
	else if (kind == KIND_KERNEL)
		describe_kernel(model, object, call, name);
	else if (kind == KIND_EVENT && has_parameter(call, 'p'))
		describe_event(model, object, call);
	else if (kind == KIND_COMMAND_BUFFER)
		((struct event *)object)->queue =
			object_hold(object_get(model, KIND_QUEUE, item_of(call, 'l', 0)));
}

void follow_creation(struct model *model, const struct call *call)
{
	const struct argument *several = argument_of(call, 'C');
	const char *names = argument_of(call, has_parameter(call, 'K') ? 'K' : 's')->text;

	if (!has_parameter(call, 'C'))
		create(model, call, call->returned ?: number_of(call, 'O'), names);
	for (size_t i = 0; i < several->count; i++) {
		const char *end = strchr(names, ' ');
		g_autofree char *name = g_strndup(names, end ? end - names : 0);

		create(model, call, several->items[i], name);
		names = end ? end + 1 : "";
	}
}

/* Above any 32-bit number, and below the bits of any double that a program would pass. */
static bool looks_like_address(uint64_t word)
{
	return word > UINT32_MAX && word < UINT64_C(1) << 48;
}

static struct kernel_argument value_in_atp(struct model *model, const struct call *call)
{
	const struct argument *value = argument_of(call, 'V');
	uint64_t word = item_of(call, 'V', 0);
	struct memory *memory = object_find(model, KIND_MEMORY, word);

	/* The file gives only where the value was. */
	if (value->number)
		return (struct kernel_argument){ .is_wild = number_of(call, 'Z') == sizeof(word) };
	if (!memory && word <= UINT32_MAX)
		memory = g_hash_table_lookup(model->short_handles, GUINT_TO_POINTER(word));
	return (struct kernel_argument){ .memory = memory,
					 .is_wild = !memory && word > UINT16_MAX };
}

static struct kernel_argument value_in_words(struct model *model, const struct call *call)
{
	const struct argument *words = argument_of(call, 'V');
	struct kernel_argument value = { .is_host = call->flags };
	bool is_one_word = number_of(call, 'Z') == sizeof(uint64_t);
	/* OpenCL has other calls for pointers, but an extension may make buffers that we do not see. */
	bool may_be_address = is_level_zero(call) || (is_one_word && model->has_untraced_functions);

	for (size_t i = 0; i < words->count && number_of(call, 'Z') >= sizeof(uint64_t); i++) {
		uint64_t word = words->items[i];
		struct memory *memory =
			object_find(model, KIND_MEMORY, word) ?: allocation_at(model, word);

		if (memory && value.memory && memory != value.memory)
			value.is_wild = value.is_host = true;
		if (memory)
			value.memory = memory;
		else if (may_be_address && looks_like_address(word))
			value.is_host |= !object_find(model, KIND_OTHER, word);
	}
	if (is_one_word && value.memory)
		value.is_host = false;
	return value;
}

void follow_argument(struct model *model, const struct call *call)
{
	struct kernel *kernel = object_get(model, KIND_KERNEL, number_of(call, 'k'));
	uint64_t index = number_of(call, 'a'), pointer = number_of(call, 'W');
	struct kernel_argument value;

	if (!kernel)
		return;
	if (has_parameter(call, 'W')) {
		struct memory *memory = allocation_at(model, pointer);

		value = (struct kernel_argument){ .memory = memory, .is_host = pointer && !memory };
	} else if (model->process->is_atp) {
		value = value_in_atp(model, call);
	} else {
		value = value_in_words(model, call);
	}
	if (index < MOST_KERNEL_ARGUMENTS)
		set_argument(kernel, index, value);
	else
		kernel->is_opaque = true;
}
