// SPDX-License-Identifier: MIT
/* Partitioning by cache, on two tiles that are made out to be caches or not, whatever the machine. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "api/opencl/device.h"

static const cl_device_partition_property by_cache[] = { CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN,
							 CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE, 0 };

static cl_device_id device_whose_tiles(bool are_caches)
{
	cl_device_affinity_domain domains;
	cl_device_id device;

	assert_int_equal(clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, &device, NULL), 0);
	device->dev->tiles_are_caches = are_caches;
	assert_int_equal(clGetDeviceInfo(device, CL_DEVICE_PARTITION_AFFINITY_DOMAIN,
					 sizeof(domains), &domains, NULL),
			 0);
	assert_int_equal(!!(domains & CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE), are_caches);
	return device;
}

static void tiles_that_are_caches_can_be_asked_for_as_such(void **state)
{
	cl_device_partition_property type[3];
	cl_device_id tiles[2];
	cl_uint count;

	assert_int_equal(clCreateSubDevices(device_whose_tiles(true), by_cache, 2, tiles, &count),
			 0);
	assert_int_equal(count, 2);
	for (int i = 0; i < 2; i++) {
		assert_int_equal(clGetDeviceInfo(tiles[i], CL_DEVICE_PARTITION_TYPE, sizeof(type),
						 type, NULL),
				 0);
		assert_memory_equal(type, by_cache, sizeof(type));
		assert_int_equal(clReleaseDevice(tiles[i]), 0);
	}
}

static void other_tiles_cannot(void **state)
{
	cl_uint count;

	assert_int_equal(clCreateSubDevices(device_whose_tiles(false), by_cache, 0, NULL, &count),
			 CL_INVALID_VALUE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(tiles_that_are_caches_can_be_asked_for_as_such),
		cmocka_unit_test(other_tiles_cannot),
	};

	setenv("MICA_ENGINES", "cpu", 1);
	setenv("MICA_THREADS", "2", 1);
	setenv("MICA_TILES", "2", 1);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
