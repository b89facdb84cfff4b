// SPDX-License-Identifier: MIT
/* Kernels, their arguments and their properties. */
#include <stdlib.h>
#include <string.h>

#include "level_zero/handles.h"

ze_result_t zeKernelCreate(ze_module_handle_t module, const ze_kernel_desc_t *desc,
			   ze_kernel_handle_t *handle)
{
	ze_kernel_handle_t kernel;
	enum mica_status status;
	int index;

	REQUIRE_HANDLE(module);
	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(desc->pKernelName);
	REQUIRE_POINTER(handle);
	REQUIRE(module->linked, INVALID_MODULE_UNLINKED, "the module has unresolved imports");
	index = mica_program_find_kernel(module->linked, desc->pKernelName);
	REQUIRE(index >= 0, INVALID_KERNEL_NAME, "the module has no kernel %s", desc->pKernelName);
	kernel = calloc(1, sizeof(*kernel));
	REQUIRE_MEMORY(kernel);
	status = mica_kernel_create(module->linked, index, &kernel->kernel);
	if (status) {
		free(kernel);
		return ze_failure(status);
	}
	kernel->device = module->device;
	for (int i = 0; i < 3; i++)
		kernel->group_size[i] = kernel->kernel->info->required_size[i] ?: 1;
	*handle = kernel;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelDestroy(ze_kernel_handle_t kernel)
{
	REQUIRE_HANDLE(kernel);
	mica_kernel_destroy(kernel->kernel);
	free(kernel);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSetGroupSize(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z)
{
	const uint32_t size[3] = { x, y, z }, *required;
	const struct mica_gpu *gpu;

	REQUIRE_HANDLE(kernel);
	gpu = kernel->device->gpu;
	REQUIRE(x && y && z && (uint64_t)x * y <= gpu->max_group_items / z,
		INVALID_GROUP_SIZE_DIMENSION, "a group has 1 to %u items, not %u x %u x %u",
		gpu->max_group_items, x, y, z);
	REQUIRE(z <= gpu->max_group_depth, INVALID_GROUP_SIZE_DIMENSION,
		"a group has at most %u items along z, not %u", gpu->max_group_depth, z);
	required = kernel->kernel->info->required_size;
	REQUIRE(!required[0] || !memcmp(required, size, sizeof(size)), INVALID_GROUP_SIZE_DIMENSION,
		"the kernel requires groups of %u x %u x %u", required[0], required[1],
		required[2]);
	memcpy(kernel->group_size, size, sizeof(size));
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSuggestGroupSize(ze_kernel_handle_t kernel, uint32_t global_x,
				     uint32_t global_y, uint32_t global_z, uint32_t *x, uint32_t *y,
				     uint32_t *z)
{
	uint32_t size[3];

	REQUIRE_HANDLE(kernel);
	REQUIRE(x && y && z, INVALID_NULL_POINTER, "a group size is null");
	REQUIRE(global_x && global_y && global_z, INVALID_GLOBAL_WIDTH_DIMENSION,
		"a global size is 0");
	mica_kernel_suggest_local_size(kernel->kernel, kernel->device->gpu,
				       (uint64_t[]){ global_x, global_y, global_z }, size);
	*x = size[0];
	*y = size[1];
	*z = size[2];
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelSuggestMaxCooperativeGroupCount(ze_kernel_handle_t kernel, uint32_t *count)
{
	ANSWER(kernel, count, kernel->device->gpu->threads);
}

ze_result_t zeKernelSetGlobalOffsetExp(ze_kernel_handle_t kernel, uint32_t x, uint32_t y,
				       uint32_t z)
{
	REQUIRE_HANDLE(kernel);
	memcpy(kernel->offset, (uint32_t[]){ x, y, z }, sizeof(kernel->offset));
	return ZE_RESULT_SUCCESS;
}

static uint64_t extent_at(const void *address)
{
	const struct mica_memory *memory = address ? ze_find_allocation(address) : NULL;

	if (memory)
		return memory->desc.size;
	return address ? mica_foreign_extent(address) : 0;
}

/* Clients pass integers of the wrong width. That is harmless as long as only zeros are cut off. */
static bool fits(const struct mica_argument_info *argument, const char *value, size_t size)
{
	while (size > argument->size && size <= sizeof(uint64_t) && !value[size - 1])
		size--;
	return argument->kind == MICA_ARGUMENT_VALUE && size <= argument->size;
}

/* Zeros follow the @size bytes at @value. */
static ze_result_t set_value(struct mica_kernel *kernel, uint32_t index, const void *value,
			     size_t size)
{
	size_t whole = mica_kernel_argument(kernel, index)->size;
	char *padded = NULL;

	if (size < whole) {
		padded = calloc(1, whole);
		REQUIRE_MEMORY(padded);
		value = size ? memcpy(padded, value, size) : padded;
	}
	mica_kernel_set_value(kernel, index, value);
	free(padded);
	return ZE_RESULT_SUCCESS;
}

/* The application keeps what it passes alive, so launches hold nothing. */
static ze_result_t set_handle(struct mica_kernel *kernel, uint32_t index, void *handle)
{
	uint32_t kind = mica_kernel_argument(kernel, index)->kind;
	ze_sampler_handle_t sampler = handle;
	ze_image_handle_t image = handle;

	if (kind == MICA_ARGUMENT_IMAGE) {
		REQUIRE_HANDLE(image);
		mica_kernel_set_pointer(kernel, index, &image->descriptor, image->memory->desc.size,
					NULL);
	} else if (kind == MICA_ARGUMENT_SAMPLER) {
		REQUIRE_HANDLE(sampler);
		mica_kernel_set_value(kernel, index, &sampler->bits);
	} else {
		mica_kernel_set_pointer(kernel, index, handle, extent_at(handle), NULL);
	}
	return ZE_RESULT_SUCCESS;
}

static ze_result_t check_index(ze_kernel_handle_t kernel, uint32_t index)
{
	REQUIRE_HANDLE(kernel);
	REQUIRE(index < kernel->kernel->info->argument_count, INVALID_KERNEL_ARGUMENT_INDEX,
		"%s has no argument %u", kernel->kernel->name, index);
	return ZE_RESULT_SUCCESS;
}

ze_result_t mica_zexKernelGetArgumentSize(ze_kernel_handle_t kernel, uint32_t index, uint32_t *size)
{
	ze_result_t result = check_index(kernel, index);

	if (result)
		return result;
	ANSWER(kernel, size, mica_kernel_argument(kernel->kernel, index)->size);
}

ze_result_t zeKernelSetArgumentValue(ze_kernel_handle_t kernel, uint32_t index, size_t size,
				     const void *value)
{
	const struct mica_argument_info *argument;
	ze_result_t result = check_index(kernel, index);
	void *handle = NULL;

	if (result)
		return result;
	argument = mica_kernel_argument(kernel->kernel, index);
	if (argument->kind == MICA_ARGUMENT_LOCAL) {
		REQUIRE(size <= kernel->device->gpu->local_bytes, INVALID_KERNEL_ARGUMENT_SIZE,
			"%zu bytes exceed the device's local memory", size);
		mica_kernel_set_local(kernel->kernel, index, size);
		return ZE_RESULT_SUCCESS;
	}
	/* No value means a null one. */
	size = value ? size : 0;
	REQUIRE(!value || size == argument->size || fits(argument, value, size),
		INVALID_KERNEL_ARGUMENT_SIZE, "argument %u of %s has %u bytes, not %zu", index,
		kernel->kernel->name, argument->size, size);
	if (argument->kind == MICA_ARGUMENT_VALUE)
		return set_value(kernel->kernel, index, value, size);
	if (value)
		memcpy((void *)&handle, value, sizeof(handle));
	return set_handle(kernel->kernel, index, handle);
}

/* Kernels can reach all memory anyway. */
ze_result_t zeKernelSetIndirectAccess(ze_kernel_handle_t kernel,
				      ze_kernel_indirect_access_flags_t flags)
{
	REQUIRE_HANDLE(kernel);
	REQUIRE(flags < ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED << 1, INVALID_ENUMERATION,
		"unknown flags %#x", flags);
	kernel->indirect_access = flags;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetIndirectAccess(ze_kernel_handle_t kernel,
				      ze_kernel_indirect_access_flags_t *flags)
{
	ANSWER(kernel, flags, kernel->indirect_access);
}

/* A preference between local memory and cache, which are one here. */
ze_result_t zeKernelSetCacheConfig(ze_kernel_handle_t kernel, ze_cache_config_flags_t flags)
{
	REQUIRE_HANDLE(kernel);
	REQUIRE(flags < ZE_CACHE_CONFIG_FLAG_LARGE_DATA << 1, INVALID_ENUMERATION,
		"unknown flags %#x", flags);
	return ZE_RESULT_SUCCESS;
}

/* The application passes the address of its pointer to room for the text. */
ze_result_t zeKernelGetSourceAttributes(ze_kernel_handle_t kernel, uint32_t *size, char **text)
{
	size_t bytes;

	REQUIRE_HANDLE(kernel);
	REQUIRE_POINTER(size);
	bytes = *size;
	ze_copy_string(&bytes, text ? *text : NULL,
		       mica_binary_string(&kernel->kernel->program->binary,
					  kernel->kernel->info->attributes));
	*size = bytes;
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetName(ze_kernel_handle_t kernel, size_t *size, char *name)
{
	REQUIRE_HANDLE(kernel);
	REQUIRE_POINTER(size);
	ze_copy_string(size, name, kernel->kernel->name);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeKernelGetProperties(ze_kernel_handle_t kernel, ze_kernel_properties_t *properties)
{
	ze_kernel_preferred_group_size_properties_t *preferred;
	const struct mica_kernel_info *info;
	struct current_value *limit;

	REQUIRE_HANDLE(kernel);
	REQUIRE_POINTER(properties);
	info = kernel->kernel->info;
	FILL(properties, .numKernelArgs = info->argument_count,
	     .requiredGroupSizeX = info->required_size[0],
	     .requiredGroupSizeY = info->required_size[1],
	     .requiredGroupSizeZ = info->required_size[2],
	     .requiredSubgroupSize =
		     info->flags & MICA_KERNEL_REQUIRES_SUB_GROUP_SIZE ? info->sub_group_size : 0,
	     .maxSubgroupSize = info->sub_group_size,
	     .maxNumSubgroups = kernel->device->gpu->max_group_items / info->sub_group_size,
	     .localMemSize = mica_kernel_local_bytes(kernel->kernel),
	     .privateMemSize = info->private_bytes,
	     .spillMemSize = mica_binary_spill_bytes(&kernel->kernel->program->binary, info));
	preferred = ze_find_in_chain(properties->pNext,
				     ZE_STRUCTURE_TYPE_KERNEL_PREFERRED_GROUP_SIZE_PROPERTIES);
	if (preferred)
		preferred->preferredMultiple = info->lanes;
	limit = ze_find_in_chain(properties->pNext, CURRENT_STYPE_KERNEL_MAX_GROUP_SIZE);
	if (limit)
		limit->value = kernel->device->gpu->max_group_items;
	return ZE_RESULT_SUCCESS;
}
