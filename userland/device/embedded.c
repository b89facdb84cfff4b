// SPDX-License-Identifier: MIT
/*
 * The embedded transport: the streamer runs in this process, under one mutex.
 *
 * A call runs the streamer on its own thread, so a submission or a completion makes no system call
 * unless somebody sleeps. A worker thread takes what is over the budget, and the timers.
 */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"
#include "device/embedded.h"

#define WATCHDOG_TICKS (10 * (uint64_t)MICA_TICKS_PER_SECOND)
#define MOST_SPARE_JOBS 256

struct embedded_context {
	struct hw_context base;
	struct bo *ring_bo;
	struct streamer_context streamer;
};

struct embedded_job {
	struct streamer_job streamer;
	struct embedded_job *next_spare;
};

/* One call of device_wait(), under the device's lock. */
struct wait {
	uint32_t over; /* a futex */
	int result;
	struct wait_entry {
		struct streamer_waiter waiter;
		struct wait *wait;
	} entries[DEVICE_FENCES_PER_CALL];
};

static struct embedded_device *device_of_streamer(struct streamer *streamer)
{
	return container_of(streamer, struct embedded_device, streamer);
}

static struct embedded_context *context_of(struct hw_context *context)
{
	return container_of(context, struct embedded_context, base);
}

void embedded_lock(struct embedded_device *device)
{
	if (likely(mica_lock_try(&device->lock)) || mica_lock_spin(&device->lock))
		return;
	__atomic_add_fetch(&device->contenders, 1, __ATOMIC_RELAXED);
	mica_lock_sleep(&device->lock);
	__atomic_sub_fetch(&device->contenders, 1, __ATOMIC_RELAXED);
}

void embedded_unlock(struct embedded_device *device)
{
	streamer_run(&device->space);
	mica_unlock(&device->lock);
}

static __u64 host_now(struct streamer *streamer)
{
	return device_time(&device_of_streamer(streamer)->base);
}

static void call_worker(struct embedded_device *device)
{
	if (!device->worker_sleeps)
		return;
	device->worker_sleeps = false;
	__atomic_add_fetch(&device->worker_calls, 1, __ATOMIC_RELAXED);
	mica_futex_wake(&device->worker_calls, 1, false);
}

static void host_wake_worker(struct streamer *streamer, __u64 when)
{
	struct embedded_device *device = device_of_streamer(streamer);

	device->worker_due = when;
	call_worker(device);
}

static void host_ring_changed(struct streamer_context *context)
{
	const struct hw_context_config *config =
		&container_of(context, struct embedded_context, streamer)->base.config;

	if (config->ring_changed)
		config->ring_changed(config->data);
}

static void recycle_job(struct embedded_device *device, struct embedded_job *job)
{
	if (device->spare_job_count == MOST_SPARE_JOBS) {
		free(job);
		return;
	}
	job->next_spare = device->spare_jobs;
	device->spare_jobs = job;
	device->spare_job_count++;
}

static struct embedded_job *take_spare_job(struct embedded_device *device)
{
	struct embedded_job *job = device->spare_jobs;

	if (job) {
		device->spare_jobs = job->next_spare;
		device->spare_job_count--;
		/* The thread that completed it had it last. */
		prefetch_for_writing(device->spare_jobs);
	}
	return job;
}

static void host_job_done(struct streamer_context *context, struct streamer_job *job, int error)
{
	(void)error;
	recycle_job(device_of_streamer(context->space->streamer),
		    container_of(job, struct embedded_job, streamer));
}

static const struct streamer_host embedded_host = {
	.now = host_now,
	.wake_worker = host_wake_worker,
	.ring_changed = host_ring_changed,
	.job_done = host_job_done,
	.foreign_written = embedded_foreign_written,
	.foreign_watched = embedded_foreign_watched,
};

/* A mutex is not fair, so a worker that runs an endless batch would keep it for ever. */
static void let_others_in(struct embedded_device *device)
{
	mica_unlock(&device->lock);
	while (__atomic_load_n(&device->contenders, __ATOMIC_RELAXED))
		sched_yield();
	embedded_lock(device);
}

