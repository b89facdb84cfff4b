// SPDX-License-Identifier: MIT
/* The image functions, against the specification's formulas for formats, addressing and filters. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "harness/expressions.h"

#define WIDTH 5
#define HEIGHT 4
#define DEPTH 3
#define POINTS 256

static const char source[] =
	"#define ACCESSORS(suffix, type) \\\n"
	"kernel void read_##suffix(read_only image1d_t image, global type *colours) { \\\n"
	"	colours[get_global_id(0)] = read_image##suffix(image, (int)get_global_id(0)); } \\\n"
	"kernel void write_##suffix(write_only image1d_t image, global type *colours) { \\\n"
	"	write_image##suffix(image, (int)get_global_id(0), colours[get_global_id(0)]); }\n"
	"ACCESSORS(f, float4) ACCESSORS(i, int4) ACCESSORS(ui, uint4)\n"
	"kernel void sample_volume(read_only image3d_t image, global float4 *p, sampler_t s) {\n"
	"	p[get_global_id(0)] = read_imagef(image, s, p[get_global_id(0)]); }\n"
	"kernel void sample_layers(read_only image2d_array_t image, global float4 *p, sampler_t s) {\n"
	"	p[get_global_id(0)] = read_imagef(image, s, p[get_global_id(0)]); }\n"
	"kernel void describe(read_only image2d_array_t image, global int4 *out) {\n"
	"	*out = (int4)(get_image_dim(image), get_image_array_size(image), get_image_channel_order(image)); }\n";

static cl_program program;

/* Run the kernel on @image and on four words for each of @count items, which it may change. */
static void run(const char *name, cl_mem image, void *words, size_t count, cl_sampler sampler)
{
	cl_mem buffer = make_buffer(count * sizeof(cl_int4), words);
	cl_kernel kernel;

	if (!program)
		program = build_program(source, "");
	kernel = create_checked(clCreateKernel, program, name);
	set_argument(kernel, 0, image);
	set_argument(kernel, 1, buffer);
	if (sampler)
		set_argument(kernel, 2, sampler);
	run_kernel(kernel, count, 0);
	read_buffer(buffer, words, count * sizeof(cl_int4));
	assert_cl(clReleaseMemObject(buffer));
	assert_cl(clReleaseKernel(kernel));
}

static cl_mem make_image(cl_mem_object_type type, cl_image_format format, void *pixels)
{
	cl_image_desc description = { type, WIDTH, HEIGHT, DEPTH, DEPTH };

	return create_checked(clCreateImage, cl.context, pixels ? CL_MEM_COPY_HOST_PTR : 0, &format,
			      &description, pixels);
}

static void pixels_decode_as_their_format_says(void **state)
{
	static const struct {
		cl_image_format format;
		uint32_t pixel[4];
		float colour[4];
	} cases[] = {
		{ { CL_BGRA, CL_UNORM_INT8 }, { 0x33ff6600 }, { 1, 0.4f, 0, 0.2f } },
		{ { CL_ARGB, CL_SNORM_INT8 }, { 0x0081807f }, { -1, -1, 0, 1 } },
		{ { CL_RG, CL_UNORM_INT16 }, { 0x3333ffff }, { 1, 0.2f, 0, 1 } },
		{ { CL_RGBA, CL_HALF_FLOAT },
		  { 0xc0003c00, 0x00013800 },
		  { 1, -2, 0.5f, 0x1p-24f } },
		{ { CL_RA, CL_FLOAT }, { 0x40400000, 0xbf800000 }, { 3, 0, 0, -1 } },
		{ { CL_A, CL_UNORM_INT8 }, { 0xff }, { 0, 0, 0, 1 } },
		{ { CL_INTENSITY, CL_SNORM_INT16 }, { 0x7fff }, { 1, 1, 1, 1 } },
		{ { CL_LUMINANCE, CL_UNORM_INT8 }, { 0x33 }, { 0.2f, 0.2f, 0.2f, 1 } },
		{ { CL_RGB, CL_UNORM_SHORT_565 }, { 0xffe0 }, { 1, 1, 0, 1 } },
		{ { CL_RGB, CL_UNORM_INT_101010 }, { 0x000003ff }, { 0, 0, 1, 1 } },
		{ { CL_sRGBA, CL_UNORM_INT8 },
		  { 0x33ff8001 },
		  { 3.03526984e-4f, 0.2158605f, 1, 0.2f } },
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		uint32_t pixels[WIDTH * 4] = { 0 };
		float colour[4] = { 0 };
		cl_mem image;

		memcpy(pixels, cases[i].pixel, sizeof(cases[i].pixel));
		image = make_image(CL_MEM_OBJECT_IMAGE1D, cases[i].format, pixels);
		run("read_f", image, colour, 1, NULL);
		for (int c = 0; c < 4; c++) {
			float expected = cases[i].colour[c];

			if (fabsf(colour[c] - expected) >
			    (expected == rintf(expected) ? 0 : expected * 4e-7f))
				fail_msg("case %zu, channel %d: %.9g, not %.9g", i, c, colour[c],
					 expected);
		}
		assert_cl(clReleaseMemObject(image));
	}
}

