// SPDX-License-Identifier: MIT
/* Images, which have one level and one sample. A sampled image is a pair of image and sampler. */
#include "compiler/frontend/spirv/reader.h"

/* OpenCL's numbers for the first channel order and type, which are 0 in SPIR-V. */
#define FIRST_CHANNEL_ORDER 0x10b0
#define FIRST_CHANNEL_TYPE 0x10d0
#define CHANNELS 4

/* The words of an OpTypeImage. */
enum {
	IMAGE_DIM = 3,
	IMAGE_DEPTH,
	IMAGE_ARRAYED,
	IMAGE_MULTISAMPLED,
};

/* The id of the image type that @type is, or that it samples. */
static uint32_t image_type(struct reader *r, uint32_t type)
{
	if (spirv_is(spirv_definition(r, type), SpvOpTypeSampledImage))
		type = spirv_word_at(r, spirv_definition(r, type), 2);
	if (!spirv_is(spirv_definition(r, type), SpvOpTypeImage))
		spirv_fail(r, "%%%u is not an image type", type);
	return type;
}

static unsigned int dimensions_of(struct reader *r, const spirv_word *type)
{
	uint32_t dim = spirv_word_at(r, type, IMAGE_DIM);

	if (dim > SpvDim3D && dim != SpvDimBuffer)
		spirv_fail(r, "mica has no images with the Dim %u", dim);
	return dim == SpvDimBuffer ? 1 : dim + 1;
}

const char *spirv_image_name(struct reader *r, uint32_t id)
{
	const spirv_word *type = spirv_definition(r, id);
	bool is_multisampled = spirv_word_at(r, type, IMAGE_MULTISAMPLED);

	return spirv_format(r, "image%ud%s%s%s%s", dimensions_of(r, type),
			    type[IMAGE_DIM] == SpvDimBuffer ? "_buffer" : "",
			    type[IMAGE_ARRAYED] ? "_array" : "", is_multisampled ? "_msaa" : "",
			    type[IMAGE_DEPTH] == 1 ? "_depth" : "");
}

static uint32_t operand_type(struct reader *r, const struct instruction *in, uint32_t operand)
{
	return image_type(r, spirv_type_of(r, spirv_literal(r, in, operand)));
}

static bool is_sampled(struct reader *r, const struct instruction *in, uint32_t operand)
{
	return !LLVMIsAFunction(in->args[operand]) &&
	       spirv_is(spirv_definition(r, spirv_type_of(r, spirv_literal(r, in, operand))),
			SpvOpTypeSampledImage);
}

struct argument spirv_image(struct reader *r, const struct instruction *in, uint32_t operand)
{
	const char *name = spirv_image_name(r, operand_type(r, in, operand));
	LLVMValueRef image = in->args[operand];

	if (is_sampled(r, in, operand))
		image = IR(r->b, ExtractValue, image, 0);
	return OPAQUE(image, spirv_format(r, "ocl_%s", name));
}

static LLVMValueRef build_image(struct reader *r, const struct instruction *in)
{
	return spirv_image(r, in, 0).value;
}

/* The numbers of @value as those of @type, which has as many or fewer, or more that are zero. */
static LLVMValueRef fit(struct reader *r, LLVMValueRef value, LLVMTypeRef type, bool is_signed)
{
	LLVMTypeRef from = LLVMTypeOf(value), cast = spirv_shaped_like(from, ir_element_type(type));
	LLVMValueRef result = LLVMConstNull(type);

	value = spirv_is_real(type) ? IR(r->b, FPCast, value, cast) :
				      IR(r->b, IntCast2, value, cast, is_signed);
	if (cast == type)
		return value;
	for (unsigned int i = 0; i < MIN(ir_length(value), ir_element_count(type)); i++) {
		LLVMValueRef number =
			ir_is_vector(value) ? IR(r->b, ExtractElement, value, ir_i32(i)) : value;

		result = ir_is_vector(result) ? IR(r->b, InsertElement, result, number, ir_i32(i)) :
						number;
	}
	return result;
}

/* Four floats or four ints, as @type is of reals or not. */
static LLVMTypeRef channels_like(struct reader *r, LLVMTypeRef type)
{
	if (!spirv_is_real(type) && !spirv_is_integer(type))
		spirv_fail(r, "its coordinates and its texel must be numbers");
	return LLVMVectorType(spirv_is_real(type) ? LLVMFloatTypeInContext(ir_context) : ir_int(32),
			      CHANNELS);
}

