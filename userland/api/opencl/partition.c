// SPDX-License-Identifier: MIT
/* Sub-devices. Each is one tile, so a partition succeeds only where it follows the tiles. */
#include <string.h>

#include "api/opencl/device.h"
#include "api/opencl/error.h"

struct partition {
	cl_uint tiles; /* the first so many become sub-devices */
	size_t words; /* in the property list, with its terminator */
};

static cl_int check_tile_size(const struct mica_device *dev, cl_uint tile, intptr_t units)
{
	if (dev->tiles[tile].caps.compute_units == units)
		return CL_SUCCESS;
	return cl_refuse(NULL, CL_DEVICE_PARTITION_FAILED,
			 "a sub-device is a tile, and tile %u has %u compute units, not %td", tile,
			 dev->tiles[tile].caps.compute_units, units);
}

static cl_int plan_equally(const struct mica_device *dev, intptr_t units, struct partition *plan)
{
	cl_int status = CL_SUCCESS;

	if (units <= 0 || units > dev->caps.compute_units)
		return cl_refuse(NULL,
				 units <= 0 ? CL_INVALID_VALUE : CL_INVALID_DEVICE_PARTITION_COUNT,
				 "a sub-device cannot have %td of %u compute units", units,
				 dev->caps.compute_units);
	plan->tiles = MIN(dev->caps.compute_units / units, dev->tile_count);
	for (cl_uint i = 0; i < plan->tiles && !status; i++)
		status = check_tile_size(dev, i, units);
	return status;
}

static cl_int plan_by_counts(const struct mica_device *dev,
			     const cl_device_partition_property *counts, struct partition *plan)
{
	intptr_t left = dev->caps.compute_units;
	cl_int status = CL_SUCCESS;

	for (plan->tiles = 0; counts[plan->tiles]; left -= counts[plan->tiles++])
		if (plan->tiles == dev->tile_count || counts[plan->tiles] < 0 ||
		    counts[plan->tiles] > left)
			return cl_refuse(NULL, CL_INVALID_DEVICE_PARTITION_COUNT,
					 "count %u does not fit in %u tiles and %u compute units",
					 plan->tiles, dev->tile_count, dev->caps.compute_units);
	if (!plan->tiles)
		return cl_refuse(NULL, CL_INVALID_DEVICE_PARTITION_COUNT,
				 "the list of counts is empty");
	plan->words += plan->tiles;
	for (cl_uint i = 0; i < plan->tiles && !status; i++)
		status = check_tile_size(dev, i, counts[i]);
	return status;
}

static cl_int plan_partition(cl_device_id device, const cl_device_partition_property *properties,
			     struct partition *plan)
{
	const struct mica_device *dev = device->dev;

	*plan = (struct partition){ .tiles = dev->tile_count, .words = 3 };
	switch (properties[0]) {
	case CL_DEVICE_PARTITION_EQUALLY:
		return plan_equally(dev, properties[1], plan);
	case CL_DEVICE_PARTITION_BY_COUNTS:
		return plan_by_counts(dev, properties + 1, plan);
	case CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN:
		if (IS_POWER_OF_2((uintptr_t)properties[1]) &&
		    properties[1] & cl_affinity_domains(device))
			return CL_SUCCESS;
	}
	return cl_refuse(NULL, CL_INVALID_VALUE,
			 "properties names a scheme or an affinity domain that the device lacks");
}

static cl_device_id create_sub_device(cl_device_id parent, cl_uint tile,
				      const cl_device_partition_property *properties, size_t words)
{
	size_t bytes = words * sizeof(*properties);
	cl_device_id device = cl_handle_create(CL_KIND_DEVICE, sizeof(*device) + bytes, NULL, NULL);

	if (!device)
		return NULL;
	device->dev = &parent->dev->tiles[tile];
	device->parent = parent;
	device->partition_bytes = bytes;
	memcpy(device->partition, properties, bytes - sizeof(*properties));
	if (properties[0] == CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN &&
	    properties[1] == CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE)
		device->partition[1] = CL_DEVICE_AFFINITY_DOMAIN_NUMA;
	return device;
}

cl_int clCreateSubDevices(cl_device_id in_device, const cl_device_partition_property *properties,
			  cl_uint num_devices, cl_device_id *out_devices, cl_uint *num_devices_ret)
{
	struct partition plan;
	cl_int status;

	if (!cl_is(in_device, CL_KIND_DEVICE))
		return CL_INVALID_DEVICE;
	if (!properties)
		return cl_refuse(NULL, CL_INVALID_VALUE, "properties is NULL");
	if (!cl_device_can_partition(in_device))
		return cl_refuse(
			NULL, CL_INVALID_VALUE,
			"in_device has one tile, and cannot be partitioned; see MICA_TILES");
	status = plan_partition(in_device, properties, &plan);
	if (status)
		return status;
	if (out_devices && num_devices < plan.tiles)
		return cl_refuse(NULL, CL_INVALID_VALUE,
				 "num_devices is %u, but there would be %u sub-devices",
				 num_devices, plan.tiles);
	for (cl_uint i = 0; out_devices && i < plan.tiles; i++) {
		out_devices[i] = create_sub_device(in_device, i, properties, plan.words);
		if (out_devices[i])
			continue;
		while (i--)
			cl_drop(out_devices[i]);
		return CL_OUT_OF_HOST_MEMORY;
	}
	if (num_devices_ret)
		*num_devices_ret = plan.tiles;
	return CL_SUCCESS;
}