static void sleep_until_due(struct embedded_device *device)
{
	uint32_t calls = __atomic_load_n(&device->worker_calls, __ATOMIC_RELAXED);
	uint64_t due = device->worker_due;

	device->worker_sleeps = true;
	mica_unlock(&device->lock);
	mica_futex_wait(&device->worker_calls, calls,
			due == STREAMER_NEVER ? MICA_FOREVER : due - device->base.clock_offset,
			false);
	embedded_lock(device);
	device->worker_sleeps = false;
}

static void *worker_main(void *argument)
{
	struct embedded_device *device = argument;

	mica_thread_wake_promptly();
	embedded_lock(device);
	while (!device->closing) {
		if (device->worker_due > device_time(&device->base)) {
			sleep_until_due(device);
			continue;
		}
		device->worker_due = STREAMER_NEVER;
		streamer_work(&device->streamer);
		if (!device->worker_due)
			let_others_in(device);
	}
	mica_unlock(&device->lock);
	return NULL;
}

int embedded_need_worker(struct embedded_device *device)
{
	int error;

	if (device->has_worker)
		return 0;
	error = mica_thread_start(&device->worker, "mica-streamer", EMBEDDED_STACK_BYTES,
				  worker_main, device);
	device->has_worker = !error;
	return error;
}

static void embedded_close(struct device *base)
{
	struct embedded_device *device = embedded_of(base);

	embedded_lock(device);
	device->closing = true;
	call_worker(device);
	mica_unlock(&device->lock);
	if (device->has_worker)
		pthread_join(device->worker, NULL);
	while (device->spare_jobs)
		free(take_spare_job(device));
	free(device);
}

static int embedded_correlate(struct device *device, clockid_t clock, uint64_t *ticks,
			      uint64_t *host_ns)
{
	struct timespec host;

	*ticks = device_time(device);
	if (clock == CLOCK_MONOTONIC) {
		*host_ns = *ticks - device->clock_offset;
		return 0;
	}
	clock_gettime(clock, &host);
	*ticks += (device_time(device) - *ticks) / 2;
	*host_ns = host.tv_sec * NS_PER_SECOND + host.tv_nsec;
	return 0;
}

static void wake_wait(struct streamer_waiter *waiter, int error)
{
	struct wait_entry *entry = container_of(waiter, struct wait_entry, waiter);
	struct wait *wait = entry->wait;

	if (wait->over)
		return;
	wait->result = error ?: entry - wait->entries;
	__atomic_store_n(&wait->over, 1, __ATOMIC_RELAXED);
	mica_futex_wake(&wait->over, 1, false);
}

/* Return as streamer_wait() does. */
static int arm_fence(struct embedded_device *device, struct wait_entry *entry,
		     const struct memory_fence *fence)
{
	entry->waiter.condition = (struct streamer_condition){
		.address = (uintptr_t)fence->address,
		.value = fence->value,
		.mask = UINT64_MAX,
		.bytes = fence->bytes,
		.compare = fence->compare,
	};
	entry->waiter.context = fence->context ? &context_of(fence->context)->streamer : NULL;
	entry->waiter.wake = wake_wait;
	return streamer_wait(&device->space, &entry->waiter);
}

static int embedded_wait(struct device *base, const struct memory_fence *fences, unsigned int count,
			 uint64_t timeout_ns)
{
	struct embedded_device *device = embedded_of(base);
	uint64_t deadline = mica_deadline(timeout_ns);
	unsigned int seen = 0;
	struct wait wait;
	int result;

	if (count > ARRAY_SIZE(wait.entries))
		return -EOPNOTSUPP;
	wait.over = 0;
	wait.result = -ETIME;
	embedded_lock(device);
	for (result = embedded_need_worker(device); !result && seen < count; seen++) {
		wait.entries[seen].wait = &wait;
		result = arm_fence(device, &wait.entries[seen], &fences[seen]);
	}

	if (result) {
		wait.result = result < 0 ? result : (int)seen - 1;
	} else {
		embedded_unlock(device);
		while (!__atomic_load_n(&wait.over, __ATOMIC_RELAXED) &&
		       mica_futex_wait(&wait.over, 0, deadline, false))
			;
		embedded_lock(device);
	}

	while (seen--)
		streamer_wait_cancel(&wait.entries[seen].waiter);
	embedded_unlock(device);
	return wait.result;
}

static int embedded_doorbell(struct device *base, const void *address, size_t size)
{
	struct embedded_device *device = embedded_of(base);
	int error;

	embedded_lock(device);
	error = streamer_doorbell(&device->space, (uintptr_t)address, size);
	embedded_unlock(device);
	return error;
}

