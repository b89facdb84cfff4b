// SPDX-License-Identifier: MIT
/* Map the many overloads of the image functions onto the few functions of library/image.cl. */
#include "abi/image.h"
#include "compiler/builtins/internal.h"

#define FIELD(name) offsetof(struct mica_image_descriptor, name)

/* No kernel writes a descriptor, which constant memory lets the optimiser know. */
static LLVMValueRef descriptor(struct body *body)
{
	return BUILD(body, PointerCast, body->arguments[0], ir_pointer(SPACE_CONSTANT));
}

static LLVMValueRef load_field(struct body *body, size_t offset)
{
	LLVMValueRef index = ir_i32(offset);
	LLVMValueRef address = BUILD(body, InBoundsGEP2, ir_int(8), descriptor(body), &index, 1);

	return BUILD(body, Load2, ir_int(32), address);
}

static LLVMValueRef emit_query(struct body *body)
{
	return BUILD(body, ZExtOrBitCast, load_field(body, body->generator->variant), body->result);
}

static LLVMValueRef emit_get_dim(struct body *body)
{
	static const size_t sizes[] = { FIELD(width), FIELD(height), FIELD(depth) };
	LLVMValueRef result = LLVMConstNull(body->result);

	for (unsigned int i = 0; i < G_N_ELEMENTS(sizes); i++)
		if (i < body->signature.parameters[0].dimensions)
			result = set_element(body, result, i, load_field(body, sizes[i]));
	return result;
}

/* Four elements: x, y, z and the layer, each 0 if the image lacks it. */
static LLVMValueRef spread_coordinates(struct body *body, LLVMValueRef given)
{
	const struct parameter *image = &body->signature.parameters[0];
	LLVMValueRef result = LLVMConstNull(vector_of(ir_element_type(LLVMTypeOf(given)), 4));

	for (unsigned int i = 0; i < image->dimensions + image->is_layered; i++)
		result = set_element(body, result, i < image->dimensions ? i : 3,
				     get_element(body, given, i));
	return result;
}

static LLVMValueRef emit_read(struct body *body)
{
	const struct signature *signature = &body->signature;
	unsigned int last = signature->count - 1;
	bool is_real = signature->parameters[last].kind == PARAMETER_REAL;
	LLVMTypeRef int32 = ir_int(32), colour = LLVMVectorType(int32, 4);
	LLVMValueRef arguments[] = {
		descriptor(body),
		last > 1 ? BUILD(body, PtrToInt, body->arguments[1], int32) : LLVMConstNull(int32),
		spread_coordinates(body, body->arguments[last]),
		ir_i32(signature->parameters[0].dimensions),
		ir_i32(signature->parameters[0].is_layered),
		ir_i32(body->generator->variant),
	};
	LLVMValueRef value =
		ir_call_named(body->builder, is_real ? "__cl_sample_image" : "__cl_read_image",
			      colour, arguments, G_N_ELEMENTS(arguments));

	if (body->generator->variant != MICA_IMAGE_FLOAT)
		return value;
	value = BUILD(body, BitCast, value, reals_like(colour, 32));
	if (ir_element_count(body->result) == 1)
		value = get_element(body, value, 0);
	return BUILD(body, FPCast, value, body->result);
}

static LLVMValueRef emit_write(struct body *body)
{
	LLVMValueRef colour = body->arguments[2];
	LLVMTypeRef type = LLVMTypeOf(colour);

	if (body->generator->variant == MICA_IMAGE_FLOAT)
		colour = BUILD(body, FPCast, colour, reals_like(type, 32));
	if (ir_element_count(type) == 1)
		colour = set_element(body, LLVMConstNull(vector_of(LLVMTypeOf(colour), 4)), 0,
				     colour);
	return CALL(body, "__cl_write_image", body->result, descriptor(body),
		    spread_coordinates(body, body->arguments[1]), as_integers(body, colour),
		    ir_i32(body->generator->variant));
}

LLVMValueRef access_image_block(struct body *body, LLVMTypeRef type, LLVMValueRef lane,
				unsigned int row, LLVMValueRef value)
{
	LLVMValueRef image = descriptor(body), at = body->arguments[1];
	LLVMValueRef bytes = ir_i32(element_bits(type) / 8);

	if (value)
		return CALL(body, "__cl_write_image_block", body->result, image, at, lane,
			    ir_i32(row), bytes, BUILD(body, ZExtOrBitCast, value, ir_int(64)));
	value = CALL(body, "__cl_read_image_block", ir_int(64), image, at, lane, ir_i32(row),
		     bytes);
	return BUILD(body, TruncOrBitCast, value, type);
}

static LLVMValueRef emit_sampler(struct body *body)
{
	return BUILD(body, IntToPtr, body->arguments[0], body->result);
}

const struct generator image_generators[] = {
	{ "__translate_sampler_initializer", "?", emit_sampler, 0, NULL },
	{ "get_image_array_size", "m", emit_query, FIELD(depth), NULL },
	{ "get_image_channel_data_type", "m", emit_query, FIELD(format.channel_type), NULL },
	{ "get_image_channel_order", "m", emit_query, FIELD(format.channel_order), NULL },
	{ "get_image_depth", "m", emit_query, FIELD(depth), NULL },
	{ "get_image_dim", "m", emit_get_dim, 0, NULL },
	{ "get_image_height", "m", emit_query, FIELD(height), NULL },
	{ "get_image_width", "m", emit_query, FIELD(width), NULL },
	{ "read_imagef", "mi", emit_read, MICA_IMAGE_FLOAT, NULL },
	{ "read_imagef", "msn", emit_read, MICA_IMAGE_FLOAT, NULL },
	{ "read_imageh", "mi", emit_read, MICA_IMAGE_FLOAT, NULL },
	{ "read_imageh", "msn", emit_read, MICA_IMAGE_FLOAT, NULL },
	{ "read_imagei", "mi", emit_read, MICA_IMAGE_SINT, NULL },
	{ "read_imagei", "msn", emit_read, MICA_IMAGE_SINT, NULL },
	{ "read_imageui", "mi", emit_read, MICA_IMAGE_UINT, NULL },
	{ "read_imageui", "msn", emit_read, MICA_IMAGE_UINT, NULL },
	{ "write_imagef", "mif", emit_write, MICA_IMAGE_FLOAT, NULL },
	{ "write_imageh", "mif", emit_write, MICA_IMAGE_FLOAT, NULL },
	{ "write_imagei", "mii", emit_write, MICA_IMAGE_SINT, NULL },
	{ "write_imageui", "mii", emit_write, MICA_IMAGE_UINT, NULL },
	{ 0 },
};
