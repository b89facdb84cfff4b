// SPDX-License-Identifier: MIT
/*
 * Reading, filtering and writing pixels, as the OpenCL C specification's chapter on
 * image addressing and filtering lays down. No coordinate reaches outside the image's memory.
 *
 * A position is x, y, z and the layer. A colour is the bits of four floats or integers, and @wanted
 * says which: MICA_IMAGE_FLOAT, _SINT or _UINT. That, @dimensions and @is_layered are constants
 * after inlining, and all items share the format and the sampler.
 */
#define REAL_BITS 32
#include "real.h"

#include "abi/image.h"

#define ADDRESS_MODE_MASK 0xe
#define ALPHA 3

typedef constant struct mica_image_descriptor *image;
typedef constant struct mica_image_format *pixel_format;

USE_SLEEF(pow, u10, float, float);

static global uchar *row_address(image image, uint y, uint z)
{
	return (global uchar *)image->address + y * image->row_pitch + z * image->slice_pitch;
}

static global void *pixel_address(image image, uint x, uint y, uint z)
{
	return row_address(image, y, z) + (ulong)x * image->format.pixel_bytes;
}

static uint4 load_pixel(global void *address, uint bytes)
{
	if (bytes == 4)
		return (uint4)(*(global uint *)address, 0, 0, 0);
	if (bytes == 16)
		return vload4(0, (global uint *)address);
	if (bytes == 8)
		return (uint4)(vload2(0, (global uint *)address), 0, 0);
	return (uint4)(bytes == 1 ? *(global uchar *)address : *(global ushort *)address, 0, 0, 0);
}

static void store_pixel(global void *address, uint bytes, uint4 pixel)
{
	if (bytes == 4)
		*(global uint *)address = pixel.x;
	else if (bytes == 16)
		vstore4(pixel, 0, (global uint *)address);
	else if (bytes == 8)
		vstore2(pixel.xy, 0, (global uint *)address);
	else if (bytes == 2)
		*(global ushort *)address = pixel.x;
	else
		*(global uchar *)address = pixel.x;
}

static uint4 four(constant uint *values)
{
	return (uint4)(values[0], values[1], values[2], values[3]);
}

/* The greatest unsigned value of each channel that is present. */
static uint4 channel_masks(pixel_format format)
{
	return (uint4)UINT_MAX >> -four(format->bit_count);
}

static float4 from_srgb(float4 colour)
{
	float3 base = (colour.xyz + 0.055f) / 1.055f;
	float3 curve = (float3)(sleef_pow_u10(base.x, 2.4f), sleef_pow_u10(base.y, 2.4f),
				sleef_pow_u10(base.z, 2.4f));

	return (float4)(colour.xyz <= 0.04045f ? colour.xyz / 12.92f : curve, colour.w);
}

static float4 to_srgb(float4 colour)
{
	float exponent = 1 / 2.4f;
	float3 root = (float3)(sleef_pow_u10(colour.x, exponent), sleef_pow_u10(colour.y, exponent),
			       sleef_pow_u10(colour.z, exponent));

	return (float4)(colour.xyz < 0.0031308f ? colour.xyz * 12.92f : root * 1.055f - 0.055f,
			colour.w);
}

static float4 to_floats(pixel_format format, uint4 channels, int4 signed_channels)
{
	float4 colour;

	switch (format->encoding) {
	case MICA_IMAGE_FLOAT:
		return as_float4(channels);
	case MICA_IMAGE_HALF:
		return convert_float4(as_half4(convert_ushort4(channels)));
	case MICA_IMAGE_SNORM:
		return max(convert_float4(signed_channels) /
				   convert_float4(channel_masks(format) / 2),
			   -1.0f);
	default:
		colour = convert_float4(as_int4(channels)) *
			 (1 / convert_float4(channel_masks(format)));
		return format->encoding == MICA_IMAGE_SRGB ? from_srgb(colour) : colour;
	}
}

/* SPIR-V need not say which sign it wants, and then asks for signed integers. */
static bool is_signed(pixel_format format, uint wanted)
{
	return wanted == MICA_IMAGE_SINT && format->encoding != MICA_IMAGE_UINT;
}

