// SPDX-License-Identifier: MIT
/* What no loader lets a test see: the bounds of tables, and the parsers behind the entry points. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "abi/spirv.h"
#include "api/level_zero/handles.h"
#include "runtime/program/spirv.h"
#include "runtime/memory/virtual_memory.h"

ze_result_t zeGetCommandListProcAddrTable(ze_api_version_t version, void **table);

static size_t slots_filled(unsigned int minor_version)
{
	void *table[64] = { 0 };
	size_t count = ARRAY_SIZE(table);

	assert_int_equal(zeGetCommandListProcAddrTable(ZE_MAKE_VERSION(1, minor_version), table),
			 0);
	while (!table[count - 1])
		count--;
	return count;
}

static void table_is_filled_only_as_far_as_the_callers_version_has_it(void **state)
{
	assert_int_equal(slots_filled(0), 26);
	assert_int_equal(slots_filled(4), 28);
	assert_int_equal(slots_filled(6), 29);
	assert_int_equal(slots_filled(14), 38);
	assert_int_equal(slots_filled(16), 41);
	assert_int_equal(zeGetCommandListProcAddrTable(ZE_MAKE_VERSION(2, 0), (void *[1]){ 0 }),
			 ZE_RESULT_ERROR_UNSUPPORTED_VERSION);
}

static void null_arguments_are_refused_without_the_validation_layer(void **state)
{
	struct _ze_driver_handle_t driver = { 0 };

	assert_int_equal(zeDeviceGet(NULL, &(uint32_t){ 0 }, NULL),
			 ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
	assert_int_equal(zeDeviceGet(&driver, NULL, NULL), ZE_RESULT_ERROR_INVALID_NULL_POINTER);
	assert_int_equal(zeCommandListAppendBarrier(NULL, NULL, 0, NULL),
			 ZE_RESULT_ERROR_INVALID_NULL_HANDLE);
}

/* Unified Runtime appends one. */
static void wait_on_no_events_needs_no_array(void **state)
{
	ze_command_list_handle_t list = NEW_HANDLE(list);

	assert_int_equal(mica_list_create(mica_host_device(), &list->recording), MICA_OK);
	assert_int_equal(zeCommandListAppendWaitOnEvents(list, 0, NULL), ZE_RESULT_SUCCESS);
	assert_int_equal(zeCommandListAppendWaitOnEvents(list, 1, NULL),
			 ZE_RESULT_ERROR_INVALID_NULL_POINTER);
	assert_int_equal(zeCommandListDestroy(list), ZE_RESULT_SUCCESS);
}

