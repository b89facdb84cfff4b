// SPDX-License-Identifier: MIT
/* Queues that put each command between two reports. */
#include "api/opencl/extension_calls.h"

#include <stdlib.h>
#include <string.h>

#include "api/opencl/cl_perf_counters_mica.h"
#include "api/opencl/error.h"
#include "api/opencl/event.h"
#include "base/fork.h"
#include "base/guard.h"
#include "runtime/observe/metric_query.h"
#include "uapi/mica_registers.h"

#define REPORT_IDS 4096

_Static_assert(CL_PERF_PAGE_FAULTS_MICA == MICA_COUNTER_PAGE_FAULTS &&
		       CL_PERF_REGISTER_COUNTERS_MICA == MICA_REG_OA_METRIC_SET &&
		       CL_PERF_REGISTER_TILES_MICA == MICA_REG_OA_TILES &&
		       CL_PERF_MAX_REGISTERS_MICA == MICA_MOST_CAPTURED_REGISTERS,
	       "the public header repeats the device's numbers");

struct cl_perf_counters {
	cl_uint configuration;
	/* What the queue's context has been given, under the lock below. */
	uint32_t loaded_set, loaded_tiles;
};

/* Not held while a command waits, nor while application code runs. */
DEFINE_FORK_SAFE_MUTEX(lock, FORK_INNER_LOCK);
static unsigned int queue_count;
/* As the first queue finds it, all is 0. */
static struct {
	struct mica_query_desc wanted; /* a mask of 0 means all */
	uint32_t last_id;
} shared;

static uint32_t measurable_counters(void)
{
	uint32_t counters = 0;

	for (unsigned int i = 0; i < MICA_METRIC_GROUPS; i++)
		counters |= mica_metric_groups()[i].metric_set;
	return counters;
}

static void close_counted(cl_command_queue queue)
{
	pthread_mutex_lock(&lock);
	if (!--queue_count)
		memset(&shared, 0, sizeof(shared));
	pthread_mutex_unlock(&lock);
	free(queue->counters);
}

static bool select_registers(struct mica_query_desc *wanted, cl_uint count, const cl_uint *offsets)
{
	if (!count || count > MICA_MOST_CAPTURED_REGISTERS)
		return false;
	for (cl_uint i = 0; i < count; i++) {
		if (!mica_register_is_readable(offsets[i]))
			return false;
		wanted->registers[i] = offsets[i];
	}
	wanted->register_count = count;
	return true;
}

static bool write_registers(struct mica_query_desc *wanted, cl_uint count, const cl_uint *offsets,
			    const cl_uint *values)
{
	for (cl_uint i = 0; i < count; i++) {
		bool is_set = offsets[i] == CL_PERF_REGISTER_COUNTERS_MICA;
		uint32_t possible = is_set ? measurable_counters() : mica_host_device()->tile_mask;

		if ((!is_set && offsets[i] != CL_PERF_REGISTER_TILES_MICA) || !values[i] ||
		    values[i] & ~possible)
			return false;
		*(is_set ? &wanted->metric_set : &wanted->tile_mask) = values[i];
	}
	return true;
}

cl_int cl_set_performance_configuration(cl_device_id device, cl_uint count, const cl_uint *offsets,
					const cl_uint *values)
{
	struct mica_query_desc wanted;
	bool applies;

	if (!cl_is(device, CL_KIND_DEVICE))
		return CL_INVALID_DEVICE;
	if (!count || !offsets || !values)
		return CL_INVALID_VALUE;

	guard(mutex, &lock);
	wanted = shared.wanted;
	if (offsets[0] == CL_PERF_READ_REGISTERS_TAG_MICA)
		applies = select_registers(&wanted, count - 1, offsets + 1);
	else
		applies = write_registers(&wanted, count, offsets, values);
	if (applies)
		shared.wanted = wanted;
	return applies ? CL_SUCCESS : CL_PROFILING_INFO_NOT_AVAILABLE;
}

/* With the lock. An out-of-order queue has many contexts, so there each query loads its own. */
static struct mica_query_desc describe_query(cl_command_queue queue)
{
	cl_uint configuration = queue->counters->configuration;
	struct mica_query_desc desc = shared.wanted;

	if (configuration != CL_PERF_CONFIGURATION_DYNAMIC_MICA) {
		desc.metric_set = mica_metric_groups()[configuration - 1].metric_set;
		desc.tile_mask = 0;
	}
	desc.metric_set = desc.metric_set ?: measurable_counters();
	desc.tile_mask = desc.tile_mask ?: queue->device->dev->tile_mask;
	desc.configured = !(queue->flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
	return desc;
}

/*
 * Describe the query of the next command, and its ids. Return whether the configuration must be
 * loaded first. Of two threads that race with a change, one may be measured with the other's.
 */
static bool take_turn(cl_command_queue queue, struct mica_query_desc *desc, uint32_t ids[2])
{
	const struct cl_perf_counters *counters = queue->counters;

	guard(mutex, &lock);
	*desc = describe_query(queue);
	for (int i = 0; i < 2; i++)
		ids[i] = ++shared.last_id % REPORT_IDS;
	return desc->configured && (counters->loaded_set != desc->metric_set ||
				    counters->loaded_tiles != desc->tile_mask);
}

static enum mica_status load_configuration(cl_command_queue queue, struct mica_query *query)
{
	const struct mica_command load = mica_command_metrics(MICA_METRICS_CONFIGURE, query, 0);
	enum mica_status status = mica_queue_submit(
		queue->base, &(struct mica_submission){ .commands = &load, .command_count = 1 });