static uint4 decode(pixel_format format, uint4 pixel, uint wanted)
{
	uint4 offsets = four(format->bit_offset), counts = four(format->bit_count), channels;
	uint4 ones = as_uint4((offsets == MICA_IMAGE_OTHER_CONSTANT) ^ (int4)(0, 0, 0, -1));
	uint4 absent = ones & (wanted == MICA_IMAGE_FLOAT ? as_uint(1.0f) : 1);
	int4 signed_channels;

	/* Only formats in the plain order, or in that of red and alpha, span several words. */
	channels.x = pixel.x;
	channels.y = offsets.y < 32 ? pixel.x : pixel.y;
	channels.z = offsets.z < 32 ? pixel.x : offsets.z < 64 ? pixel.y : pixel.z;
	channels.w = offsets.w < 32 ? pixel.x : offsets.w < 64 ? pixel.y : pixel.w;
	channels <<= -(offsets + counts);
	signed_channels = as_int4(channels) >> as_int4(-counts);
	channels >>= -counts;

	if (wanted == MICA_IMAGE_FLOAT)
		channels = as_uint4(to_floats(format, channels, signed_channels));
	else if (is_signed(format, wanted))
		channels = as_uint4(signed_channels);
	return counts == 0 ? absent : channels;
}

static uint4 from_floats(pixel_format format, float4 colour)
{
	float4 top = convert_float4(channel_masks(format));

	switch (format->encoding) {
	case MICA_IMAGE_FLOAT:
		return as_uint4(colour);
	case MICA_IMAGE_HALF:
		return convert_uint4(as_ushort4(convert_half4(colour)));
	case MICA_IMAGE_SNORM:
		top = (top - 1) / 2;
		colour = clamp(isnan(colour) ? 0 : colour * top, -top - 1, top);
		return as_uint4(convert_int4_rte(colour));
	default:
		colour = clamp(colour, 0.0f, 1.0f);
		if (format->encoding == MICA_IMAGE_SRGB)
			colour = to_srgb(colour);
		return as_uint4(convert_int4_rte(colour * top));
	}
}

static uint4 encode(pixel_format format, uint4 colour, uint wanted)
{
	uint4 offsets = four(format->bit_offset), counts = four(format->bit_count);
	uint4 masks = channel_masks(format), pixel = 0;
	int4 signed_top = as_int4(masks / 2);
	/* Intensity and luminance put every channel where red is. */
	int4 repeats_red = (offsets == offsets.x) & (int4)(0, -1, -1, -1) & (counts.xxxx != 0);

	if (wanted == MICA_IMAGE_FLOAT)
		colour = from_floats(format, as_float4(colour));
	else if (is_signed(format, wanted))
		colour = as_uint4(clamp(as_int4(colour), ~signed_top, signed_top));
	else
		colour = min(colour, masks);
	colour = (colour & ((counts == 0) | repeats_red ? 0 : masks)) << offsets;

	pixel.x = colour.x;
#pragma unroll
	for (int i = 1; i <= ALPHA; i++) {
		pixel.x |= offsets[i] < 32 ? colour[i] : 0;
		pixel.y |= offsets[i] / 32 == 1 ? colour[i] : 0;
		if (i > 1)
			pixel[i] = colour[i];
	}
	return pixel;
}

/* Along the dimensions that the image has, and 1 along the others. */
static int4 extent_of(image image, uint dimensions, bool is_layered)
{
	return (int4)(image->width, dimensions > 1 ? image->height : 1,
		      dimensions > 2 ? image->depth : 1, is_layered ? image->depth : 1);
}

/* The border's colour is that of a pixel whose bits are all 0. */
uint4 __cl_read_image(image image, uint sampler, int4 position, uint dimensions, uint is_layered,
		      uint wanted)
{
	int4 inside = clamp(position, (int4)0, extent_of(image, dimensions, is_layered) - 1);
	bool has_border = (sampler & ADDRESS_MODE_MASK) == CLK_ADDRESS_CLAMP;
	bool is_border = has_border & any(inside.xyz != position.xyz);
	global void *address = pixel_address(image, inside.x, inside.y, inside.z + inside.w);
	uint4 pixel = load_pixel(address, image->format.pixel_bytes);

	return decode(&image->format, is_border ? 0 : pixel, wanted);
}

