// SPDX-License-Identifier: MIT
/* Images and samplers. */
#include <string.h>

#include "api/level_zero/handles.h"

#define CHANNELS 4
#define ALPHA 3

/* The bits of each channel, from the lowest of the pixel. Other layouts are for video. */
static const uint8_t layouts[][CHANNELS] = {
	[ZE_IMAGE_FORMAT_LAYOUT_8] = { 8 },
	[ZE_IMAGE_FORMAT_LAYOUT_16] = { 16 },
	[ZE_IMAGE_FORMAT_LAYOUT_32] = { 32 },
	[ZE_IMAGE_FORMAT_LAYOUT_8_8] = { 8, 8 },
	[ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8] = { 8, 8, 8, 8 },
	[ZE_IMAGE_FORMAT_LAYOUT_16_16] = { 16, 16 },
	[ZE_IMAGE_FORMAT_LAYOUT_16_16_16_16] = { 16, 16, 16, 16 },
	[ZE_IMAGE_FORMAT_LAYOUT_32_32] = { 32, 32 },
	[ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32] = { 32, 32, 32, 32 },
	[ZE_IMAGE_FORMAT_LAYOUT_10_10_10_2] = { 10, 10, 10, 2 },
	[ZE_IMAGE_FORMAT_LAYOUT_5_6_5] = { 5, 6, 5 },
	[ZE_IMAGE_FORMAT_LAYOUT_5_5_5_1] = { 5, 5, 5, 1 },
	[ZE_IMAGE_FORMAT_LAYOUT_4_4_4_4] = { 4, 4, 4, 4 },
};

static const enum mica_image_type image_types[] = {
	[ZE_IMAGE_TYPE_1D] = MICA_IMAGE_1D, [ZE_IMAGE_TYPE_1DARRAY] = MICA_IMAGE_1D_ARRAY,
	[ZE_IMAGE_TYPE_2D] = MICA_IMAGE_2D, [ZE_IMAGE_TYPE_2DARRAY] = MICA_IMAGE_2D_ARRAY,
	[ZE_IMAGE_TYPE_3D] = MICA_IMAGE_3D, [ZE_IMAGE_TYPE_BUFFER] = MICA_IMAGE_1D_BUFFER,
};

/* For each type of channel, its encoding, and a bit for each width that can hold it. */
#define BITS(width) (UINT64_C(1) << (width))
static const struct {
	uint32_t encoding;
	uint64_t widths;
} channel_types[] = {
	[ZE_IMAGE_FORMAT_TYPE_UINT] = { MICA_IMAGE_UINT, UINT64_MAX },
	[ZE_IMAGE_FORMAT_TYPE_SINT] = { MICA_IMAGE_SINT, UINT64_MAX },
	[ZE_IMAGE_FORMAT_TYPE_UNORM] = { MICA_IMAGE_UNORM, ~BITS(32) },
	[ZE_IMAGE_FORMAT_TYPE_SNORM] = { MICA_IMAGE_SNORM, BITS(8) | BITS(10) | BITS(16) },
	[ZE_IMAGE_FORMAT_TYPE_FLOAT] = { MICA_IMAGE_FLOAT, BITS(16) | BITS(32) },
};

/* Kernels can ask for a channel order and type, which only some formats have. */
static void name_format(struct mica_image_format *format)
{
	struct mica_image_format named;

	for (unsigned int i = 0; mica_image_format_list(&named, i); i++) {
		format->channel_order = named.channel_order;
		format->channel_type = named.channel_type;
		if (!memcmp(format, &named, sizeof(named)))
			return;
	}
	format->channel_order = format->channel_type = 0;
}

