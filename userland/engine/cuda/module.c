// SPDX-License-Identifier: MIT
#include "engine/cuda/module.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "abi/ptx.h"
#include "engine/cuda/card.h"
#include "engine/cuda/driver.h"
#include "engine/cuda/memory.h"

/* What each item of the largest group can have. */
#define LEAN_REGISTERS 64

/* The assembler's own choice of registers, and one that any group can run. */
enum form {
	FORM_USUAL,
	FORM_LEAN,
	FORMS,
};

struct string {
	struct string *next;
	uintptr_t address; /* on the card */
	size_t size;
	char text[]; /* a NUL is added */
};

struct variable {
	void *address;
	struct card_memory *memory; /* so that copies know where it is */
};

struct card_kernel {
	struct card_module *module;
	uint32_t index;
	unsigned int usual_items; /* the largest group of FORM_USUAL */
	struct cuda_function *_Atomic functions[FORMS];
};

struct card_module {
	const char *text;
	const struct mica_binary *binary;
	pthread_mutex_t lock; /* for adding forms, functions and strings */
	struct cuda_module *forms[FORMS];
	struct string *_Atomic strings;
	struct variable *variables;
	struct card_kernel kernels[];
};

static int copy_strings(struct card_module *module, struct cuda_module *form)
{
	for (unsigned int i = 0;; i++) {
		char symbol[MICA_PTX_SYMBOL_BYTES];
		struct string *string;
		void *address;
		size_t size;
		int error;

		snprintf(symbol, sizeof(symbol), MICA_PTX_STRING_SYMBOL, i);
		if (cuda.module_global(&address, &size, form, symbol))
			return 0;
		string = calloc(1, sizeof(*string) + size + 1);
		if (!string)
			return -ENOMEM;
		string->next = module->strings;
		string->address = (uintptr_t)address;
		string->size = size;
		error = cuda_copy_now(string->text, address, size);
		module->strings = string;
		if (error)
			return error;
	}
}

static int assemble(struct card_module *module, struct cuda_module **form, bool lean, char *log,
		    size_t log_bytes)
{
	enum cuda_jit_option options[] = { CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_BYTES,
					   CUDA_JIT_MAX_REGISTERS };
	void *values[] = { log, (void *)log_bytes, (void *)LEAN_REGISTERS };
	int error = cuda_check(
		cuda.module_load(form, module->text, ARRAY_SIZE(options) - !lean, options, values),
		"loading a program");

	return error ?: copy_strings(module, *form);
}

const char *card_kernel_name(const struct card_kernel *kernel)
{
	const struct mica_binary *binary = kernel->module->binary;

	return mica_binary_string(binary, mica_binary_kernel(binary, kernel->index)->name);
}

/* With the lock. More than 48 KiB of local memory has to be asked for. */
static int find_function(struct card_kernel *kernel, enum form form)
{
	char symbol[MICA_PTX_SYMBOL_BYTES];
	struct cuda_function *function;
	int items, own_bytes, result;

	mica_ptx_kernel_symbol(symbol, kernel->index, card_kernel_name(kernel));
	result =
		cuda.module_function(&function, kernel->module->forms[form], symbol)   ?:
			cuda.function_get(&items, CUDA_FUNCTION_MAX_THREADS, function) ?:
			cuda.function_get(&own_bytes, CUDA_FUNCTION_STATIC_SHARED_BYTES, function) ?:
			cuda.function_set(function, CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES,
					  (int)card_find()->local_bytes - own_bytes);
	if (result)
		return cuda_check(result, "loading a kernel");
	if (form == FORM_USUAL)
		kernel->usual_items = items;
	kernel->functions[form] = function;
	return 0;
}

static int prepare_function(struct card_kernel *kernel, enum form form)
{
	struct card_module *module = kernel->module;
	CUDA_SCOPE(scope_error);
	int error = scope_error;
	char log[256];

	pthread_mutex_lock(&module->lock);
	if (!error && !module->forms[form])
		error = assemble(module, &module->forms[form], true, log, sizeof(log));
	if (!error && !kernel->functions[form])
		error = find_function(kernel, form);
	pthread_mutex_unlock(&module->lock);
	return error;
}

struct card_kernel *card_module_kernel(struct card_module *module, uint32_t index)
{
	struct card_kernel *kernel = &module->kernels[index];

	return kernel->functions[FORM_USUAL] || !prepare_function(kernel, FORM_USUAL) ? kernel :
											NULL;
}

int card_kernel_function(struct card_kernel *kernel, unsigned int items,
			 struct cuda_function **function)
{
	enum form form = items > kernel->usual_items ? FORM_LEAN : FORM_USUAL;
	int error = kernel->functions[form] ? 0 : prepare_function(kernel, form);

