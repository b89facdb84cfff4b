// SPDX-License-Identifier: MIT
/* Items that a branch has turned away touch no memory, and do not hold up those that wait. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "harness/opencl.h"

#define PAGE 4096
#define GROUP 128

/* One page between two stretches that fault when touched. */
struct guarded {
	unsigned char *page;
	cl_mem buffer;
};

#define GUARD (16 * PAGE)

static struct guarded make_guarded(void)
{
	unsigned char *all =
		mmap(NULL, PAGE + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(all != MAP_FAILED);
	assert_int_equal(mprotect(all + GUARD, PAGE, PROT_READ | PROT_WRITE), 0);
	return (struct guarded){ all + GUARD,
				 create_checked(clCreateBuffer, cl.context, CL_MEM_USE_HOST_PTR,
						PAGE, all + GUARD) };
}

static void release_guarded(struct guarded guarded)
{
	assert_cl(clReleaseMemObject(guarded.buffer));
	munmap(guarded.page - GUARD, PAGE + 2 * GUARD);
}

/* Each copies the last n elements of the page (or the first n); other items would fall off it. */
static const struct {
	const char *body;
	bool at_start;
} copies[] = {
	{ "if (id < n) COPY(END - n + id);" },
	{ "if (id >= n) return; COPY(END - n + id);" },
	{ "if (id < n) COPY(n - 1 - id);", true },
	{ "int i = id - (128 - n); if (i >= 0) COPY(i);", true },
	{ "uint i = id - 5u; if (i < n) COPY(i);", true },
	{ "for (int i = END - n + id; i < END; i += 128) COPY(i);" },
	{ "for (int i = 0; i < 3; i++) if (id * 3 + i < n) COPY(END - n + id * 3 + i);" },
	{ "if (id < n) COPY(END - n + (id + 5) % n + id / n * 9);" },
	{ "T v = id < n ? in[END - n + id] : (T)0; barrier(CLK_LOCAL_MEM_FENCE);"
	  "if (id < n) out[END - n + id] = v;" },
	{ "global T *to = id < n ? out + END - n + id : 0; if (to) *to = in[to - out];" },
	{ "if (id < n) COPY(END - n + id); if (id > 128 + n) COPY(END + n);" },
};

static void check_copy(cl_kernel kernel, size_t element_size, int n, bool at_start)
{
	struct guarded in = make_guarded(), out = make_guarded();
	unsigned char source[PAGE], expected[PAGE] = {}, result[PAGE];
	size_t size = n * element_size, start = at_start ? 0 : PAGE - size;

	for (size_t i = 0; i < PAGE; i++)
		source[i] = 1 + i % 61;
	memcpy(expected + start, source + start, size);
	assert_cl(
		clEnqueueWriteBuffer(cl.queue, in.buffer, CL_TRUE, 0, PAGE, source, 0, NULL, NULL));
	set_argument(kernel, 0, in.buffer);
	set_argument(kernel, 1, out.buffer);
	set_argument(kernel, 2, n);
	run_kernel(kernel, GROUP, GROUP);
	read_buffer(out.buffer, result, PAGE);
	assert_memory_equal(result, expected, PAGE);
	release_guarded(in);
	release_guarded(out);
}

static void inactive_items_copy_nothing(void **state)
{
	static const struct {
		const char *name;
		size_t size;
	} types[] = { { "char", 1 },   { "short", 2 },	 { "int", 4 },	 { "double", 8 },
		      { "uchar4", 4 }, { "float4", 16 }, { "long8", 64 } };
	static const int counts[] = { 0, 1, 3, 8, 9, 31, 64 };
	char source[4096], options[32], name[16];
	int length = sprintf(source,
			     "#define END (int)(%d / sizeof(T))\n"
			     "#define COPY(i) out[i] = in[i]\n",
			     PAGE);

	for (size_t i = 0; i < COUNT_OF(copies); i++)
		length += sprintf(source + length,
				  "kernel void k%zu(global const T *in, global T *out, int n)\n"
				  "{ int id = get_global_id(0); %s }\n",
				  i, copies[i].body);
	for (size_t t = 0; t < COUNT_OF(types); t++) {
		cl_program program;

		sprintf(options, "-DT=%s", types[t].name);
		program = build_program(source, options);
		for (size_t i = 0; i < COUNT_OF(copies); i++) {
			cl_kernel kernel;

			sprintf(name, "k%zu", i);
			kernel = create_checked(clCreateKernel, program, name);
			for (size_t c = 0; c < COUNT_OF(counts); c++)
				check_copy(kernel, types[t].size, counts[c], copies[i].at_start);
			assert_cl(clReleaseKernel(kernel));
		}
		assert_cl(clReleaseProgram(program));
	}
}

/* Run @body, which must add one to each of the last eight ints of a page. */
static void check_increment(const char *body, size_t global, size_t local)
{
	struct guarded data = make_guarded();
	int result[PAGE / sizeof(int)];
	char source[512];
	cl_kernel kernel;

	snprintf(source, sizeof(source),
		 "struct pair { int a, b; };\n"
		 "kernel void k(global int *page, global int *null)\n"
		 "{ int id = get_global_id(0); global int *last = page + %zu; %s }",
		 COUNT_OF(result) - 8, body);
	kernel = build_kernel(source, "", "k");
	set_argument(kernel, 0, data.buffer);
	set_argument(kernel, 1, (cl_mem)NULL);
	run_kernel(kernel, global, local);
	read_buffer(data.buffer, result, PAGE);
	for (size_t i = 0; i < COUNT_OF(result); i++)
		assert_int_equal(result[i], i >= COUNT_OF(result) - 8);
	assert_cl(clReleaseKernel(kernel));
	release_guarded(data);
}

static void inactive_items_make_no_access_of_any_kind(void **state)
{
	static const char *const bodies[] = {
		"if (id < 8) last[id]++;",
		"if (id < 8) atomic_inc(last + id);",
		"if (id < 8) atomic_cmpxchg(last + id, 0, 1);",
		"if (id < 2) vstore4(vload4(id, last) + 1, id, last);",
		"if (id < 4) { global struct pair *p = (global struct pair *)last + id;"
		"struct pair v = *p; v.a++; v.b++; *p = v; }",
		"if (id < 8) last[id] = 1 + (int)vload_half(0, (global half *)(last + id));",
		"if (id < 8) { frexp(1.0f + id / 16.0f, last + id); }",
		"if (id < 8) last[id] = 1; if (page[0] > id) last[id] = *null;",
		"if (id < 8) last[id] = 1; if (id == 1000) atomic_inc(null);",
		"for (int i = id; i < 8; i += 128) last[i] += null ? *null : 1;",
	};

	for (size_t i = 0; i < COUNT_OF(bodies); i++)
		check_increment(bodies[i], GROUP, GROUP);
}

static void lanes_past_the_end_of_a_group_touch_nothing(void **state)
{
	for (size_t local = 0; local <= 8; local = local ? 2 * local : 1)
		check_increment("last[id]++;", 8, local);
}

/* Each adds id + 1 to *sum, with plain accesses that only the lock keeps apart. */
static const char *const lock_bodies[] = {
	"while (atomic_cmpxchg(lock, 0, 1)); WORK; atomic_xchg(lock, 0);",
	"while (atomic_xchg(lock, 1)); WORK; atomic_and(lock, 0);",
	"for (bool done = false; !done;)"
	"	if (!atomic_cmpxchg(lock, 0, 1)) { WORK; done = true; atomic_xchg(lock, 0); }",
	"do { while (atomic_or(lock, 0)); } while (atomic_xchg(lock, 1));"
	"WORK; atomic_xchg(lock, 0);",
	/* A ticket lock. */
	"int turn = atomic_inc(lock + 1); while (atomic_add(lock, 0) != turn); WORK; atomic_inc(lock);",
	/* Twice each, and only half of the items at a time. */
	"for (int i = 0; i < 2; i++) if (id % 2 == i) {"
	"	while (atomic_cmpxchg(lock, 0, 1)); WORK; atomic_xchg(lock, 0); }",
	"volatile SPACE atomic_int *flag = (volatile SPACE atomic_int *)lock;"
	"while (atomic_exchange_explicit(flag, 1, memory_order_acquire)); WORK;"
	"atomic_store_explicit(flag, 0, memory_order_release);",
};

static void check_locks(const char *kernel_source, const char *options)
{
	static const size_t sizes[] = { 1, 5, 16, 67, GROUP };

	for (size_t i = 0; i < COUNT_OF(lock_bodies); i++) {
		char source[2048];
		cl_kernel kernel;

		snprintf(
			source, sizeof(source),
			"#define FENCE mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)\n"
			"#define WORK FENCE; *sum += id + 1; FENCE\n"
			"void add(volatile SPACE int *lock, volatile SPACE int *sum, int id) { %s }\n%s",
			lock_bodies[i], kernel_source);
		kernel = build_kernel(source, options, "k");
		for (size_t s = 0; s < COUNT_OF(sizes); s++) {
			size_t count = 2 * sizes[s];
			int words[3];
			cl_mem buffer = make_buffer(sizeof(words), NULL);

			set_argument(kernel, 0, buffer);
			run_kernel(kernel, count, sizes[s]);
			read_buffer(buffer, words, sizeof(words));
			assert_int_equal(words[2], count * (count + 1) / 2);
			assert_cl(clReleaseMemObject(buffer));
		}
		assert_cl(clReleaseKernel(kernel));
	}
}

static void every_item_takes_a_global_spin_lock_in_turn(void **state)
{
	check_locks("kernel void k(global int *words) { add(words, words + 2, get_global_id(0)); }",
		    "-cl-std=CL3.0 -DSPACE=global");
}

static void every_item_takes_a_local_spin_lock_in_turn(void **state)
{
	check_locks("kernel void k(global int *total) {\n"
		    "	local int words[3];\n"
		    "	if (get_local_id(0) == 0)\n"
		    "		words[0] = words[1] = words[2] = 0;\n"
		    "	barrier(CLK_LOCAL_MEM_FENCE);\n"
		    "	add(words, words + 2, get_global_id(0));\n"
		    "	barrier(CLK_LOCAL_MEM_FENCE);\n"
		    "	if (get_local_id(0) == 0)\n"
		    "		atomic_add(total + 2, words[2]);\n"
		    "}",
		    "-cl-std=CL3.0 -DSPACE=local");
}

/* Each is OpenCL C and C, and makes neighbouring items share elements. */
#define CREEPING_INDICES(X) \
	X(id / 2) X(id / 3) X(id & ~1) X(id | 1) X((id + 5) * 3 >> 2) X((int)(id * 0.3f + 0.5f))
#define AS_TEXT(index) #index,
#define AS_VALUE(index) (index),

static int creeping_index(size_t which, int id)
{
	return (int[]){ CREEPING_INDICES(AS_VALUE) }[which];
}

/* The last item reads the last element before the guard, or the first item the first after it. */
static void check_creeping(cl_kernel kernel, size_t which, int size, bool at_start)
{
	int start = at_start ? -creeping_index(which, 0) :
			       PAGE / size - 1 - creeping_index(which, GROUP - 1);
	struct guarded in = make_guarded(), out = make_guarded();
	unsigned char source[PAGE], result[PAGE];

	for (size_t i = 0; i < PAGE; i++)
		source[i] = 1 + i % 251;
	assert_cl(
		clEnqueueWriteBuffer(cl.queue, in.buffer, CL_TRUE, 0, PAGE, source, 0, NULL, NULL));
	set_argument(kernel, 0, in.buffer);
	set_argument(kernel, 1, out.buffer);
	set_argument(kernel, 2, start);
	run_kernel(kernel, GROUP, GROUP);
	read_buffer(out.buffer, result, PAGE);
	for (int id = 0; id < GROUP; id++)
		assert_memory_equal(result + (size_t)id * size,
				    source + (size_t)(start + creeping_index(which, id)) * size,
				    size);
	release_guarded(in);
	release_guarded(out);
}

static void items_that_share_elements_read_no_further_page(void **state)
{
	static const char *const indices[] = { CREEPING_INDICES(AS_TEXT) };
	static const char *const types[] = { "char", "short", "float" };
	char source[256];

	for (size_t i = 0; i < COUNT_OF(indices) * COUNT_OF(types); i++) {
		size_t which = i / COUNT_OF(types), type = i % COUNT_OF(types);
		cl_kernel kernel;

		snprintf(source, sizeof(source),
			 "kernel void k(global const %s *in, global %s *out, int start)"
			 "{ int id = get_global_id(0); out[id] = in[start + (%s)]; }",
			 types[type], types[type], indices[which]);
		kernel = build_kernel(source, "", "k");
		check_creeping(kernel, which, 1 << type, true);
		check_creeping(kernel, which, 1 << type, false);
		assert_cl(clReleaseKernel(kernel));
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(inactive_items_copy_nothing),
		cmocka_unit_test(items_that_share_elements_read_no_further_page),
		cmocka_unit_test(inactive_items_make_no_access_of_any_kind),
		cmocka_unit_test(lanes_past_the_end_of_a_group_touch_nothing),
		cmocka_unit_test(every_item_takes_a_global_spin_lock_in_turn),
		cmocka_unit_test(every_item_takes_a_local_spin_lock_in_turn),
	};

	return run_opencl_tests(tests, argc, argv);
}