static ze_result_t describe_format(const ze_image_desc_t *desc, struct mica_image_format *format)
{
	const ze_image_format_t *asked = &desc->format;
	const ze_image_format_swizzle_t swizzles[CHANNELS] = { asked->x, asked->y, asked->z,
							       asked->w };
	const ze_srgb_ext_desc_t *srgb =
		ze_find_in_chain(desc->pNext, ZE_STRUCTURE_TYPE_SRGB_EXT_DESC);
	uint32_t offsets[CHANNELS + 1] = { 0 };
	const uint8_t *bits;

	*format = (struct mica_image_format){ 0 };
	REQUIRE(asked->layout < ARRAY_SIZE(layouts) && layouts[asked->layout][0] &&
			asked->type < ARRAY_SIZE(channel_types) &&
			channel_types[asked->type].widths & BITS(layouts[asked->layout][0]),
		UNSUPPORTED_IMAGE_FORMAT, "layout %u with type %u is not supported", asked->layout,
		asked->type);
	bits = layouts[asked->layout];
	format->encoding = channel_types[asked->type].encoding;
	if (format->encoding == MICA_IMAGE_FLOAT && bits[0] == 16)
		format->encoding = MICA_IMAGE_HALF;
	if (srgb && srgb->sRGB) {
		REQUIRE(asked->layout == ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8 &&
				format->encoding == MICA_IMAGE_UNORM,
			UNSUPPORTED_IMAGE_FORMAT, "an sRGB image has four 8-bit UNORM channels");
		format->encoding = MICA_IMAGE_SRGB;
	}
	for (int i = 0; i < CHANNELS; i++)
		offsets[i + 1] = offsets[i] + bits[i];
	format->pixel_bytes = offsets[CHANNELS] / 8;

	for (int i = 0; i < CHANNELS; i++) {
		ze_image_format_swizzle_t from = (int)swizzles[i] == CURRENT_SWIZZLE_DEPTH ?
							 ZE_IMAGE_FORMAT_SWIZZLE_R :
							 swizzles[i];

		if (from == (i == ALPHA ? ZE_IMAGE_FORMAT_SWIZZLE_0 : ZE_IMAGE_FORMAT_SWIZZLE_1))
			format->bit_offset[i] = MICA_IMAGE_OTHER_CONSTANT;
		if (from < CHANNELS && bits[from]) {
			format->bit_offset[i] = offsets[from];
			format->bit_count[i] = bits[from];
		}
	}
	name_format(format);
	return ZE_RESULT_SUCCESS;
}

