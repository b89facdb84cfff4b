// SPDX-License-Identifier: MIT
/* The image formats that kernels can use, and where each keeps its channels. */
#include "abi/image.h"

#include <math.h>
#include <string.h>

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "base/macros.h"

#define ABSENT (-1)

/* Sets of channel types. */
enum {
	UNORM8 = 1 << 0,
	OTHER8 = 1 << 1,
	UNORM16_OR_FLOAT = 1 << 2,
	OTHER_WIDE = 1 << 3,
	/* Not an unnormalised integer. */
	REAL = 1 << 4,
	PACKED = 1 << 5,
	ANY8 = UNORM8 | OTHER8,
	ANY = ANY8 | UNORM16_OR_FLOAT | OTHER_WIDE,
};

static const struct order {
	uint32_t name;
	unsigned int types;
	unsigned int channels;
	int position[4]; /* of red, green, blue and alpha */
} orders[] = {
	{ CL_RGBA, ANY, 4, { 0, 1, 2, 3 } },
	{ CL_R, ANY, 1, { 0, ABSENT, ABSENT, ABSENT } },
	{ CL_RG, ANY, 2, { 0, 1, ABSENT, ABSENT } },
	{ CL_A, ANY, 1, { ABSENT, ABSENT, ABSENT, 0 } },
	{ CL_RA, ANY, 2, { 0, ABSENT, ABSENT, 1 } },
	{ CL_BGRA, ANY8, 4, { 2, 1, 0, 3 } },
	{ CL_ARGB, ANY8, 4, { 1, 2, 3, 0 } },
	{ CL_ABGR, ANY8, 4, { 3, 2, 1, 0 } },
	{ CL_INTENSITY, REAL, 1, { 0, 0, 0, 0 } },
	{ CL_LUMINANCE, REAL, 1, { 0, 0, 0, ABSENT } },
	{ CL_DEPTH, UNORM16_OR_FLOAT, 1, { 0, ABSENT, ABSENT, ABSENT } },
	{ CL_sRGBA, UNORM8, 4, { 0, 1, 2, 3 } },
	{ CL_sBGRA, UNORM8, 4, { 2, 1, 0, 3 } },
	{ CL_RGB, PACKED, 3, { 2, 1, 0, ABSENT } },
};

static const struct type {
	uint32_t name;
	unsigned int sets;
	enum mica_image_encoding encoding;
	unsigned int bits;
	unsigned int extra_green_bits;
} types[] = {
	{ CL_UNORM_INT8, UNORM8 | REAL, MICA_IMAGE_UNORM, 8, 0 },
	{ CL_UNORM_INT16, UNORM16_OR_FLOAT | REAL, MICA_IMAGE_UNORM, 16, 0 },
	{ CL_SNORM_INT8, OTHER8 | REAL, MICA_IMAGE_SNORM, 8, 0 },
	{ CL_SNORM_INT16, OTHER_WIDE | REAL, MICA_IMAGE_SNORM, 16, 0 },
	{ CL_UNSIGNED_INT8, OTHER8, MICA_IMAGE_UINT, 8, 0 },
	{ CL_UNSIGNED_INT16, OTHER_WIDE, MICA_IMAGE_UINT, 16, 0 },
	{ CL_UNSIGNED_INT32, OTHER_WIDE, MICA_IMAGE_UINT, 32, 0 },
	{ CL_SIGNED_INT8, OTHER8, MICA_IMAGE_SINT, 8, 0 },
	{ CL_SIGNED_INT16, OTHER_WIDE, MICA_IMAGE_SINT, 16, 0 },
	{ CL_SIGNED_INT32, OTHER_WIDE, MICA_IMAGE_SINT, 32, 0 },
	{ CL_HALF_FLOAT, OTHER_WIDE | REAL, MICA_IMAGE_HALF, 16, 0 },
	{ CL_FLOAT, UNORM16_OR_FLOAT | REAL, MICA_IMAGE_FLOAT, 32, 0 },
	{ CL_UNORM_SHORT_565, PACKED, MICA_IMAGE_UNORM, 5, 1 },
	{ CL_UNORM_SHORT_555, PACKED, MICA_IMAGE_UNORM, 5, 0 },
	{ CL_UNORM_INT_101010, PACKED, MICA_IMAGE_UNORM, 10, 0 },
};