/* Along one axis: the pixels on either side of a point, and the weight of the second. */
struct span {
	int first, second;
	float weight;
};

static struct span locate(float coordinate, int size, uint sampler)
{
	uint mode = sampler & ADDRESS_MODE_MASK;
	bool is_linear = sampler & CLK_FILTER_LINEAR;
	struct span span;
	float below;

	if (mode == CLK_ADDRESS_REPEAT)
		coordinate -= floor(coordinate);
	else if (mode == CLK_ADDRESS_MIRRORED_REPEAT)
		coordinate = fabs(coordinate - 2 * rint(coordinate / 2));
	if (sampler & CLK_NORMALIZED_COORDS_TRUE)
		coordinate *= size;
	if (is_linear)
		coordinate -= 0.5f;

	/* All that is further out reads the same, and this keeps NaN and overflow from the integers. */
	coordinate = clamp(coordinate, -2.0f, size + 1.0f);
	below = floor(coordinate);
	span.weight = coordinate - below;
	span.first = (int)below;
	span.second = span.first + 1;
	if (mode == CLK_ADDRESS_REPEAT) {
		span.first += span.first < 0 ? size : span.first < size ? 0 : -size;
		span.second -= span.second < size ? 0 : size;
	}
	return span;
}

uint4 __cl_sample_image(image image, uint sampler, float4 point, uint dimensions, uint is_layered,
			uint wanted)
{
	const struct span unused = { 0, 0, 0 };
	struct span x = locate(point.x, image->width, sampler);
	struct span y = dimensions > 1 ? locate(point.y, image->height, sampler) : unused;
	struct span z = dimensions > 2 ? locate(point.z, image->depth, sampler) : unused;
	int layer = is_layered ? convert_int_sat_rte(point.w) : 0;
	bool is_linear = wanted == MICA_IMAGE_FLOAT && sampler & CLK_FILTER_LINEAR;
	uint corners = is_linear ? 1 << dimensions : 1, corner = 0;
	float4 sum = 0;
	uint4 colour;

	/* One loop serves both filters, so that a kernel holds one copy of the decoder. */
	do {
		int4 position =
			(int4)(corner & 1 ? x.second : x.first, corner & 2 ? y.second : y.first,
			       corner & 4 ? z.second : z.first, layer);
		float weight = (corner & 1 ? x.weight : 1 - x.weight) *
			       (corner & 2 ? y.weight : 1 - y.weight) *
			       (corner & 4 ? z.weight : 1 - z.weight);

		colour = __cl_read_image(image, sampler, position, dimensions, is_layered, wanted);
		sum = mad((float4)weight, as_float4(colour), sum);
	} while (++corner < corners);
	return is_linear ? as_uint4(sum) : colour;
}

void __cl_write_image(image image, int4 position, uint4 colour, uint wanted)
{
	uint x = position.x, y = position.y, z = position.z + position.w;
	uint4 pixel = encode(&image->format, colour, wanted);

	if ((x < image->width) & (y < image->height) & (z < image->depth))
		store_pixel(pixel_address(image, x, y, z), image->format.pixel_bytes, pixel);
}

/* Intel's block accesses see rows of raw bytes, and x counts bytes. Reads repeat the edge. */
ulong __cl_read_image_block(image image, int2 origin, int lane, int row, int bytes)
{
	int pixel_bytes = image->format.pixel_bytes, last = (image->width - 1) * pixel_bytes;
	global uchar *start =
		row_address(image, clamp(origin.y + row, 0, (int)image->height - 1), 0);
	int x = origin.x + lane * bytes;
	ulong value = 0;

	for (int i = 0; i < bytes; i++, x++) {
		int within = x & (pixel_bytes - 1);

		value |= (ulong)start[clamp(x - within, 0, last) + within] << 8 * i;
	}
	return value;
}

void __cl_write_image_block(image image, int2 origin, int lane, int row, int bytes, ulong value)
{
	uint x = origin.x + lane * bytes, y = origin.y + row;

	for (int i = 0; i < bytes; i++, x++)
		if ((x < image->width * image->format.pixel_bytes) & (y < image->height))
			row_address(image, y, 0)[x] = value >> 8 * i;
}
