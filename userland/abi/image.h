/* SPDX-License-Identifier: MIT */
/*
 * What a kernel knows of an image. This header is also compiled as OpenCL C, for the image
 * builtins. Any change to the descriptor raises MICA_KERNEL_ABI.
 */
#ifndef MICA_ABI_IMAGE_H
#define MICA_ABI_IMAGE_H

#ifdef __OPENCL_C_VERSION__
typedef uint uint32_t;
typedef ulong uint64_t;
#else
#include <stdbool.h>
#include <stdint.h>
#endif

#define MICA_MAX_PIXEL_BYTES 16

enum mica_image_encoding {
	MICA_IMAGE_UNORM,
	MICA_IMAGE_SNORM,
	MICA_IMAGE_UINT,
	MICA_IMAGE_SINT,
	MICA_IMAGE_HALF,
	MICA_IMAGE_FLOAT,
	MICA_IMAGE_SRGB, /* UNORM, with the sRGB curve on all but alpha */
};

/* A channel with no bits and this offset reads the other way round: 1, or 0 if it is alpha. */
#define MICA_IMAGE_OTHER_CONSTANT 256

/* Filled by mica_image_format_init(). */
struct mica_image_format {
	uint32_t channel_order; /* a cl_channel_order */
	uint32_t channel_type; /* a cl_channel_type */
	uint32_t pixel_bytes; /* 1, 2, 4, 8 or 16 */
	uint32_t encoding; /* enum mica_image_encoding */
	/*
	 * Where red, green, blue and alpha lie in the little-endian pixel. None crosses a 32-bit
	 * word. One with no bits reads as 0, or as 1 if it is alpha. Where several name the same
	 * bits, the first is written.
	 */
	uint32_t bit_offset[4];
	uint32_t bit_count[4];
};

/*
 * Pixel (x, y, z) is at address + x * pixel_bytes + y * row_pitch + z * slice_pitch. The layer of
 * an array, of 1D images too, is its z. An unused dimension has size 1.
 */
struct mica_image_descriptor {
	uint64_t address;
	uint64_t row_pitch;
	uint64_t slice_pitch;
	uint32_t width;
	uint32_t height;
	uint32_t depth; /* or the number of layers */
	uint32_t reserved;
	struct mica_image_format format;
};

#ifndef __OPENCL_C_VERSION__
/* Return false if kernels cannot use this pair. They read and write every format that they can use. */
bool mica_image_format_init(struct mica_image_format *format, uint32_t channel_order,
			    uint32_t channel_type);
/* Describe usable format number @index, or return false past the last. */
bool mica_image_format_list(struct mica_image_format *format, unsigned int index);
/*
 * Encode a colour as write_image would, into format->pixel_bytes at @pixel. @colour is four floats,
 * or four 32-bit integers for an integer format; a depth image reads only the first.
 */
void mica_image_pack_colour(const struct mica_image_format *format, const void *colour,
			    void *pixel);
#endif

#endif
