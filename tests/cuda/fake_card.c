// SPDX-License-Identifier: MIT
/* What a real card cannot be made to do on request: each error, exclusive mode, and late copies. */
#include <dlfcn.h>
#include <stdio.h>

#include "abi/ptx.h"
#include "engine/cuda/driver.h"
#include "fake_driver.h"
#include "api/level_zero/current_abi.h"
#include "tests/api/harness/level_zero.h"

#define BYTES 8192

static const ze_device_mem_alloc_desc_t on_device = { ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC };
static const ze_host_mem_alloc_desc_t on_host = { ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC };
static ze_device_handle_t cpu, card;

/* It does not open the card yet. */
static int set_up(void **state)
{
	ze_device_handle_t devices[2] = { 0 };
	uint32_t count = 2;

	if (!getenv("CARD_ALONE"))
		setenv("MICA_ENGINES", "all", 1);
	level_zero_setup(state);
	assert_ze(zeDeviceGet(ze.driver, &count, devices));
	cpu = count == 2 ? devices[0] : NULL;
	card = ze.device = devices[count - 1];
	assert_true(ze_on_card());
	return 0;
}

#define NEEDS_A_NEW_PROCESS                                                      \
	do {                                                                     \
		if (!in_child())                                                 \
			return run_in_child(__func__, (const char *[]){ NULL }); \
	} while (0)

static ze_result_t fill_on(ze_command_list_handle_t list, void *memory)
{
	return zeCommandListAppendMemoryFill(list, memory, "x", 1, BYTES, ZE_NO_EVENTS);
}

static ze_context_handle_t context_of(ze_device_handle_t device)
{
	ze_context_handle_t context;

	assert_ze(zeContextCreateEx(ze.driver,
				    &(ze_context_desc_t){ ZE_STRUCTURE_TYPE_CONTEXT_DESC }, 1,
				    &device, &context));
	return destroy_later(context, zeContextDestroy);
}

/* In the parent, run the case @name once for each of @errors. In each child, make a fill fail. */
static bool fail_a_fill(const char *name, const int *errors, size_t count)
{
	char setting[32];

	if (in_child()) {
		void *memory = device_memory(BYTES);

		fake_cuda.work_error = (int)strtol(getenv("ERROR") ?: "", NULL, 10);
		assert_ze_error(fill_on(synchronous_list(), memory), DEVICE_LOST);
		return true;
	}
	for (size_t i = 0; i < count; i++) {
		snprintf(setting, sizeof(setting), "ERROR=%d", errors[i]);
		run_in_child(name, (const char *[]){ setting, NULL });
	}
	return false;
}

/* Those whose description in cuda.h ends the process's use of CUDA, or says that data is corrupt. */
static void fatal_error_loses_the_card(void **state)
{
	static const int errors[] = { 4,   201, 214, 220, 226, 700, 702, 709, 710, 714,
				      715, 716, 717, 718, 719, 721, 810, 911, 999 };

	if (!fail_a_fill(__func__, errors, COUNT_OF(errors)))
		return;
	assert_ze_error(zeDeviceGetStatus(card), DEVICE_LOST);
	assert_ze(zeDeviceGetStatus(cpu));
}

static void error_of_a_later_driver_loses_the_card_if_it_persists(void **state)
{
	fake_cuda.is_sticky = in_child();
	if (fail_a_fill(__func__, (int[]){ 950 }, 1))
		assert_ze_error(zeDeviceGetStatus(card), DEVICE_LOST);
}

static void passing_error_loses_only_its_queue(void **state)
{
	if (!fail_a_fill(__func__, (int[]){ 1, 2, 701, 720, 950 }, 5))
		return;
	assert_ze(zeDeviceGetStatus(card));
	assert_ze(zeContextGetStatus(ze.context));
	assert_ze(fill_on(synchronous_list(), device_memory(BYTES)));
}

static void contexts_that_have_the_card_are_lost_with_it(void **state)
{
	ze_context_handle_t with = context_of(card), without = context_of(cpu);

	assert_ze(zeContextGetStatus(with));
	if (!fail_a_fill(__func__, (int[]){ 700 }, 1))
		return;
	assert_ze_error(zeContextGetStatus(ze.context), DEVICE_LOST);
	assert_ze_error(zeContextGetStatus(with), DEVICE_LOST);
	assert_ze(zeContextGetStatus(without));
}