static void read_first_pixel(cl_mem image, cl_uint4 *pixel)
{
	*pixel = (cl_uint4){ { 0 } };
	assert_cl(clEnqueueReadImage(cl.queue, image, CL_TRUE, (size_t[]){ 0, 0, 0 },
				     (size_t[]){ 1, 1, 1 }, 0, 0, pixel, 0, NULL, NULL));
}

/* A fill is encoded on the host, and a write in the kernel, by code that shares only the layout. */
static void check_round_trip(cl_image_format format)
{
	cl_channel_type type = format.image_channel_data_type;
	bool is_signed = type >= CL_SIGNED_INT8 && type <= CL_SIGNED_INT32;
	bool is_unsigned = type >= CL_UNSIGNED_INT8 && type <= CL_UNSIGNED_INT32;
	cl_mem image = make_image(CL_MEM_OBJECT_IMAGE1D, format, NULL);
	cl_uint4 filled, written;
	union {
		float reals[4];
		int32_t integers[4];
	} colour;

	for (int c = 0; c < 4; c++) {
		if (is_signed || is_unsigned)
			colour.integers[c] = (int32_t)random_bits() >> random_bits() % 32;
		else
			colour.reals[c] = (int)(random_bits() % 1000 - 400) / 499.0f;
	}
	assert_cl(clEnqueueFillImage(cl.queue, image, &colour, (size_t[]){ 0, 0, 0 },
				     (size_t[]){ 1, 1, 1 }, 0, NULL, NULL));
	read_first_pixel(image, &filled);
	for (int pass = 0; pass < 2; pass++) {
		run(is_signed	? "write_i" :
		    is_unsigned ? "write_ui" :
				  "write_f",
		    image, &colour, 1, NULL);
		read_first_pixel(image, &written);
		/* -128 and -127 both read as -1. */
		if (!pass || (type != CL_SNORM_INT8 && type != CL_SNORM_INT16))
			assert_memory_equal(&written, &filled, sizeof(filled));
		run(is_signed	? "read_i" :
		    is_unsigned ? "read_ui" :
				  "read_f",
		    image, &colour, 1, NULL);
	}
	assert_cl(clReleaseMemObject(image));
}

static void every_format_writes_what_a_fill_does_and_reads_it_back(void **state)
{
	cl_image_format formats[256];
	cl_uint count;

	assert_cl(clGetSupportedImageFormats(cl.context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE1D,
					     COUNT_OF(formats), formats, &count));
	assert_in_range(count, 11, COUNT_OF(formats));
	for (cl_uint i = 0; i < count; i++)
		check_round_trip(formats[i]);
}

