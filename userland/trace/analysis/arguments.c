// SPDX-License-Identifier: MIT
/* Which memory a kernel's arguments give it, as far as their values show. */
#include "trace/analysis/model.h"

#define MOST_KERNEL_ARGUMENTS 4096
/* No system maps memory below this. */
#define LOWEST_ADDRESS 0x10000

void kernel_set_argument(struct kernel *kernel, size_t index, struct kernel_argument value)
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

/* Whether eight bytes at any offset in an argument could be an address. */
static bool may_hold_address(const struct call *call)
{
	for (uint64_t at = 0; at + 8 <= MIN(number_of(call, 'Z'), 8 * TRACE_MOST_ITEMS); at++) {
		unsigned int shift = at % 8 * 8;
		uint64_t word = item_of(call, 'V', at / 8) >> shift |
				(shift ? item_of(call, 'V', at / 8 + 1) << (64 - shift) : 0);

		if (word >= LOWEST_ADDRESS && word < UINT64_C(1) << 56)
			return true;
	}
	return false;
}

static struct kernel_argument value_in_atp(struct model *model, const struct call *call)
{
	const struct argument *value = argument_of(call, 'V');
	uint64_t word = item_of(call, 'V', 0);
	struct memory *memory = object_find(model, KIND_MEMORY, word);

	/* The file has only the start of a longer value. Local memory has none. */
	if (number_of(call, 'Z') > sizeof(word))
		return (struct kernel_argument){ .is_host = value->number || value->count };
	if (number_of(call, 'Z') < sizeof(word))
		return (struct kernel_argument){};
	/* The file gives only where the value was. */
	if (value->number)
		return (struct kernel_argument){ .may_alias_all = true };
	if (!memory && word <= UINT32_MAX)
		memory = g_hash_table_lookup(model->short_handles, GUINT_TO_POINTER(word));
	if (memory || word < LOWEST_ADDRESS || object_find(model, KIND_OTHER, word))
		return (struct kernel_argument){ .memory = memory };
	return (struct kernel_argument){ .is_host = true, .may_alias_all = true };
}

static struct kernel_argument value_in_words(struct model *model, const struct kernel *kernel,
					     const struct call *call)
{
	const struct argument *words = argument_of(call, 'V');
	const struct reach *reach = reach_of(model, kernel);
	struct kernel_argument value = { .is_host = call->flags & TRACE_CALL_CUT };
	bool is_handle = false;

	for (size_t i = 0; i < words->count && number_of(call, 'Z') >= sizeof(uint64_t); i++) {
		uint64_t word = words->items[i];
		struct memory *memory =
			object_find(model, KIND_MEMORY, word) ?: allocation_at(model, word);

		if (memory && value.memory && memory != value.memory)
			value.may_alias_all = value.is_host = true;
		if (memory)
			value.memory = memory;
		else if (word && reach && reach_has_address(reach, number_of(call, 'a'), i))
			value.is_host = true;
		is_handle = words->count == 1 && (memory || object_find(model, KIND_OTHER, word));
	}
	if (model->process->lacks_code && !is_handle && words->count)
		value.is_host |= may_hold_address(call);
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
		value = value_in_words(model, kernel, call);
	}
	if (index < MOST_KERNEL_ARGUMENTS)
		kernel_set_argument(kernel, index, value);
	else
		kernel->is_opaque = true;
}