static void only_tuning_flags_are_dropped(void **state)
{
	static const char *const cases[][2] = {
		{ " \t", "" },
		{ "-ze-opt-level=2 -g  -O2", "-g" },
		{ "-igc_opts 'A=1 B=2' -cl-fast-relaxed-math", "-cl-fast-relaxed-math" },
		{ "-igc_opts=\"A=1 B=2\" -w", "-w" },
		{ "-D 'X=a -ze-b' -igc_opts", "-D 'X=a -ze-b'" },
		{ "-Xfinalizer -forcespills -w", "-w" },
		{ "-w 'unclosed", "-w 'unclosed" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		char *options = ze_build_options(cases[i][0]);

		assert_string_equal(options, cases[i][1]);
		free(options);
	}
}

#define OP(opcode, words) ((words) << SpvWordCountShift | SpvOp##opcode)

static void damaged_spirv_is_never_read_past_its_end(void **state)
{
	/* clang-format off */
	static const uint32_t module[] = {
		SpvMagicNumber, 0x10000, 0, 9, 0,
		OP(Decorate, 4), 3, SpvDecorationSpecId, 7,
		OP(Decorate, 5), 4, SpvDecorationLinkageAttributes, 'f', SpvLinkageTypeImport,
		OP(TypeInt, 4), 2, 16, 0,
		OP(SpecConstant, 4), 2, 3, 0,
	};
	/* clang-format on */
	char *pages = mmap(NULL, 2 * PAGE_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned int seed = 1;

	assert_int_equal(mica_spirv_constant_size(module, sizeof(module), 7), 2);
	assert_int_equal(mica_spirv_constant_size(module, sizeof(module), 8), 0);
	assert_true(mica_spirv_has_imports(module, sizeof(module)));

	assert_int_equal(mprotect(pages + PAGE_BYTES, PAGE_BYTES, PROT_NONE), 0);
	for (int round = 0; round < 100000; round++) {
		size_t size = 1 + rand_r(&seed) % sizeof(module);
		char *copy = memcpy(pages + PAGE_BYTES - size, module, size);

		copy[rand_r(&seed) % size] = (char)rand_r(&seed);
		assert_in_range(mica_spirv_constant_size(copy, size, 7), 0, 8);
		mica_spirv_has_imports(copy, size);
	}
	munmap(pages, 2 * PAGE_BYTES);
}

#define PAGES 12

/* The model is an array with each page's access and, if it is mapped, its physical page. */
static void virtual_memory_agrees_with_a_table_of_pages(void **state)
{
	struct mica_physical_memory *physical;
	enum mica_access access[PAGES] = { 0 };
	int backing[PAGES];
	unsigned int seed = 1;
	char *base;

	memset(backing, -1, sizeof(backing));
	assert_int_equal(mica_physical_create(NULL, PAGES * PAGE_BYTES, -1, &physical), MICA_OK);
	assert_int_equal(mica_virtual_reserve(NULL, NULL, PAGES * PAGE_BYTES, (void **)&base),
			 MICA_OK);
	for (int round = 0; round < 3000; round++) {
		int first = rand_r(&seed) % PAGES, count = 1 + rand_r(&seed) % (PAGES - first);
		int action = rand_r(&seed) % 3, offset = rand_r(&seed) % (PAGES - count + 1);
		enum mica_access wanted = action ? rand_r(&seed) % 3 : MICA_ACCESS_NONE;
		char *address = base + first * PAGE_BYTES;
		size_t size = count * PAGE_BYTES;
		bool refused = false;

		for (int i = first; i < first + count; i++)
			refused |= action == 1 && backing[i] >= 0;
		assert_int_equal(action == 0 ? mica_virtual_unmap(address, size) :
				 action == 1 ? mica_virtual_map(address, size, physical,
								offset * PAGE_BYTES, wanted) :
					       mica_virtual_protect(address, size, wanted),
				 refused ? MICA_ERROR_INVALID : MICA_OK);
		for (int i = first; i < first + count && !refused; i++) {
			access[i] = wanted;
			if (action != 2)
				backing[i] = action ? offset + i - first : -1;
		}

		for (int i = 0, run; i < PAGES; i++) {
			char *page = base + i * PAGE_BYTES;
			struct mica_mapping mapping;
			enum mica_access found;

			for (run = 1; i + run < PAGES && access[i + run] == access[i];)
				run++;
			assert_int_equal(
				mica_virtual_access(page, (PAGES - i) * PAGE_BYTES, &found, &size),
				MICA_OK);
			assert_int_equal(found, access[i]);
			assert_int_equal(size, run * PAGE_BYTES);
			assert_int_equal(mica_virtual_find(page, &mapping), backing[i] >= 0);
			if (backing[i] >= 0)
				assert_int_equal(mapping.offset + (page - mapping.address),
						 backing[i] * PAGE_BYTES);
		}
	}
	assert_int_equal(mica_virtual_free(base, PAGES * PAGE_BYTES), MICA_OK);
	assert_true(mica_object_put(&physical->object));
}

/* A current validation layer refuses it. */
static void alignment_that_is_no_power_of_two_is_rounded_up(void **state)
{
	ze_host_mem_alloc_desc_t desc = { ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC };
	ze_context_handle_t context = mica_zeDriverGetDefaultContext(&ze_driver);
	void *address;

	assert_int_equal(zeInit(0), ZE_RESULT_SUCCESS);
	assert_int_equal(zeMemAllocHost(context, &desc, 1, (1 << 17) + 7, &address),
			 ZE_RESULT_SUCCESS);
	assert_int_equal((uintptr_t)address % (1 << 18), 0);
	assert_int_equal(zeMemFree(context, address), ZE_RESULT_SUCCESS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(table_is_filled_only_as_far_as_the_callers_version_has_it),
		cmocka_unit_test(null_arguments_are_refused_without_the_validation_layer),
		cmocka_unit_test(wait_on_no_events_needs_no_array),
		cmocka_unit_test(only_tuning_flags_are_dropped),
		cmocka_unit_test(damaged_spirv_is_never_read_past_its_end),
		cmocka_unit_test(virtual_memory_agrees_with_a_table_of_pages),
		cmocka_unit_test(alignment_that_is_no_power_of_two_is_rounded_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