bool mica_image_format_list(struct mica_image_format *format, unsigned int index)
{
	for (const struct order *order = orders; order < orders + ARRAY_SIZE(orders); order++)
		for (const struct type *type = types; type < types + ARRAY_SIZE(types); type++)
			if (order->types & type->sets && index-- == 0)
				return mica_image_format_init(format, order->name, type->name);
	return false;
}

bool mica_image_format_init(struct mica_image_format *format, uint32_t channel_order,
			    uint32_t channel_type)
{
	const struct order *order = orders;
	const struct type *type = types;

	while (order < orders + ARRAY_SIZE(orders) && order->name != channel_order)
		order++;
	while (type < types + ARRAY_SIZE(types) && type->name != channel_type)
		type++;
	if (order == orders + ARRAY_SIZE(orders) || type == types + ARRAY_SIZE(types) ||
	    !(order->types & type->sets))
		return false;

	*format = (struct mica_image_format){
		.channel_order = channel_order,
		.channel_type = channel_type,
		.pixel_bytes = (order->channels * type->bits + 7) / 8,
		.encoding = type->encoding,
	};
	if (channel_order == CL_sRGBA || channel_order == CL_sBGRA)
		format->encoding = MICA_IMAGE_SRGB;
	for (unsigned int i = 0; i < 4; i++) {
		if (order->position[i] == ABSENT)
			continue;
		format->bit_offset[i] = order->position[i] * type->bits;
		format->bit_count[i] = type->bits;
	}
	format->bit_offset[0] += type->extra_green_bits;
	format->bit_count[1] += type->extra_green_bits;
	return true;
}

/* In double precision all of this is exact, so the application's rounding mode cannot matter. */
static int64_t round_to_even(double value)
{
	double below = floor(value), rest = value - below;

	return (int64_t)below + (rest > 0.5 || (rest == 0.5 && ((int64_t)below & 1)));
}

static double clamp(double value, double low, double high)
{
	return isnan(value) ? 0 : fmin(fmax(value, low), high);
}

static uint32_t encode_half(float value)
{
	uint32_t sign = signbit(value) ? 0x8000 : 0;
	double size = fmin(fabsf(value), 0x1p16);
	int exponent = ilogb(fmax(size, 0x1p-14));

	if (isnan(value))
		return sign | 0x7e00;
	/* The significand's leading one, and any carry out of it, add to the exponent. */
	return sign | (((exponent + 14) << 10) + round_to_even(ldexp(size, 10 - exponent)));
}

static uint32_t encode(const struct mica_image_format *format, unsigned int channel, uint32_t word)
{
	double top = ldexp(1, (int)format->bit_count[channel]) - 1, signed_top = floor(top / 2);
	double linear;
	float value;

	memcpy(&value, &word, sizeof(value));
	linear = clamp(value, 0, 1);
	switch (format->encoding) {
	case MICA_IMAGE_SRGB:
		if (channel < 3)
			linear = linear < 0.0031308 ? linear * 12.92 :
						      1.055 * pow(linear, 1 / 2.4) - 0.055;
		return round_to_even(linear * top);
	case MICA_IMAGE_UNORM:
		return round_to_even(linear * top);
	case MICA_IMAGE_SNORM:
		return round_to_even(clamp(value * signed_top, -signed_top - 1, signed_top));
	case MICA_IMAGE_UINT:
		return (uint32_t)fmin(word, top);
	case MICA_IMAGE_SINT:
		return (int32_t)clamp((int32_t)word, -signed_top - 1, signed_top);
	case MICA_IMAGE_HALF:
		return encode_half(value);
	default:
		return word;
	}
}

void mica_image_pack_colour(const struct mica_image_format *format, const void *colour, void *pixel)
{
	uint32_t words[MICA_MAX_PIXEL_BYTES / 4] = { 0 };

	for (int i = 3; i >= 0; i--) {
		uint32_t offset = format->bit_offset[i], mask, word;

		if (!format->bit_count[i])
			continue;
		mask = UINT32_MAX >> (32 - format->bit_count[i]);
		memcpy(&word, (const char *)colour + i * sizeof(word), sizeof(word));
		words[offset / 32] &= ~(mask << offset % 32);
		words[offset / 32] |= (encode(format, i, word) & mask) << offset % 32;
	}
	memcpy(pixel, words, format->pixel_bytes);
}