static struct argument channels(struct reader *r, LLVMValueRef value, bool is_signed)
{
	return NUMBER(fit(r, value, channels_like(r, LLVMTypeOf(value)), is_signed), is_signed);
}

/* The image operands, if there are any, start at @operand. */
static bool is_signed_texel(struct reader *r, const struct instruction *in, uint32_t operand)
{
	return operand >= in->count ||
	       !(spirv_literal(r, in, operand) & SpvImageOperandsZeroExtendMask);
}

static const char *access_name(struct reader *r, const char *verb, LLVMTypeRef texel,
			       bool is_signed)
{
	return spirv_format(r, "%s_image%s", verb,
			    spirv_is_real(texel) ? "f" :
			    is_signed		 ? "i" :
						   "ui");
}

static LLVMValueRef build_read(struct reader *r, const struct instruction *in)
{
	struct argument arguments[3] = { spirv_image(r, in, 0) };
	bool is_signed = is_signed_texel(r, in, 2);
	unsigned int count = 1;
	LLVMValueRef texel;

	if (is_sampled(r, in, 0))
		arguments[count++] = OPAQUE(IR(r->b, ExtractValue, in->args[0], 1), "ocl_sampler");
	arguments[count++] = channels(r, in->args[1], true);
	texel = spirv_call_builtin(r, access_name(r, "read", in->type, is_signed),
				   channels_like(r, in->type), arguments, count);
	return fit(r, texel, in->type, is_signed);
}

static LLVMValueRef build_write(struct reader *r, const struct instruction *in)
{
	bool is_signed = is_signed_texel(r, in, 3);
	struct argument place = channels(r, in->args[1], true);
	struct argument texel = channels(r, in->args[2], is_signed);

	return BUILTIN(r, access_name(r, "write", LLVMTypeOf(in->args[2]), is_signed), ir_void(),
		       spirv_image(r, in, 0), place, texel);
}

static LLVMValueRef build_format_query(struct reader *r, const struct instruction *in)
{
	LLVMValueRef number = BUILTIN(r, in->translation->name, ir_int(32), spirv_image(r, in, 0));

	return fit(r, IR(r->b, Sub, number, ir_i32(in->translation->variant)), in->type, false);
}

/* The size in each dimension, and then the number of layers. */
static LLVMValueRef build_size_query(struct reader *r, const struct instruction *in)
{
	static const char *const names[] = { "get_image_width", "get_image_height",
					     "get_image_depth" };
	struct argument image = spirv_image(r, in, 0);
	const spirv_word *type = spirv_definition(r, operand_type(r, in, 0));
	unsigned int dimensions = dimensions_of(r, type);
	LLVMValueRef sizes = LLVMConstNull(LLVMVectorType(ir_int(32), CHANNELS));

	for (unsigned int i = 0; i < dimensions + !!type[IMAGE_ARRAYED]; i++) {
		LLVMValueRef size = i < dimensions ?
					    BUILTIN(r, names[i], ir_int(32), image) :
					    BUILTIN(r, "get_image_array_size", ir_int(64), image);

		sizes = IR(r->b, InsertElement, sizes, spirv_resize(r, size, 32), ir_i32(i));
	}
	return fit(r, sizes, in->type, false);
}

static LLVMValueRef build_one(struct reader *r, const struct instruction *in)
{
	(void)r;
	return ir_constant(in->type, 1);
}

const struct translation spirv_images[] = {
	{ SpvOpSampledImage, spirv_build_composite, "?pp", 0, NULL },
	{ SpvOpImage, build_image, "p?", 0, NULL },
	{ SpvOpImageSampleExplicitLod, build_read, "n??", 0, NULL },
	{ SpvOpImageFetch, build_read, "npj", 0, NULL },
	{ SpvOpImageRead, build_read, "npj", 0, NULL },
	{ SpvOpImageWrite, build_write, ".pj?", 0, NULL },
	{ SpvOpImageQueryFormat, build_format_query, "Ip", FIRST_CHANNEL_TYPE,
	  "get_image_channel_data_type" },
	{ SpvOpImageQueryOrder, build_format_query, "Ip", FIRST_CHANNEL_ORDER,
	  "get_image_channel_order" },
	{ SpvOpImageQuerySize, build_size_query, "ip", 0, NULL },
	{ SpvOpImageQuerySizeLod, build_size_query, "ip", 0, NULL },
	{ SpvOpImageQueryLevels, build_one, "Ip", 0, NULL },
	{ SpvOpImageQuerySamples, build_one, "Ip", 0, NULL },
	{ 0 },
};