static ze_result_t describe_image(ze_device_handle_t device, const ze_image_desc_t *desc,
				  struct _ze_image_handle_t *image)
{
	struct mica_image_format format;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(desc);
	REQUIRE(desc->type < ARRAY_SIZE(image_types), INVALID_ENUMERATION, "unknown image type %u",
		desc->type);
	REQUIRE(desc->miplevels <= 1, UNSUPPORTED_FEATURE, "images have no mipmaps");
	REQUIRE_SUCCESS(describe_format(desc, &format));
	image->type = image_types[desc->type];
	REQUIRE(mica_image_init(&image->descriptor, image->type, &format, desc->width, desc->height,
				image->type == MICA_IMAGE_3D ? desc->depth :
							       MAX(desc->arraylevels, 1)),
		INVALID_SIZE, "a size of the image is 0 or past the device's limit");
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageGetProperties(ze_device_handle_t device, const ze_image_desc_t *desc,
				 ze_image_properties_t *properties)
{
	struct mica_image_format format;

	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(properties);
	if (describe_format(desc, &format))
		properties->samplerFilterFlags = 0;
	else if (format.encoding == MICA_IMAGE_UINT || format.encoding == MICA_IMAGE_SINT)
		properties->samplerFilterFlags = ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT;
	else
		properties->samplerFilterFlags =
			ZE_IMAGE_SAMPLER_FILTER_FLAG_POINT | ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR;
	FILL_EXTENSION(properties, struct current_flag, CURRENT_STYPE_IMAGE_FORMAT_SUPPORT,
		       .value = properties->samplerFilterFlags != 0);
	return ZE_RESULT_SUCCESS;
}

/* Takes over the reference to @model's memory. */
static ze_result_t publish(const struct _ze_image_handle_t *model, ze_image_handle_t *handle)
{
	ze_image_handle_t image = NEW_HANDLE(image);

	if (!image) {
		mica_object_put(&model->memory->object);
		return ze_failure(MICA_ERROR_HOST_MEMORY);
	}
	*image = *model;
	image->descriptor.address = (uintptr_t)model->memory->address;
	return HAND_OUT(handle, image, ZE_RESULT_SUCCESS);
}

ze_result_t zeImageCreate(ze_context_handle_t context, ze_device_handle_t device,
			  const ze_image_desc_t *desc, ze_image_handle_t *image)
{
	struct _ze_image_handle_t model;
	struct mica_memory_desc memory;

	REQUIRE_HANDLE(context);
	REQUIRE_POINTER(image);
	REQUIRE_SUCCESS(describe_image(device, desc, &model));
	memory = ze_memory_desc(MICA_MEMORY_BUFFER, NULL, device,
				mica_image_bytes(&model.descriptor), 0);
	REQUIRE_SUCCESS(
		ze_create_memory(memory, (const void *[]){ desc->pNext, NULL }, &model.memory));
	return publish(&model, image);
}

ze_result_t zeImageViewCreateExp(ze_context_handle_t context, ze_device_handle_t device,
				 const ze_image_desc_t *desc, ze_image_handle_t image,
				 ze_image_handle_t *view)
{
	struct _ze_image_handle_t model;

	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(image);
	REQUIRE_POINTER(view);
	REQUIRE_SUCCESS(describe_image(device, desc, &model));
	REQUIRE(mica_image_bytes(&model.descriptor) <= image->memory->desc.size, INVALID_ARGUMENT,
		"the view is larger than its image");
	model.memory = image->memory;
	mica_object_get(&model.memory->object);
	return publish(&model, view);
}

ze_result_t zeImageDestroy(ze_image_handle_t image)
{
	REQUIRE_HANDLE(image);
	mica_object_put(&image->memory->object);
	mica_handle_free(image);
	return ZE_RESULT_SUCCESS;
}

ze_result_t zeImageGetAllocPropertiesExt(ze_context_handle_t context, ze_image_handle_t image,
					 ze_image_allocation_ext_properties_t *properties)
{
	ze_external_memory_export_fd_t *export;

	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(image);
	REQUIRE_POINTER(properties);
	properties->id = image->memory->id;
	export = ze_find_in_chain(properties->pNext, ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD);
	REQUIRE(!export || image->memory->desc.exportable, INVALID_ARGUMENT,
		"the image was created without an export descriptor");
	return export ? ze_export_memory_descriptor(image->memory, export) : ZE_RESULT_SUCCESS;
}

ze_result_t zeImageGetMemoryPropertiesExp(ze_image_handle_t image,
					  ze_image_memory_properties_exp_t *properties)
{
	ANSWER_PROPERTIES(image, properties, .size = mica_image_bytes(&image->descriptor),
			  .rowPitch = image->descriptor.row_pitch,
			  .slicePitch = image->descriptor.slice_pitch);
}

/* The rows of every image are packed. */
ze_result_t mica_zeMemGetPitchFor2dImage(ze_context_handle_t context, ze_device_handle_t device,
					 size_t width, size_t height, unsigned int pixel_bytes,
					 size_t *pitch)
{
	REQUIRE_HANDLE(context);
	REQUIRE(MAX(width, height) <= MICA_MAX_IMAGE_2D_SIZE, INVALID_SIZE,
		"an image of %zu x %zu is past the device's limit", width, height);
	ANSWER(device, pitch, width * pixel_bytes);
}

ze_result_t zeSamplerCreate(ze_context_handle_t context, ze_device_handle_t device,
			    const ze_sampler_desc_t *desc, ze_sampler_handle_t *handle)
{
	static const enum mica_sampler_addressing modes[] = {
		[ZE_SAMPLER_ADDRESS_MODE_NONE] = MICA_ADDRESS_NONE,
		[ZE_SAMPLER_ADDRESS_MODE_REPEAT] = MICA_ADDRESS_REPEAT,
		[ZE_SAMPLER_ADDRESS_MODE_CLAMP] = MICA_ADDRESS_CLAMP_TO_EDGE,
		[ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER] = MICA_ADDRESS_CLAMP_TO_BORDER,
		[ZE_SAMPLER_ADDRESS_MODE_MIRROR] = MICA_ADDRESS_MIRRORED_REPEAT,
	};
	ze_sampler_handle_t sampler;

	REQUIRE_HANDLE(context);
	REQUIRE_HANDLE(device);
	REQUIRE_POINTER(desc);
	REQUIRE_POINTER(handle);
	REQUIRE(desc->addressMode < ARRAY_SIZE(modes) &&
			desc->filterMode <= ZE_SAMPLER_FILTER_MODE_LINEAR,
		INVALID_ENUMERATION, "unknown address mode %u or filter %u", desc->addressMode,
		desc->filterMode);
	sampler = NEW_HANDLE(sampler);
	REQUIRE_MEMORY(sampler);
	sampler->bits = mica_sampler_bits(modes[desc->addressMode], desc->isNormalized,
					  desc->filterMode == ZE_SAMPLER_FILTER_MODE_LINEAR);
	return HAND_OUT(handle, sampler, ZE_RESULT_SUCCESS);
}

ze_result_t zeSamplerDestroy(ze_sampler_handle_t sampler)
{
	REQUIRE_HANDLE(sampler);
	mica_handle_free(sampler);
	return ZE_RESULT_SUCCESS;
}