/* The index that an integer coordinate reads, or -1 for the border. */
static int address(int index, int size, cl_addressing_mode mode)
{
	int period = mode == CL_ADDRESS_MIRRORED_REPEAT ? 2 * size : size;

	if (mode == CL_ADDRESS_CLAMP)
		return index >= 0 && index < size ? index : -1;
	if (mode == CL_ADDRESS_CLAMP_TO_EDGE)
		return index < 0 ? 0 : index < size ? index : size - 1;
	index = (index % period + period) % period;
	return index < size ? index : period - 1 - index;
}

static double sampled(float (*pixels)[HEIGHT][WIDTH], const float *point, int dimensions,
		      cl_addressing_mode mode, bool is_linear)
{
	static const int sizes[] = { WIDTH, HEIGHT, DEPTH };
	double sum = 0;

	for (int corner = 0; corner < (is_linear ? 1 << dimensions : 1); corner++) {
		int at[3] = { [2] = address(rintf(point[2]), DEPTH, CL_ADDRESS_CLAMP_TO_EDGE) };
		double weight = 1;

		for (int d = 0; d < dimensions; d++) {
			double u = (double)point[d] * sizes[d] - (is_linear ? 0.5 : 0);
			int step = corner >> d & 1;

			at[d] = address((int)floor(u) + step, sizes[d], mode);
			weight *= is_linear ? 1 - fabs(floor(u) + step - u) : 1;
		}
		if (at[0] >= 0 && at[1] >= 0 && at[2] >= 0)
			sum += weight * pixels[at[2]][at[1]][at[0]];
	}
	return sum;
}

static void check_sampling(int dimensions, cl_addressing_mode mode, bool is_linear)
{
	float pixels[DEPTH][HEIGHT][WIDTH], points[POINTS][4], colours[POINTS][4];
	cl_sampler sampler = create_checked(clCreateSampler, cl.context, CL_TRUE, mode,
					    is_linear ? CL_FILTER_LINEAR : CL_FILTER_NEAREST);
	cl_mem image;

	for (size_t i = 0; i < DEPTH * HEIGHT * WIDTH; i++)
		pixels[i / WIDTH / HEIGHT][i / WIDTH % HEIGHT][i % WIDTH] = 1 + random_bits() % 100;
	/* Odd multiples of 1/128 are exact when scaled, and never lie between two pixels. */
	for (size_t i = 0; i < POINTS * 4; i++)
		points[i / 4][i % 4] = ((int)(random_bits() % 320) * 2 - 255) / 128.0f;
	memcpy(colours, points, sizeof(points));
	image = make_image(dimensions == 3 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D_ARRAY,
			   (cl_image_format){ CL_R, CL_FLOAT }, pixels);
	run(dimensions == 3 ? "sample_volume" : "sample_layers", image, colours, POINTS, sampler);
	for (size_t i = 0; i < POINTS; i++) {
		assert_float_equal(colours[i][0],
				   sampled(pixels, points[i], dimensions, mode, is_linear), 1e-4);
		assert_float_equal(colours[i][3], 1, 1e-6);
	}

	/* No coordinate may reach outside the image. */
	for (size_t i = 0; i < POINTS * 4; i++)
		colours[i / 4][i % 4] =
			(float[]){ NAN, INFINITY, -INFINITY, 3e38f, -3e9f }[random_bits() % 5];
	run(dimensions == 3 ? "sample_volume" : "sample_layers", image, colours, POINTS, sampler);
	for (size_t i = 0; i < POINTS; i++)
		assert_true(colours[i][0] >= 0 && colours[i][0] <= 100);
	assert_cl(clReleaseMemObject(image));
	assert_cl(clReleaseSampler(sampler));
}

static void samplers_address_and_filter(void **state)
{
	for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT;
	     mode++) {
		for (int dimensions = 2; dimensions <= 3; dimensions++) {
			check_sampling(dimensions, mode, false);
			check_sampling(dimensions, mode, true);
		}
	}
}

