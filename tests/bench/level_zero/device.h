/* SPDX-License-Identifier: MIT */
/* The first Level Zero device, for the benchmarks that link that loader. Any error forfeits. */
#ifndef MICA_TESTS_BENCH_LEVEL_ZERO_DEVICE_H
#define MICA_TESTS_BENCH_LEVEL_ZERO_DEVICE_H

#include <level_zero/ze_api.h>

#include "tests/bench/device.h"

static inline ze_context_handle_t open_level_zero_device(ze_device_handle_t *found)
{
	const ze_context_desc_t desc = { ZE_STRUCTURE_TYPE_CONTEXT_DESC };
	ze_context_handle_t context;
	ze_driver_handle_t driver;

	CHECK(zeInit(0));
	CHECK(zeDriverGet(&(uint32_t){ 1 }, &driver));
	CHECK(zeDeviceGet(driver, &(uint32_t){ 1 }, found));
	CHECK(zeContextCreate(driver, &desc, &context));
	return context;
}

#endif
