// SPDX-License-Identifier: MIT
#include "api/opencl/sampler.h"

#include "api/opencl/error.h"
#include "api/opencl/query.h"
#include "runtime/memory/image.h"

#define MODE(name) ((name) - CL_ADDRESS_NONE)

static const enum mica_sampler_addressing addressing_modes[] = {
	[MODE(CL_ADDRESS_NONE)] = MICA_ADDRESS_NONE,
	[MODE(CL_ADDRESS_CLAMP_TO_EDGE)] = MICA_ADDRESS_CLAMP_TO_EDGE,
	[MODE(CL_ADDRESS_CLAMP)] = MICA_ADDRESS_CLAMP_TO_BORDER,
	[MODE(CL_ADDRESS_REPEAT)] = MICA_ADDRESS_REPEAT,
	[MODE(CL_ADDRESS_MIRRORED_REPEAT)] = MICA_ADDRESS_MIRRORED_REPEAT,
};

static cl_int configure(cl_sampler sampler, const cl_sampler_properties *properties)
{
	cl_context context = sampler->handle.context;
	struct cl_property known[] = {
		{ .name = CL_SAMPLER_NORMALIZED_COORDS, .value = CL_TRUE },
		{ .name = CL_SAMPLER_ADDRESSING_MODE, .value = CL_ADDRESS_CLAMP },
		{ .name = CL_SAMPLER_FILTER_MODE, .value = CL_FILTER_NEAREST },
	};
	cl_int status = cl_properties_parse(context, properties, known, ARRAY_SIZE(known),
					    CL_INVALID_VALUE, &sampler->properties);

	if (status)
		return status;
	if (known[0].value > CL_TRUE)
		return cl_refuse(context, CL_INVALID_VALUE,
				 "normalized_coords is neither true nor false");
	if (MODE(known[1].value) >= ARRAY_SIZE(addressing_modes))
		return cl_refuse(context, CL_INVALID_VALUE, "addressing mode %#lx is unknown",
				 known[1].value);
	if (known[2].value != CL_FILTER_NEAREST && known[2].value != CL_FILTER_LINEAR)
		return cl_refuse(context, CL_INVALID_VALUE, "filter mode %#lx is unknown",
				 known[2].value);
	sampler->normalized = known[0].value;
	sampler->addressing = known[1].value;
	sampler->filter = known[2].value;
	sampler->bits = mica_sampler_bits(addressing_modes[MODE(sampler->addressing)],
					  sampler->normalized, sampler->filter == CL_FILTER_LINEAR);
	return CL_SUCCESS;
}

cl_sampler clCreateSamplerWithProperties(cl_context context,
					 const cl_sampler_properties *sampler_properties,
					 cl_int *errcode_ret)
{
	cl_sampler sampler;

	if (!cl_is(context, CL_KIND_CONTEXT))
		return cl_fail(CL_INVALID_CONTEXT, errcode_ret);
	sampler = cl_handle_create(CL_KIND_SAMPLER, sizeof(*sampler), context, NULL);
	if (!sampler)
		return cl_fail(CL_OUT_OF_HOST_MEMORY, errcode_ret);
	return cl_handle_created(sampler, configure(sampler, sampler_properties), errcode_ret);
}

cl_sampler clCreateSampler(cl_context context, cl_bool normalized_coords,
			   cl_addressing_mode addressing_mode, cl_filter_mode filter_mode,
			   cl_int *errcode_ret)
{
	const cl_sampler_properties list[] = {
		CL_SAMPLER_NORMALIZED_COORDS,
		normalized_coords,
		CL_SAMPLER_ADDRESSING_MODE,
		addressing_mode,
		CL_SAMPLER_FILTER_MODE,
		filter_mode,
		0,
	};
	cl_sampler sampler = clCreateSamplerWithProperties(context, list, errcode_ret);

	if (sampler)
		sampler->properties.bytes = 0;
	return sampler;
}

CL_DEFINE_REFERENCE_CALLS(clRetainSampler, clReleaseSampler, cl_sampler, sampler, CL_KIND_SAMPLER)

cl_int clGetSamplerInfo(cl_sampler sampler, CL_QUERY_PARAMETERS)
{
	if (!cl_is(sampler, CL_KIND_SAMPLER))
		return CL_INVALID_SAMPLER;

	const struct cl_answer answers[] = {
		ANSWER(CL_SAMPLER_REFERENCE_COUNT, cl_uint, cl_reference_count(sampler)),
		ANSWER(CL_SAMPLER_CONTEXT, cl_context, sampler->handle.context),
		ANSWER(CL_SAMPLER_NORMALIZED_COORDS, cl_bool, sampler->normalized),
		ANSWER(CL_SAMPLER_ADDRESSING_MODE, cl_addressing_mode, sampler->addressing),
		ANSWER(CL_SAMPLER_FILTER_MODE, cl_filter_mode, sampler->filter),
		ANSWER_BYTES(CL_SAMPLER_PROPERTIES, sampler->properties.words,
			     sampler->properties.bytes),
	};

	return cl_reply_from(sampler->handle.context, CL_THIS_QUERY, answers);
}
