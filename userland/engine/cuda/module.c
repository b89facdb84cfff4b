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

/*
 * What each item of the largest group can have. Left to itself the assembler aims at half of this,
 * and puts loads and long operations one after the other to get there.
 */
#define USUAL_REGISTERS 64
/* Private arrays may grow by this much through alignment. */
#define STACK_PADDING_BYTES 32

/* One that any group can run, and one with no limit, for the kernels that spill in the first. */
enum form {
	FORM_USUAL,
	FORM_ROOMY,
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
	unsigned int roomy_items; /* the largest group of FORM_ROOMY, or 0 without that */
	struct cuda_function *functions[FORMS];
	atomic_bool has_run[FORMS];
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

static int assemble(struct card_module *module, enum form form, char *log, size_t log_bytes)
{
	enum cuda_jit_option options[] = { CUDA_JIT_ERROR_LOG, CUDA_JIT_ERROR_LOG_BYTES,
					   CUDA_JIT_MAX_REGISTERS };
	void *values[] = { log, (void *)log_bytes, (void *)USUAL_REGISTERS };
	unsigned int count = ARRAY_SIZE(options) - (form == FORM_ROOMY);
	int result = cuda.module_load(&module->forms[form], module->text, count, options, values);

	return cuda_check(result, "loading a program") ?: copy_strings(module, module->forms[form]);
}

const char *card_kernel_name(const struct card_kernel *kernel)
{
	const struct mica_binary *binary = kernel->module->binary;

	return mica_binary_string(binary, mica_binary_kernel(binary, kernel->index)->name);
}

/* More than 48 KiB of local memory has to be asked for. */
static int find_function(const struct card_kernel *kernel, enum form form,
			 struct cuda_function **function)
{
	char symbol[MICA_PTX_SYMBOL_BYTES];
	int own_bytes, result;

	mica_ptx_kernel_symbol(symbol, kernel->index, card_kernel_name(kernel));
	result = cuda.module_function(function, kernel->module->forms[form], symbol);
	result =
		result ?:
			 cuda.function_get(&own_bytes, CUDA_FUNCTION_STATIC_SHARED_BYTES, *function);
	result = result ?:
			  cuda.function_set(*function, CUDA_FUNCTION_MAX_DYNAMIC_SHARED_BYTES,
					    (int)card_find()->local_bytes - own_bytes);
	return cuda_check(result, "loading a kernel");
}

static unsigned int attribute(struct cuda_function *function, int name)
{
	int value = 0;

	cuda.function_get(&value, name, function);
	return value;
}

/* With the lock. */
static int prepare_kernel(struct card_kernel *kernel)
{
	struct card_module *module = kernel->module;
	uint64_t private_bytes = mica_binary_kernel(module->binary, kernel->index)->private_bytes;
	struct cuda_function *usual, *roomy;
	CUDA_SCOPE(scope_error);
	int error = scope_error ?: find_function(kernel, FORM_USUAL, &usual);
	char log[256];

	if (error)
		return error;
	kernel->functions[FORM_USUAL] = usual;
	/* Two forms would have two sets of variables. */
	if (module->binary->program->variable_bytes ||
	    attribute(usual, CUDA_FUNCTION_STACK_BYTES) <= private_bytes + STACK_PADDING_BYTES)
		return 0;
	error = module->forms[FORM_ROOMY] ? 0 : assemble(module, FORM_ROOMY, log, sizeof(log));
	error = error ?: find_function(kernel, FORM_ROOMY, &roomy);
	/* The usual form will do. */
	if (error)
		return error == -EIO ? error : 0;
	kernel->functions[FORM_ROOMY] = roomy;
	kernel->roomy_items = attribute(roomy, CUDA_FUNCTION_MAX_THREADS);
	return 0;
}

struct card_kernel *card_module_kernel(struct card_module *module, uint32_t index)
{
	struct card_kernel *kernel = &module->kernels[index];
	int error;

	pthread_mutex_lock(&module->lock);
	error = kernel->functions[FORM_USUAL] ? 0 : prepare_kernel(kernel);
	pthread_mutex_unlock(&module->lock);
	return error ? NULL : kernel;
}

static enum form form_for(const struct card_kernel *kernel, unsigned int items)
{
	return items <= kernel->roomy_items ? FORM_ROOMY : FORM_USUAL;
}

struct cuda_function *card_kernel_function(const struct card_kernel *kernel, unsigned int items)
{
	return kernel->functions[form_for(kernel, items)];
}

bool card_kernel_has_run(const struct card_kernel *kernel, unsigned int items)
{
	return kernel->has_run[form_for(kernel, items)];
}

void card_kernel_note_run(struct card_kernel *kernel, unsigned int items)
{
	atomic_store_explicit(&kernel->has_run[form_for(kernel, items)], true,
			      memory_order_relaxed);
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
	CUDA_SCOPE(error);

	return error ?: assemble(module, FORM_USUAL, log, log_bytes) ?: find_variables(module);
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