static void kernels_see_an_images_size_and_order(void **state)
{
	cl_mem image =
		make_image(CL_MEM_OBJECT_IMAGE2D_ARRAY, (cl_image_format){ CL_RG, CL_FLOAT }, NULL);
	int seen[4] = { 0 }, expected[4] = { WIDTH, HEIGHT, DEPTH, CL_RG };

	run("describe", image, seen, 1, NULL);
	assert_memory_equal(seen, expected, sizeof(seen));
	assert_cl(clReleaseMemObject(image));
}

/* BODY repeats the accesses in a loop, where they are inlined, or spelled out, as routines. */
static const char repeated_source[] =
	"#define ONCE(n) if ((p.x + n) % 3) { \\\n"
	"	sum += read_imagef(in, p % 4) + read_imagef(in, s, convert_float2(p) / 3 + n); \\\n"
	"	write_imagef(out, p, sum / 64); }\n"
	"kernel void k(read_only image2d_t in, sampler_t s, write_only image2d_t out) {\n"
	"	int2 p = (int2)(get_global_id(0), get_global_id(1));\n"
	"	float4 sum = 0;\n"
	"	int n = 0;\n"
	"	BODY\n"
	"}\n";

#define REPEATED_WIDTH 37

static void run_repeated(const char *options, cl_mem in, cl_sampler sampler, cl_half *pixels)
{
	size_t size[] = { REPEATED_WIDTH, HEIGHT, 1 };
	cl_image_format format = { CL_RGBA, CL_HALF_FLOAT };
	cl_image_desc description = { CL_MEM_OBJECT_IMAGE2D, REPEATED_WIDTH, HEIGHT };
	cl_mem out = create_checked(clCreateImage, cl.context, 0, &format, &description, NULL);
	cl_kernel kernel = build_kernel(repeated_source, options, "k");

	set_argument(kernel, 0, in);
	set_argument(kernel, 1, sampler);
	set_argument(kernel, 2, out);
	assert_cl(clEnqueueNDRangeKernel(cl.queue, kernel, 2, NULL, size, NULL, NO_EVENTS));
	assert_cl(clEnqueueReadImage(cl.queue, out, CL_TRUE, (size_t[]){ 0, 0, 0 }, size, 0, 0,
				     pixels, NO_EVENTS));
	assert_cl(clReleaseKernel(kernel));
	assert_cl(clReleaseMemObject(out));
}

static void many_accesses_give_what_a_loop_of_them_does(void **state)
{
	cl_half looped[HEIGHT * REPEATED_WIDTH * 4], repeated[COUNT_OF(looped)];
	cl_sampler sampler = create_checked(clCreateSampler, cl.context, CL_FALSE, CL_ADDRESS_CLAMP,
					    CL_FILTER_LINEAR);
	uint32_t pixels[WIDTH * HEIGHT];
	cl_mem in;

	for (size_t i = 0; i < COUNT_OF(pixels); i++)
		pixels[i] = (uint32_t)random_bits();
	in = make_image(CL_MEM_OBJECT_IMAGE2D, (cl_image_format){ CL_BGRA, CL_UNORM_INT8 }, pixels);
	run_repeated("-DBODY=for(;n<5;n++)ONCE(n)", in, sampler, looped);
	run_repeated("-DBODY=ONCE(0)ONCE(1)ONCE(2)ONCE(3)ONCE(4)", in, sampler, repeated);
	assert_int_not_equal(looped[0], 0);
	assert_memory_equal(repeated, looped, sizeof(looped));
	assert_cl(clReleaseSampler(sampler));
	assert_cl(clReleaseMemObject(in));
}

static int teardown(void **state)
{
	if (program)
		clReleaseProgram(program);
	program = NULL;
	return 0;
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(pixels_decode_as_their_format_says),
		cmocka_unit_test(every_format_writes_what_a_fill_does_and_reads_it_back),
		cmocka_unit_test(samplers_address_and_filter),
		cmocka_unit_test(many_accesses_give_what_a_loop_of_them_does),
		cmocka_unit_test_teardown(kernels_see_an_images_size_and_order, teardown),
	};

	return run_opencl_tests(tests, argc, argv);
}
