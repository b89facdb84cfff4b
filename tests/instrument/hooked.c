// SPDX-License-Identifier: MIT
/*
 * Start Level Zero twice, then make OpenCL contexts on several threads at once, and print what each
 * call returns. Level Zero's loader has results of its own, so that driver is called directly.
 */
#include <dlfcn.h>
#include <level_zero/ze_ddi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/api/harness/opencl.h"

#define THREADS 4

static pthread_barrier_t start;

static void *create_context(void *by_type)
{
	cl_context context;
	cl_int status;

	pthread_barrier_wait(&start);
	context = by_type ? clCreateContextFromType(NULL, CL_DEVICE_TYPE_ALL, NULL, NULL, &status) :
			    clCreateContext(NULL, 1, &cl.device, NULL, NULL, &status);
	printf("context %s %d\n", context ? "made" : "null", status);
	return NULL;
}

int main(void)
{
	ze_pfnGetGlobalProcAddrTable_t get_table = dlsym(
		dlopen(getenv("ZE_ENABLE_ALT_DRIVERS"), RTLD_NOW), "zeGetGlobalProcAddrTable");
	ze_global_dditable_t table;
	pthread_t threads[THREADS];

	assert_cl(clGetPlatformIDs(1, &cl.platform, NULL));
	assert_cl(clGetDeviceIDs(cl.platform, CL_DEVICE_TYPE_ALL, 1, &cl.device, NULL));
	puts("devices listed");
	assert_int_equal(get_table(ZE_API_VERSION_1_0, &table), ZE_RESULT_SUCCESS);
	for (int i = 0; i < 2; i++)
		printf("zeInit %#x\n", table.pfnInit(0));

	pthread_barrier_init(&start, NULL, THREADS);
	for (size_t i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, create_context, (void *)(i % 2));
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
