/* SPDX-License-Identifier: MIT */
/*
 * Images and samplers. An image is linear memory and the descriptor that kernels read, so its
 * transfers are ordinary copies and fills. Coordinates are the descriptor's: a layer is a z.
 */
#ifndef MICA_RUNTIME_MEMORY_IMAGE_H
#define MICA_RUNTIME_MEMORY_IMAGE_H

#include "abi/image.h"
#include "runtime/command.h"

/* In pixels. The first also bounds 1D images and the layers of arrays. */
#define MICA_MAX_IMAGE_2D_SIZE 16384
#define MICA_MAX_IMAGE_3D_SIZE 2048
#define MICA_MAX_IMAGE_LAYERS 2048
#define MICA_MAX_IMAGE_BUFFER_SIZE (1u << 27)

/* In a kernel's argument list. */
#define MICA_MAX_IMAGE_ARGUMENTS 128
#define MICA_MAX_SAMPLER_ARGUMENTS 32

enum mica_image_type {
	MICA_IMAGE_1D,
	MICA_IMAGE_1D_BUFFER,
	MICA_IMAGE_1D_ARRAY,
	MICA_IMAGE_2D,
	MICA_IMAGE_2D_ARRAY,
	MICA_IMAGE_3D,
};

/* A box of pixels. */
struct mica_image_region {
	size_t origin[3];
	size_t size[3];
};

/*
 * Lay out packed rows and slices, with no address yet. Sizes that @type lacks are ignored. Return
 * false if another is 0 or past its limit.
 */
bool mica_image_init(struct mica_image_descriptor *image, enum mica_image_type type,
		     const struct mica_image_format *format, size_t width, size_t height,
		     size_t depth_or_layers);

static inline size_t mica_image_bytes(const struct mica_image_descriptor *image)
{
	return image->slice_pitch * image->depth;
}

/* False for an empty region too. */
bool mica_image_contains(const struct mica_image_descriptor *image,
			 const struct mica_image_region *region);
/* The pixels from @origin on. */
struct mica_surface mica_image_surface(const struct mica_image_descriptor *image,
				       const size_t origin[3]);
/* Memory that holds @region of @image. A pitch of 0 means no padding. */
struct mica_surface mica_image_linear_surface(const struct mica_image_descriptor *image,
					      const struct mica_image_region *region,
					      const void *address, size_t row_pitch,
					      size_t slice_pitch);

/* Copy @region of @image to or from @other, which may be another image's surface. */
struct mica_command mica_image_read(const struct mica_image_descriptor *image,
				    const struct mica_image_region *region,
				    struct mica_surface other);
struct mica_command mica_image_write(const struct mica_image_descriptor *image,
				     const struct mica_image_region *region,
				     struct mica_surface other);
/* Set all pixels of the packed @image now, from the host's memory, which has the pitches of @layout. */
enum mica_status mica_image_store(const struct mica_image_descriptor *image,
				  const struct mica_image_descriptor *layout, const char *from);
/* @pixel, from mica_image_pack_colour(), must last until the command is submitted. */
struct mica_command mica_image_fill(const struct mica_image_descriptor *image,
				    const struct mica_image_region *region, const void *pixel);

/* The values of OpenCL C's CLK_ADDRESS_* constants. */
enum mica_sampler_addressing {
	MICA_ADDRESS_NONE = 0,
	MICA_ADDRESS_CLAMP_TO_EDGE = 2,
	MICA_ADDRESS_CLAMP_TO_BORDER = 4,
	MICA_ADDRESS_REPEAT = 6,
	MICA_ADDRESS_MIRRORED_REPEAT = 8,
};

/* The value of a sampler argument. */
uint64_t mica_sampler_bits(enum mica_sampler_addressing addressing, bool normalized, bool linear);

#endif