static int start_context(struct embedded_device *device, struct embedded_context *context)
{
	const struct hw_context_config *wanted = &context->base.config;
	struct streamer_context_config config = {
		.engine = wanted->engine,
		.priority = wanted->priority,
		.tile_mask = wanted->tile_mask,
		.watchdog = wanted->fenced ? WATCHDOG_TICKS : 0,
		.ring_object = embedded_bo_object(context->ring_bo),
	};
	int error;

	embedded_lock(device);
	error = embedded_need_worker(device);
	if (!error) {
		context->base.id = config.id = ++device->last_context_id;
		streamer_context_init(&context->streamer, &device->space, &config);
	}
	embedded_unlock(device);
	return error;
}

static int embedded_context_create(struct device *device, const struct hw_context_config *config,
				   struct hw_context **result)
{
	struct embedded_context *context = malloc(sizeof(*context));
	int error;

	if (!context)
		return -ENOMEM;
	error = embedded_bo_create(device, ROUND_UP(sizeof(struct mica_work_ring), PAGE_BYTES), 0,
				   &context->ring_bo);
	if (error)
		goto free_context;
	context->base = (struct hw_context){
		.device = device,
		.config = *config,
		.ring = context->ring_bo->map,
	};
	error = start_context(embedded_of(device), context);
	if (error)
		goto destroy_ring;
	*result = &context->base;
	return 0;

destroy_ring:
	embedded_bo_destroy(context->ring_bo);
free_context:
	free(context);
	return error;
}

static void embedded_context_destroy(struct hw_context *base)
{
	struct embedded_device *device = embedded_of(base->device);
	struct embedded_context *context = context_of(base);

	embedded_lock(device);
	base->config.ring_changed = NULL;
	streamer_context_finish(&context->streamer);
	embedded_unlock(device);
	embedded_bo_destroy(context->ring_bo);
	free(context);
}

static int embedded_submit(struct hw_context *context, struct submission *submission)
{
	struct embedded_device *device = embedded_of(context->device);
	struct embedded_job *job;
	int error = -ENOMEM;

	embedded_lock(device);
	job = take_spare_job(device) ?: malloc(sizeof(*job));
	if (job) {
		job->streamer = (struct streamer_job){ .batch = submission->batch };
		error = streamer_submit(&context_of(context)->streamer, &job->streamer);
		submission->sequence = job->streamer.sequence;
		if (error)
			recycle_job(device, job);
	}
	embedded_unlock(device);
	return error;
}

static int call_streamer(struct hw_context *context, void (*call)(struct streamer_context *))
{
	struct embedded_device *device = embedded_of(context->device);

	embedded_lock(device);
	call(&context_of(context)->streamer);
	embedded_unlock(device);
	return 0;
}

static int embedded_complete(struct hw_context *context)
{
	return call_streamer(context, streamer_complete);
}

static int embedded_cancel(struct hw_context *context)
{
	return call_streamer(context, streamer_context_cancel);
}

static int embedded_fault(struct hw_context *context, struct mica_fault *fault)
{
	struct embedded_device *device = embedded_of(context->device);

	embedded_lock(device);
	*fault = context_of(context)->streamer.fault;
	embedded_unlock(device);
	return 0;
}

static const struct device_ops embedded_ops = {
	.close = embedded_close,
	.correlate = embedded_correlate,
	.wait = embedded_wait,
	.doorbell = embedded_doorbell,
	.bo_create = embedded_bo_create,
	.bo_export = embedded_bo_export,
	.bo_import = embedded_bo_import,
	.bo_destroy = embedded_bo_destroy,
	.context_create = embedded_context_create,
	.context_destroy = embedded_context_destroy,
	.submit = embedded_submit,
	.complete = embedded_complete,
	.cancel = embedded_cancel,
	.fault = embedded_fault,
	.oa_open = embedded_oa_open,
};

int embedded_device_open(struct device **result)
{
	struct embedded_device *device = calloc(1, sizeof(*device));

	if (!device)
		return -ENOMEM;
	device->base.ops = &embedded_ops;
	device->base.name = "embedded";
	device->worker_due = STREAMER_NEVER;
	streamer_init(&device->streamer, &embedded_host);
	streamer_space_init(&device->space, &device->streamer);
	*result = &device->base;
	return 0;
}