	if (!status) {
		pthread_mutex_lock(&lock);
		queue->counters->loaded_set = query->desc.metric_set;
		queue->counters->loaded_tiles = query->desc.tile_mask;
		pthread_mutex_unlock(&lock);
	}
	return status;
}

static enum mica_status submit_between(cl_command_queue queue, struct mica_submission submission,
				       struct mica_query *query, const uint32_t ids[2])
{
	size_t count = submission.command_count;
	struct mica_command *commands = calloc(count + 2, sizeof(*commands));
	enum mica_status status;

	if (!commands)
		return MICA_ERROR_HOST_MEMORY;
	commands[0] = mica_command_metrics(MICA_METRICS_BEGIN, query, ids[0]);
	if (count)
		memcpy(&commands[1], submission.commands, count * sizeof(*commands));
	commands[count + 1] = mica_command_metrics(MICA_METRICS_END, query, ids[1]);
	submission.commands = commands;
	submission.command_count = count + 2;
	status = mica_queue_submit(queue->base, &submission);
	free(commands);
	return status;
}

static enum mica_status submit_counted(cl_command_queue queue,
				       const struct mica_submission *submission, cl_event event)
{
	struct mica_query_desc desc;
	struct mica_query *query;
	uint32_t ids[2];
	bool changed = take_turn(queue, &desc, ids);
	enum mica_status status = mica_query_create(&desc, &query);

	if (status)
		return status;
	if (changed)
		status = load_configuration(queue, query);
	if (!status)
		status = submit_between(queue, *submission, query, ids);
	if (event)
		event->counters = query;
	else
		mica_object_put(&query->object);
	return status;
}

static cl_int reply_with_report(cl_event event, const struct cl_query *query)
{
	const struct mica_query *counters = event->counters;
	cl_perf_counters_report_mica report;
	struct mica_interval interval;

	if (mica_query_read(counters, &interval))
		return cl_refuse(event->handle.context, CL_PROFILING_INFO_NOT_AVAILABLE,
				 "the counters of event were not reported");

	report = (cl_perf_counters_report_mica){
		.version = CL_PERF_REPORT_VERSION_MICA,
		.configuration = event->queue->counters->configuration,
		.begin_id = interval.first_id,
		.end_id = interval.id,
		.begin_time = interval.start,
		.end_time = interval.start + interval.duration,
		.counter_mask = interval.metric_set,
		.tile_mask = interval.tile_mask,
		.threads = interval.threads,
		.register_count = counters->desc.register_count,
	};
	memcpy(report.counters, interval.counters, sizeof(interval.counters));
	for (unsigned int i = 0; i < report.register_count; i++) {
		report.registers[i].offset = counters->desc.registers[i];
		report.registers[i].begin_value = mica_query_register(counters, i, false);
		report.registers[i].end_value = mica_query_register(counters, i, true);
	}
	return cl_reply(event->handle.context, query,
			&(struct cl_answer)ANSWER_BYTES(query->name, &report, sizeof(report)));
}

cl_command_queue cl_create_perf_counters_queue(cl_context context, cl_device_id device,
					       cl_command_queue_properties properties,
					       cl_uint configuration, cl_int *errcode_ret)
{
	static const struct cl_counter_ops ops = { submit_counted, reply_with_report,
						   close_counted };
	cl_command_queue queue = clCreateCommandQueue(context, device, properties, errcode_ret);
	cl_int status = CL_SUCCESS;

	if (!queue)
		return NULL;
	if (!(properties & CL_QUEUE_PROFILING_ENABLE))
		status = cl_refuse(context, CL_INVALID_QUEUE_PROPERTIES,
				   "counters need CL_QUEUE_PROFILING_ENABLE");
	else if (configuration > MICA_METRIC_GROUPS)
		status = cl_refuse(context, CL_INVALID_OPERATION,
				   "configuration %u is neither dynamic nor a set from 1 to %d",
				   configuration, MICA_METRIC_GROUPS);
	else if (!(queue->counters = calloc(1, sizeof(*queue->counters))))
		status = CL_OUT_OF_HOST_MEMORY;

	if (queue->counters) {
		queue->counter_ops = &ops;
		queue->counters->configuration = configuration;
		pthread_mutex_lock(&lock);
		queue_count++;
		pthread_mutex_unlock(&lock);
	}
	return cl_handle_created(queue, status, errcode_ret);
}
