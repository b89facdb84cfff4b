// SPDX-License-Identifier: MIT
#include "runtime/program.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/macros.h"
#include "base/settings.h"
#include "runtime/build_key.h"
#include "runtime/compiler.h"
#include "runtime/inject.h"
#include "runtime/instance.h"
#include "runtime/rebind.h"
#include "runtime/tool.h"

/* A debugger reads a private copy through its descriptor, but only so many are worth holding. */
#define MAX_OPEN_COPIES 64

/* Where a variable lives that another program had first. */
struct home {
	struct mica_program *program; /* held, or NULL */
	void *address;
};

struct program {
	struct mica_program base;
	void *library;
	int copy_fd;
	bool seen_by_tool;
	struct home *homes; /* by the index of the global, or NULL */
};

static atomic_int open_copies;

static void release_program(struct mica_object *object)
{
	struct program *program = container_of(object, struct program, base.object);

	if (program->seen_by_tool)
		tool_program_unloading(&program->base);
	if (program->base.on_card)
		card_module_unload(program->base.on_card);
	if (program->library)
		dlclose(program->library);
	if (program->copy_fd >= 0) {
		close(program->copy_fd);
		open_copies--;
	}
	for (uint32_t i = 0; program->homes && i < program->base.binary.program->global_count; i++)
		if (program->homes[i].program)
			mica_object_put(&program->homes[i].program->object);
	free(program->homes);
	free(program->base.bytes);
	free(program);
}

/*
 * The dynamic loader takes a name that it has seen for the same library, and descriptors are
 * reused. So each path spells a serial number in binary, as "/" and "./", which lead nowhere.
 */
static void unique_path(char path[192], int fd)
{
	static atomic_ullong serials;
	char process[16] = "";
	char *end;

	/* "self" would be the debugger, and getpid() may count in another namespace than /proc. */
	if (readlink("/proc/self", process, sizeof(process) - 1) < 0)
		strcpy(process, "self");
	end = path + sprintf(path, "/proc/%s/fd/", process);
	for (unsigned long long serial = ++serials; serial; serial >>= 1)
		end = stpcpy(end, serial & 1 ? "./" : "/");
	sprintf(end, "%d", fd);
}

static enum mica_status load_private_copy(struct program *program, char **log)
{
	int fd = mica_file_in_memory("mica-program", program->base.bytes, program->base.size);
	char path[192];

	if (fd < 0) {
		build_log_append(log, "error: cannot load the program: %s", strerrordesc_np(-fd));
		return MICA_ERROR_RESOURCES;
	}
	unique_path(path, fd);
	program->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	if (program->library && open_copies < MAX_OPEN_COPIES) {
		open_copies++;
		program->copy_fd = fd;
	} else {
		close(fd);
	}
	if (program->library)
		return MICA_OK;
	build_log_append(log, "error: cannot load the program: %s", dlerror());
	return MICA_ERROR_BUILD;
}

static enum mica_status load_onto_card(struct mica_program *program, char **log)
{
	char complaint[4096];
	int error;

	if (!memchr(program->bytes, '\0', program->size))
		return MICA_ERROR_BINARY;
	error = card_module_load(program->bytes, &program->binary, &program->on_card, complaint,
				 sizeof(complaint));
	if (!error)
		return MICA_OK;
	build_log_append(log, "error: cannot load the program onto the NVIDIA device: %s",
			 *complaint    ? complaint :
			 error == -EIO ? "the device is lost" :
					 strerrordesc_np(-error));
	return error == -EINVAL ? MICA_ERROR_BUILD : status_from_errno(error);
}

/* Each program needs variables of its own, so the file can serve only one of them at a time. */
static void *load_unless_loaded(const char *path)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	void *loaded, *library = NULL;

	/* Nobody waits, so the child of a fork cannot hang here. */
	if (pthread_mutex_trylock(&lock))
		return NULL;
	loaded = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
	if (loaded)
		dlclose(loaded);
	else
		library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	pthread_mutex_unlock(&lock);
	return library;
}

