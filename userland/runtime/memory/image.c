// SPDX-License-Identifier: MIT
#include "runtime/memory/image.h"

#include <string.h>

#include "runtime/memory/coherence.h"

/* OpenCL C's CLK_NORMALIZED_COORDS_TRUE and CLK_FILTER_*. */
enum {
	SAMPLER_NORMALIZED = 0x01,
	SAMPLER_NEAREST = 0x10,
	SAMPLER_LINEAR = 0x20,
};

/* 0 where the type has no such dimension. */
static const size_t size_limits[][3] = {
	[MICA_IMAGE_1D] = { MICA_MAX_IMAGE_2D_SIZE, 0, 0 },
	[MICA_IMAGE_1D_BUFFER] = { MICA_MAX_IMAGE_BUFFER_SIZE, 0, 0 },
	[MICA_IMAGE_1D_ARRAY] = { MICA_MAX_IMAGE_2D_SIZE, 0, MICA_MAX_IMAGE_LAYERS },
	[MICA_IMAGE_2D] = { MICA_MAX_IMAGE_2D_SIZE, MICA_MAX_IMAGE_2D_SIZE, 0 },
	[MICA_IMAGE_2D_ARRAY] = { MICA_MAX_IMAGE_2D_SIZE, MICA_MAX_IMAGE_2D_SIZE,
				  MICA_MAX_IMAGE_LAYERS },
	[MICA_IMAGE_3D] = { MICA_MAX_IMAGE_3D_SIZE, MICA_MAX_IMAGE_3D_SIZE,
			    MICA_MAX_IMAGE_3D_SIZE },
};

bool mica_image_init(struct mica_image_descriptor *image, enum mica_image_type type,
		     const struct mica_image_format *format, size_t width, size_t height,
		     size_t depth_or_layers)
{
	size_t size[3] = { width, height, depth_or_layers };

	for (int i = 0; i < 3; i++) {
		if (!size_limits[type][i])
			size[i] = 1;
		else if (!size[i] || size[i] > size_limits[type][i])
			return false;
	}
	*image = (struct mica_image_descriptor){
		.row_pitch = size[0] * format->pixel_bytes,
		.slice_pitch = size[0] * format->pixel_bytes * size[1],
		.width = size[0],
		.height = size[1],
		.depth = size[2],
		.format = *format,
	};
	return true;
}

bool mica_image_contains(const struct mica_image_descriptor *image,
			 const struct mica_image_region *region)
{
	const size_t size[3] = { image->width, image->height, image->depth };

	for (int i = 0; i < 3; i++)
		if (!region->size[i] || region->origin[i] > size[i] ||
		    region->size[i] > size[i] - region->origin[i])
			return false;
	return true;
}

struct mica_surface mica_image_surface(const struct mica_image_descriptor *image,
				       const size_t origin[3])
{
	uintptr_t address = image->address + origin[0] * image->format.pixel_bytes +
			    origin[1] * image->row_pitch + origin[2] * image->slice_pitch;

	return (struct mica_surface){ (void *)address, image->row_pitch, image->slice_pitch };
}

struct mica_surface mica_image_linear_surface(const struct mica_image_descriptor *image,
					      const struct mica_image_region *region,
					      const void *address, size_t row_pitch,
					      size_t slice_pitch)
{
	if (!row_pitch)
		row_pitch = region->size[0] * image->format.pixel_bytes;
	if (!slice_pitch)
		slice_pitch = region->size[1] * row_pitch;
	return (struct mica_surface){ (void *)address, row_pitch, slice_pitch };
}

struct mica_command mica_image_read(const struct mica_image_descriptor *image,
				    const struct mica_image_region *region,
				    struct mica_surface other)
{
	const size_t *size = region->size;

	return (struct mica_command){
		.kind = MICA_COMMAND_COPY,
		.copy.to = other,
		.copy.from = mica_image_surface(image, region->origin),
		.copy.size = { size[0] * image->format.pixel_bytes, size[1], size[2] },
	};
}

struct mica_command mica_image_write(const struct mica_image_descriptor *image,
				     const struct mica_image_region *region,
				     struct mica_surface other)
{
	struct mica_command command = mica_image_read(image, region, other);

	command.copy.to = command.copy.from;
	command.copy.from = other;
	return command;
}

enum mica_status mica_image_store(const struct mica_image_descriptor *image,
				  const struct mica_image_descriptor *layout, const char *from)
{
	const struct engine_range whole = { (void *)(uintptr_t)image->address,
					    mica_image_bytes(image), USE_OVERWRITE };
	char *to = mica_host_address(whole.address);

	for (size_t z = 0; z < image->depth; z++)
		for (size_t y = 0; y < image->height; y++)
			to = mempcpy(to, from + z * layout->slice_pitch + y * layout->row_pitch,
				     image->row_pitch);
	return coherence_claim_for_host(&whole) ? MICA_ERROR_HOST_MEMORY : MICA_OK;
}

struct mica_command mica_image_fill(const struct mica_image_descriptor *image,
				    const struct mica_image_region *region, const void *pixel)
{
	const size_t *size = region->size;

	return (struct mica_command){
		.kind = MICA_COMMAND_FILL,
		.fill.to = mica_image_surface(image, region->origin),
		.fill.size = { size[0] * image->format.pixel_bytes, size[1], size[2] },
		.fill.pattern = pixel,
		.fill.pattern_size = image->format.pixel_bytes,
	};
}

uint64_t mica_sampler_bits(enum mica_sampler_addressing addressing, bool normalized, bool linear)
{
	return addressing | (normalized ? SAMPLER_NORMALIZED : 0) |
	       (linear ? SAMPLER_LINEAR : SAMPLER_NEAREST);
}