static void card_that_was_busy_opens_at_a_later_call(void **state)
{
	void *address;

	NEEDS_A_NEW_PROCESS;
	fake_cuda.context_error = CUDA_OUT_OF_MEMORY;
	assert_ze_error(zeMemAllocDevice(ze.context, &on_device, BYTES, 0, card, &address),
			OUT_OF_DEVICE_MEMORY);
	fake_cuda.context_error = 0;
	assert_ze(fill_on(synchronous_list(), device_memory(BYTES)));
}

static void first_queue_is_refused_until_host_memory_can_be_pinned(void **state)
{
	const ze_command_queue_desc_t desc = { ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC };
	ze_command_queue_handle_t queue;
	void *host;

	NEEDS_A_NEW_PROCESS;
	assert_ze(zeMemAllocHost(ze.context, &on_host, BYTES, 0, &host));
	fake_cuda.pin_error = CUDA_OUT_OF_MEMORY;
	assert_ze_error(zeCommandQueueCreate(ze.context, card, &desc, &queue),
			OUT_OF_DEVICE_MEMORY);
	fake_cuda.pin_error = 0;
	make_queue(COMPUTE_GROUP);
	assert_true(fake_cuda_is_pinned(host));
	assert_ze(zeMemFree(ze.context, host));
	assert_false(fake_cuda_is_pinned(host));
}

static void exclusive_card_is_shared_with_the_application_until_that_resets_it(void **state)
{
	ze_command_list_handle_t list;
	struct cuda_context *context;
	void *memory;

	NEEDS_A_NEW_PROCESS;
	fake_cuda.compute_mode = CUDA_COMPUTE_EXCLUSIVE;
	memory = device_memory(BYTES);
	list = synchronous_list();
	assert_ze(fill_on(list, memory));
	assert_int_equal(cuDevicePrimaryCtxRetain(&context, 0), 0);
	assert_ze(fill_on(list, memory));

	assert_int_equal(cuDevicePrimaryCtxReset_v2(0), 0);
	assert_int_equal(cuDevicePrimaryCtxRetain(&context, 0), 0);
	assert_ze_error(fill_on(list, memory), DEVICE_LOST);
	assert_ze_error(zeDeviceGetStatus(card), DEVICE_LOST);
	assert_int_equal(fake_cuda.stale_uses, 0);
}

/* There are more fills than a ring has slots, and each device does them once. */
static void fills_keep_their_patterns_until_the_card_has_read_them(void **state)
{
	enum {
		FILLS = 200,
		PATTERN_BYTES = 16
	};
	static char result[FILLS * BYTES];
	char *memory = device_memory(sizeof(result)), pattern[PATTERN_BYTES];

	for (int on_cpu = 0; on_cpu < 2; on_cpu++) {
		ze_command_list_handle_t list;

		ze.device = on_cpu ? cpu : card;
		list = make_list(COMPUTE_GROUP);
		for (size_t i = 0; i < FILLS; i++) {
			for (size_t j = 0; j < PATTERN_BYTES; j++)
				pattern[j] = (char)(i + j + on_cpu);
			assert_ze(zeCommandListAppendMemoryFill(list, memory + i * BYTES, pattern,
								PATTERN_BYTES, BYTES,
								ZE_NO_EVENTS));
		}
		assert_ze(zeCommandListAppendMemoryCopy(list, result, memory, sizeof(result),
							ZE_NO_EVENTS));
		run_list(list, COMPUTE_GROUP);
		ze.device = card;
		for (size_t at = 0; at < sizeof(result); at++)
			assert_int_equal(result[at],
					 (char)(at / BYTES + at % PATTERN_BYTES + on_cpu));
	}
}

static void *variable_of(ze_module_handle_t module, const char *name)
{
	void *address;

	assert_ze(zeModuleGetGlobalPointer(module, name, NULL, &address));
	return address;
}