/* Loading from the cache shares the pages, and leaves a file in which perf finds the symbols. */
static enum mica_status load_code(struct program *program, const char *path, char **log)
{
	if (program->base.gpu->card)
		return load_onto_card(&program->base, log);
	if (path && program->base.binary.program->variable_bytes)
		program->library = load_unless_loaded(path);
	else if (path)
		program->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	return program->library ? MICA_OK : load_private_copy(program, log);
}

static enum mica_status open_binary(struct mica_binary *binary, struct build_output *output)
{
	const char *fault = mica_binary_open(binary, output->binary, output->size);

	if (fault)
		build_log_append(&output->log, "error: the binary is invalid: %s", fault);
	return fault ? MICA_ERROR_BINARY : MICA_OK;
}

/* The program takes @output's binary. */
static enum mica_status create_program(const struct mica_gpu *gpu, struct build_output *output,
				       const struct mica_binary *binary,
				       struct mica_program **result)
{
	struct program *program = malloc(sizeof(*program));
	enum mica_status status = MICA_OK;

	if (!program)
		return MICA_ERROR_HOST_MEMORY;
	*program = (struct program){
		.base = { .bytes = output->binary, .size = output->size, .binary = *binary },
		.copy_fd = -1
	};
	mica_object_init(&program->base.object, release_program);
	program->base.gpu = gpu && gpu->card ? gpu : mica_gpu_get();
	output->binary = NULL;

	if (binary->program->kind == MICA_BINARY_EXECUTABLE)
		status = load_code(program, output->path, &output->log);
	if (unlikely(attached_tool) && program->library)
		program->seen_by_tool = tool_program_built(&program->base);
	if (status)
		release_program(&program->base.object);
	else
		*result = &program->base;
	return status;
}

static void hand_over_log(struct build_output *output, char **log)
{
	*log = output->log;
	output->log = NULL;
	build_output_free(output);
}

/* An included file may have changed while the compiler ran. */
static bool key_still_holds(const struct mica_build *build, struct cache_key key)
{
	struct cache_key now;

	return build_key(build, &now) && now.low == key.low && now.high == key.high;
}

enum mica_status mica_program_build(const struct mica_build *build, struct mica_program **program,
				    char **log)
{
	const struct cache *cache = cache_of_user();
	uint64_t start = mica_clock_ns();
	enum mica_status status = MICA_OK;
	struct build_output output;
	struct mica_binary binary;
	struct cache_key key;
	bool has_key, cached;

	if (mica_inject(MICA_INJECT_BUILD)) {
		*log = strdup("error: MICA_INJECT made this build fail\n");
		return MICA_ERROR_BUILD;
	}
	has_key = cache->directory && build_key(build, &key);
	cached = has_key && cache_find(cache, key, &output);
	if (!cached)
		status = compiler_run(build, false, &output);
	if (!status)
		status = open_binary(&binary, &output);
	if (!status && has_key && !cached && key_still_holds(build, key))
		cache_store(cache, key, &output);
	if (!status)
		status = create_program(build->gpu, &output, &binary, program);

	if (mica_setting(MICA_SETTING_DEBUG) & MICA_DEBUG_BUILDS)
		mica_log("build %s in %.1f ms: %s%s%s",
			 status ? "failed" :
			 cached ? "found" :
				  "done",
			 (double)(mica_clock_ns() - start) / NS_PER_MS,
			 output.path ? output.path : "not cached", output.log ? "\n" : "",
			 output.log ? output.log : "");
	hand_over_log(&output, log);
	return status;
}

static bool needs_rebuild(const struct mica_gpu *gpu, const struct mica_binary *binary)
{
	if (binary->program->kind == MICA_BINARY_EXECUTABLE && gpu && gpu->card)
		return binary->program->isa != MICA_ISA_PTX ||
		       binary->program->kernel_abi != MICA_KERNEL_ABI;
	return binary->program->kind == MICA_BINARY_EXECUTABLE &&
	       (attached_tool || !mica_binary_runs_here(binary) ||
		binary->program->isa > compiler_isa());
}

/* Give an application's executable a file in the cache. */
static void find_or_store(struct build_output *output)
{
	struct cache_key key = binary_key(output->binary, output->size);
	struct build_output found;

	if (!cache_find(cache_of_user(), key, &found)) {
		cache_store(cache_of_user(), key, output);
		return;
	}
	output->path = found.path;
	found.path = NULL;
	build_output_free(&found);
}

