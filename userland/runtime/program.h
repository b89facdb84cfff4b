/* SPDX-License-Identifier: MIT */
/* Programs: built by mica-cc or found in the cache, then loaded. They never change afterwards. */
#ifndef MICA_RUNTIME_PROGRAM_H
#define MICA_RUNTIME_PROGRAM_H

#include "abi/binary.h"
#include "abi/tool.h"
#include "engine/cuda/module.h"
#include "runtime/gpu.h"
#include "runtime/object.h"

/* OpenCL C (without a final NUL), SPIR-V or a program binary. Only headers have a name. */
struct mica_build_input {
	const void *bytes;
	size_t size;
	const char *name;
};

struct mica_spec_constant {
	uint32_t id;
	uint32_t size;
	uint64_t value;
};

struct mica_build {
	enum mica_binary_kind kind; /* what to make */
	const char *options; /* the application's, or NULL */
	const struct mica_build_input *inputs;
	size_t input_count;
	const struct mica_build_input *headers;
	size_t header_count;
	const struct mica_spec_constant *constants;
	size_t constant_count;
	const struct mica_gpu *gpu; /* that is to run it; NULL stands for the CPU */
};

struct mica_program {
	struct mica_object object;
	void *bytes; /* the binary, as applications store it */
	size_t size;
	const struct mica_gpu *gpu; /* the whole device that runs it */
	struct card_module *on_card; /* of an executable for a card */
	struct mica_binary binary; /* its kind, kernels and globals */
	struct mica_tool_program for_tool; /* of an executable, if a tool is attached */
};

/*
 * Both set @log, on failure too, to a string for the caller to free(), or to NULL if there is
 * nothing to say. mica_program_load() copies a binary of any kind, and rebuilds an executable that
 * does not run on @gpu. Drop a program with mica_object_put().
 */
enum mica_status mica_program_build(const struct mica_build *build, struct mica_program **program,
				    char **log);
enum mica_status mica_program_load(const struct mica_gpu *gpu, const void *bytes, size_t size,
				   struct mica_program **program, char **log);

static inline bool mica_build_is_for_card(const struct mica_build *build)
{
	return build->gpu && build->gpu->card;
}

/* The index of the kernel called @name, or -1. */
int mica_program_find_kernel(const struct mica_program *program, const char *name);
/* The address of the symbol @prefix + @name in an executable, or NULL. */
void *mica_program_symbol(const struct mica_program *program, const char *prefix, const char *name);
/* The address of a program-scope variable of an executable, or NULL. */
void *mica_program_find_global(const struct mica_program *program, const char *name, size_t *size);
/*
 * @linked was just built from @part and others. Let it use the variables of @part where they are in
 * @from, an executable that is @part or was built from it too. On a card, they start afresh.
 */
enum mica_status mica_program_adopt_variables(struct mica_program *linked,
					      const struct mica_program *part,
					      struct mica_program *from);

#endif
