// SPDX-License-Identifier: MIT
/* Program binaries. After a binary is accepted, no accessor may leave it. */
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "abi/binary.h"
#include "tests/fuzz/target.h"

/* Otherwise no mutation would get past the checksum. */
static void seal(uint8_t *bytes, size_t size)
{
	size_t covered = size - sizeof(struct mica_binary_trailer) +
			 offsetof(struct mica_binary_trailer, checksum);
	uint64_t checksum = XXH3_64bits(bytes, covered);

	memcpy(bytes + covered, &checksum, sizeof(checksum));
}

static void check_string(const struct mica_binary *binary, uint32_t offset, const uint8_t *end)
{
	const char *text = mica_binary_string(binary, offset);

	require(text + strlen(text) < (const char *)end);
}

static void check_kernel(const struct mica_binary *binary, const struct mica_kernel_info *kernel,
			 const uint8_t *end)
{
	check_string(binary, kernel->name, end);
	check_string(binary, kernel->attributes, end);
	mica_kernel_scratch_bytes(kernel, kernel->required_size);
	for (uint32_t i = 0; i < kernel->argument_count; i++) {
		const struct mica_argument_info *argument = mica_binary_argument(binary, kernel, i);

		check_string(binary, argument->name, end);
		check_string(binary, argument->type_name, end);
		require((uint64_t)argument->offset + argument->size <= kernel->argument_bytes);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *bytes = memcpy(malloc(size ?: 1), data, size);
	struct mica_binary binary;

	if (size >= sizeof(struct mica_binary_trailer))
		seal(bytes, size);
	if (!mica_binary_open(&binary, bytes, size)) {
		require((const uint8_t *)binary.ir + binary.ir_size <= bytes + size);
		mica_binary_runs_here(&binary);
		for (uint32_t i = 0; i < binary.program->kernel_count; i++)
			check_kernel(&binary, mica_binary_kernel(&binary, i), bytes + size);
		for (uint32_t i = 0; i < binary.program->global_count; i++)
			check_string(&binary, mica_binary_global(&binary, i)->name, bytes + size);
	}
	free(bytes);
	return 0;
}