enum mica_status mica_program_load(const struct mica_gpu *gpu, const void *bytes, size_t size,
				   struct mica_program **program, char **log)
{
	struct build_output output = { .binary = malloc(size + 1), .size = size };
	enum mica_status status = MICA_ERROR_HOST_MEMORY;
	struct mica_binary binary;

	if (output.binary) {
		memcpy(output.binary, bytes, size);
		status = open_binary(&binary, &output);
	}
	if (!status && needs_rebuild(gpu, &binary)) {
		const struct mica_build_input input = { .bytes = bytes, .size = size };
		const struct mica_build build = { .kind = MICA_BINARY_EXECUTABLE,
						  .inputs = &input,
						  .input_count = 1,
						  .gpu = gpu };

		build_output_free(&output);
		return mica_program_build(&build, program, log);
	}
	if (!status && binary.program->kind == MICA_BINARY_EXECUTABLE)
		find_or_store(&output);
	if (!status)
		status = create_program(gpu, &output, &binary, program);
	hand_over_log(&output, log);
	return status;
}

void *mica_program_symbol(const struct mica_program *program, const char *prefix, const char *name)
{
	void *library = container_of(program, struct program, base)->library;
	char *symbol;
	void *address;

	if (!library || asprintf(&symbol, "%s%s", prefix, name) < 0)
		return NULL;
	address = dlsym(library, symbol);
	free(symbol);
	return address;
}

int mica_program_find_kernel(const struct mica_program *program, const char *name)
{
	const struct mica_binary *binary = &program->binary;

	for (uint32_t i = 0; i < binary->program->kernel_count; i++)
		if (!strcmp(mica_binary_string(binary, mica_binary_kernel(binary, i)->name), name))
			return (int)i;
	return -1;
}

static int global_index(const struct mica_binary *binary, const char *name)
{
	for (uint32_t i = 0; i < binary->program->global_count; i++)
		if (!strcmp(mica_binary_string(binary, mica_binary_global(binary, i)->name), name))
			return (int)i;
	return -1;
}

void *mica_program_find_global(const struct mica_program *program, const char *name, size_t *size)
{
	const struct home *homes = container_of(program, struct program, base)->homes;
	int index = global_index(&program->binary, name);

	if (index < 0)
		return NULL;
	if (size)
		*size = mica_binary_global(&program->binary, index)->size;
	if (program->on_card)
		return card_module_global(program->on_card, index);
	if (homes && homes[index].program)
		return homes[index].address;
	return mica_program_symbol(program, MICA_GLOBAL_SYMBOL_PREFIX, name);
}

static enum mica_status adopt_variable(struct program *program, struct mica_program *from,
				       const char *name)
{
	int index = global_index(&program->base.binary, name);
	size_t size;
	void *address = mica_program_find_global(from, name, &size);
	char *symbol;

	if (index < 0 || !address || program->homes[index].program ||
	    size != mica_binary_global(&program->base.binary, index)->size)
		return MICA_OK;
	if (asprintf(&symbol, MICA_GLOBAL_SYMBOL_PREFIX "%s", name) < 0)
		return MICA_ERROR_HOST_MEMORY;
	rebind_symbol(program->library, symbol, address);
	free(symbol);
	mica_object_get(&from->object);
	program->homes[index] = (struct home){ from, address };
	return MICA_OK;
}

enum mica_status mica_program_adopt_variables(struct mica_program *linked,
					      const struct mica_program *part,
					      struct mica_program *from)
{
	struct program *program = container_of(linked, struct program, base);
	const struct mica_program_info *info = linked->binary.program;
	const struct mica_binary *names = &part->binary;
	enum mica_status status = MICA_OK;

	/* Without variables, its library may be another program's too. */
	if (!program->library || !info->variable_bytes || !info->global_count)
		return MICA_OK;
	program->homes = program->homes ?: calloc(info->global_count, sizeof(*program->homes));
	if (!program->homes)
		return MICA_ERROR_HOST_MEMORY;
	for (uint32_t i = 0; i < names->program->global_count && !status; i++)
		status = adopt_variable(
			program, from,
			mica_binary_string(names, mica_binary_global(names, i)->name));
	return status;
}
