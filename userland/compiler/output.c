// SPDX-License-Identifier: MIT
#include "compiler/output.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "abi/probes.h"

static uint32_t add_bytes(GByteArray *out, const void *bytes, size_t size)
{
	uint32_t offset = out->len;

	g_byte_array_append(out, bytes, size);
	return offset;
}

static uint32_t add_string(GByteArray *out, const char *text)
{
	return add_bytes(out, text, strlen(text) + 1);
}

static uint32_t add_aligned(GByteArray *out, const void *bytes, size_t size)
{
	static const char zeros[8];

	add_bytes(out, zeros, ROUND_UP(out->len, 8) - out->len);
	return add_bytes(out, bytes, size);
}

static struct mica_kernel_info add_kernel(GByteArray *out, const struct kernel *kernel)
{
	struct mica_kernel_info info = kernel->info;
	g_autofree struct mica_argument_info *arguments =
		g_new0(struct mica_argument_info, info.argument_count);

	info.name = add_string(out, kernel->name);
	info.attributes = add_string(out, kernel->attributes);
	for (unsigned int i = 0; i < info.argument_count; i++) {
		arguments[i] = kernel->arguments[i].info;
		arguments[i].name = add_string(out, kernel->arguments[i].name);
		arguments[i].type_name = add_string(out, kernel->arguments[i].type_name);
	}
	info.arguments_offset =
		add_aligned(out, arguments, info.argument_count * sizeof(*arguments));
	return info;
}

static unsigned int tail_lanes(const struct kernel *kernel)
{
	for (unsigned int i = 0; i < kernel->variant_count; i++)
		if (kernel->variants[i].partial)
			return kernel->variants[i].lanes;
	return 0;
}

static GByteArray *pack_metadata(const struct program *program)
{
	struct mica_program_info info = {
		.kind = program->kind,
		.kernel_abi = program->probes ? MICA_PROBED_KERNEL_ABI : MICA_KERNEL_ABI,
		.isa = program->target->isa,
		.kernel_count = program->kernels->len,
		.kernel_stride = program->kind == MICA_BINARY_KERNEL ?
					 sizeof(struct mica_version_info) :
					 sizeof(struct mica_kernel_info),
		.argument_stride = sizeof(struct mica_argument_info),
		.global_count = program->variables->len,
		.global_stride = sizeof(struct mica_global_info),
		.variable_bytes = program->variable_bytes,
		.stamp = program->stamp,
	};
	g_autoptr(GByteArray) kernels = g_byte_array_new();
	g_autofree struct mica_global_info *globals =
		g_new0(struct mica_global_info, info.global_count);
	GByteArray *out = g_byte_array_new();

	add_bytes(out, &info, sizeof(info));
	for_each_kernel(kernel, program) {
		struct mica_version_info record = { add_kernel(out, kernel), program->compile_ns,
						    tail_lanes(kernel), kernel->relies_on };

		add_bytes(kernels, &record, info.kernel_stride);
	}
	for (unsigned int i = 0; i < info.global_count; i++) {
		const struct variable *variable =
			&g_array_index(program->variables, struct variable, i);

		globals[i].name =
			add_string(out, variable->symbol + strlen(MICA_GLOBAL_SYMBOL_PREFIX));
		globals[i].size = variable->bytes;
	}
	info.kernels_offset = add_aligned(out, kernels->data, kernels->len);
	info.globals_offset = add_aligned(out, globals, info.global_count * sizeof(*globals));
	add_string(out, "");
	memcpy(out->data, &info, sizeof(info));
	return out;
}

GBytes *output_pack(const struct program *program)
{
	struct mica_binary_trailer trailer = { .version = MICA_BINARY_VERSION };
	g_autoptr(GByteArray) metadata = pack_metadata(program);
	GByteArray *out = g_byte_array_new();
	uint32_t at;

	if (program->code)
		add_bytes(out, g_bytes_get_data(program->code, NULL),
			  g_bytes_get_size(program->code));
	trailer.ir_size = g_bytes_get_size(program->ir);
	trailer.ir_offset = add_aligned(out, g_bytes_get_data(program->ir, NULL), trailer.ir_size);
	trailer.metadata_size = metadata->len;
	trailer.metadata_offset = add_aligned(out, metadata->data, metadata->len);
	memcpy(trailer.magic, MICA_BINARY_MAGIC, sizeof(trailer.magic));

	at = add_aligned(out, &trailer, sizeof(trailer)) +
	     offsetof(struct mica_binary_trailer, checksum);
	trailer.checksum = XXH3_64bits(out->data, at);
	memcpy(out->data + at, &trailer.checksum, sizeof(trailer.checksum));
	return g_byte_array_free_to_bytes(out);
}