static void link_points_the_new_program_at_the_old_variables(void **state)
{
	ze_module_handle_t modules[] = { make_module(spirv_module("importer")),
					 make_module(spirv_module("exporter")) };
	int *bias = variable_of(modules[1], "bias"), *row = variable_of(modules[1], "row");
	int **terms;
	size_t bytes;
	void *table;

	assert_ze(zeModuleDynamicLink(COUNT_OF(modules), modules, NULL));
	assert_ptr_equal(variable_of(modules[1], "bias"), bias);
	assert_ptr_equal(*(int **)variable_of(modules[0], "own_pointer"), bias);
	terms = variable_of(modules[0], "terms");
	assert_memory_equal(terms, ((void *[]){ (void *)1, &row[1], (void *)10, &row[3] }),
			    4 * sizeof(*terms));
	table = fake_cuda_last_symbol(MICA_PTX_ADDRESSES_SYMBOL, &bytes);
	assert_non_null(memmem(table, bytes, &bias, sizeof(bias)));
	assert_non_null(memmem(table, bytes, &row, sizeof(row)));
}

/* Debian's loader is too old for these calls, so they come from the driver's own tables. */
static void *driver_function(const char *table_name, unsigned int slot)
{
	ze_result_t (*fill)(uint32_t version, void **table) =
		dlsym(dlopen("libmica.so", RTLD_NOW | RTLD_NOLOAD), table_name);
	void *table[64] = { 0 };

	assert_ze(fill(ZE_MAKE_VERSION(1, 9), table));
	return table[slot];
}

static void sysman_lists_each_device_and_finds_it_by_its_uuid(void **state)
{
	__typeof__(mica_zesDeviceGet) *list = driver_function("zesGetDeviceProcAddrTable", 29);
	__typeof__(mica_zesDriverGetDeviceByUuidExp) *find =
		driver_function("zesGetDriverExpProcAddrTable", 0);
	zes_device_handle_t listed[3], found;
	uint32_t count = COUNT_OF(listed), tile;

	assert_ze(list(ze.driver, &count, listed));
	assert_int_equal(count, cpu ? 2 : 1);
	for (uint32_t i = 0; i < count; i++) {
		ze_device_properties_t properties = { ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES };
		struct current_uuid uuid;
		ze_bool_t on_tile;

		assert_ptr_equal(listed[i], i + 1 < count ? cpu : card);
		assert_ze(zeDeviceGetProperties(listed[i], &properties));
		memcpy(&uuid, &properties.uuid, sizeof(uuid));
		assert_ze(find(ze.driver, uuid, &found, &on_tile, &tile));
		assert_ptr_equal(found, listed[i]);
		assert_false(on_tile);
	}
	if (!in_child())
		run_in_child(__func__,
			     (const char *[]){ "MICA_ENGINES=cuda", "CARD_ALONE=1", NULL });
}

static void sysman_counts_the_cards_memory_and_not_the_hosts(void **state)
{
	zes_process_state_t process = { ZES_STRUCTURE_TYPE_PROCESS_STATE };

	NEEDS_A_NEW_PROCESS;
	device_memory(BYTES);
	shared_memory(BYTES);
	ze.device = cpu;
	device_memory(100ul * BYTES);
	assert_ze(zesDeviceProcessesGetState(card, &(uint32_t){ 1 }, &process));
	assert_int_equal(process.memSize, 2 * BYTES);
}

int main(int argc, char **argv)
{
	static const struct CMUnitTest tests[] = {
		ze_test(fatal_error_loses_the_card),
		ze_test(error_of_a_later_driver_loses_the_card_if_it_persists),
		ze_test(passing_error_loses_only_its_queue),
		ze_test(contexts_that_have_the_card_are_lost_with_it),
		ze_test(card_that_was_busy_opens_at_a_later_call),
		ze_test(first_queue_is_refused_until_host_memory_can_be_pinned),
		ze_test(exclusive_card_is_shared_with_the_application_until_that_resets_it),
		ze_test(fills_keep_their_patterns_until_the_card_has_read_them),
		ze_test(link_points_the_new_program_at_the_old_variables),
		ze_test(sysman_lists_each_device_and_finds_it_by_its_uuid),
		ze_test(sysman_counts_the_cards_memory_and_not_the_hosts),
	};

	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return cmocka_run_group_tests(tests, set_up, level_zero_teardown);
}