	*function = kernel->functions[form];
	return error;
}

static bool may_need_lean_form(struct card_module *module)
{
	for (uint32_t i = 0; i < module->binary->program->kernel_count; i++)
		if (!mica_binary_kernel(module->binary, i)->required_size[0] &&
		    card_module_kernel(module, i) &&
		    module->kernels[i].usual_items < MICA_PTX_MAX_GROUP_ITEMS)
			return true;
	return false;
}

static int find_variables(struct card_module *module)
{
	uint32_t count = module->binary->program->global_count;
	int error = 0;

	module->variables = calloc(count + (size_t)1, sizeof(*module->variables));
	if (!module->variables)
		return -ENOMEM;
	for (uint32_t i = 0; i < count && !error; i++) {
		struct card_memory_desc desc = { .kind = CARD_MEMORY_DEVICE };
		struct variable *variable = &module->variables[i];
		char symbol[MICA_PTX_SYMBOL_BYTES];

		snprintf(symbol, sizeof(symbol), MICA_PTX_GLOBAL_SYMBOL, i);
		error = cuda_check(cuda.module_global(&desc.given, &desc.size,
						      module->forms[FORM_USUAL], symbol),
				   "finding a variable");
		error = error ?: card_memory_create(&desc, &variable->memory, &variable->address);
	}
	return error;
}

static int load(struct card_module *module, char *log, size_t log_bytes)
{
	struct cuda_module **usual = &module->forms[FORM_USUAL];
	CUDA_SCOPE(scope_error);
	int error = scope_error ?: assemble(module, usual, false, log, log_bytes);

	/* Two forms would have two sets of variables. */
	if (!error && module->binary->program->variable_bytes && may_need_lean_form(module)) {
		cuda.module_unload(*usual);
		*usual = NULL;
		for (uint32_t i = 0; i < module->binary->program->kernel_count; i++)
			module->kernels[i].functions[FORM_USUAL] = NULL;
		error = assemble(module, usual, true, log, log_bytes);
	}
	return error ?: find_variables(module);
}

int card_module_load(const char *text, const struct mica_binary *binary,
		     struct card_module **result, char *log, size_t log_bytes)
{
	uint32_t count = binary->program->kernel_count;
	struct card_module *module =
		calloc(1, sizeof(*module) + count * sizeof(module->kernels[0]));
	int error;

	*log = '\0';
	if (!module)
		return -ENOMEM;
	module->text = text;
	module->binary = binary;
	pthread_mutex_init(&module->lock, NULL);
	for (uint32_t i = 0; i < count; i++) {
		module->kernels[i].module = module;
		module->kernels[i].index = i;
	}
	error = load(module, log, log_bytes);
	if (error)
		card_module_unload(module);
	else
		*result = module;
	return error;
}

void card_module_unload(struct card_module *module)
{
	CUDA_SCOPE(error);

	for (const struct variable *at = module->variables; at && at->memory; at++)
		card_memory_destroy(at->memory);
	free(module->variables);
	for (int form = 0; form < FORMS && !error; form++)
		if (module->forms[form])
			cuda.module_unload(module->forms[form]);
	while (module->strings) {
		struct string *string = module->strings;

		module->strings = string->next;
		free(string);
	}
	free(module);
}

void *card_module_global(const struct card_module *module, uint32_t index)
{
	return module->variables[index].address;
}

/* The address of the host's copy, or 0 if @address is in no string. */
static uint64_t on_host(const struct card_module *module, uint64_t address)
{
	for (const struct string *string = module->strings; string; string = string->next)
		if (address - string->address < string->size)
			return (uintptr_t)&string->text[address - string->address];
	return 0;
}

void card_kernel_translate_strings(const struct card_kernel *kernel,
				   struct mica_printf_buffer *buffer)
{
	uint64_t *end = buffer->slots + MIN(buffer->used, buffer->capacity), *record;

	for (record = buffer->slots; record < end && record[0];) {
		const char *signature = NULL;

		if (end - record >= MICA_PRINTF_HEADER_SLOTS)
			signature = (const char *)(uintptr_t)on_host(kernel->module, record[1]);
		/* A kernel may have written anywhere. */
		if (!signature ||
		    strlen(signature) > (size_t)(end - record) - MICA_PRINTF_HEADER_SLOTS) {
			record[0] = 0;
			return;
		}
		record[0] = on_host(kernel->module, record[0]) ?: (uintptr_t)"";
		record[1] = (uintptr_t)signature;
		for (record += MICA_PRINTF_HEADER_SLOTS; *signature; signature++, record++)
			if (*signature == MICA_PRINTF_STRING)
				*record = on_host(kernel->module, *record);
	}
}
