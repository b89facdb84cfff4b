// SPDX-License-Identifier: MIT
/* What the transports share: choosing one, checking arguments, and recording submissions. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/macros.h"
#include "base/streamer_order.h"
#include "device/dump.h"
#include "device/transport.h"
#include "kmod/streamer/command_table.h"
#include "kmod/streamer/streamer.h"

#define FENCE_POLL_NS (2 * NS_PER_MS)

static int open_transport(enum device_transport transport, struct device **device, char *error,
			  size_t error_size)
{
	int result = -ENODEV;

	if (transport != DEVICE_EMBEDDED)
		result = drm_device_open(device);
	if (result && transport != DEVICE_DRM)
		result = embedded_device_open(device);

	if (result == -ENODEV)
		snprintf(error, error_size,
			 "the drm device needs the mica kernel module, which is not loaded");
	else if (result)
		snprintf(error, error_size, "cannot open the %s device: %s",
			 transport == DEVICE_DRM ? "drm" : "embedded", strerror(-result));
	return result;
}

struct device *device_open(enum device_transport transport, const char *dump_path, char *error,
			   size_t error_size)
{
	struct device *device;
	int result;

	if (open_transport(transport, &device, error, error_size))
		return NULL;
	device->dump = NULL;
	result = dump_path ? dump_open(dump_path, &device->dump) : 0;
	if (result) {
		snprintf(error, error_size, "cannot record batches in %s: %s", dump_path,
			 result == -EEXIST ? "it holds something else" : strerror(-result));
		device_close(device);
		return NULL;
	}
	return device;
}

void device_close(struct device *device)
{
	if (device->dump)
		dump_close(device->dump);
	device->ops->close(device);
}

int device_correlate(struct device *device, clockid_t clock, uint64_t *ticks, uint64_t *host_ns)
{
	if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_RAW)
		return -EINVAL;
	return device->ops->correlate(device, clock, ticks, host_ns);
}

bool memory_fence_signalled(const struct memory_fence *fence)
{
	uint64_t memory;

	if (fence->bytes == sizeof(uint64_t))
		memory = streamer_load((const uint64_t *)fence->address);
	else
		memory = streamer_load((const uint32_t *)fence->address);
	return streamer_compare(memory, fence->compare, fence->value);
}

/* As device_wait(), without sleeping. */
static int look_at_fences(const struct memory_fence *fences, unsigned int count)
{
	bool banned = false;

	for (unsigned int i = 0; i < count; i++) {
		banned |= fences[i].context && hw_context_banned(fences[i].context);
		if (memory_fence_signalled(&fences[i]))
			return i;
	}
	return banned ? -EIO : -ETIME;
}

void device_pause(uint64_t most_ns)
{
	nanosleep(&(struct timespec){ .tv_nsec = MIN(most_ns, FENCE_POLL_NS) }, NULL);
}

/* A caller that stopped waiting for one of these might free memory that is still in use. */
static bool cannot_wait_now(int error)
{
	return error == -EOPNOTSUPP || error == -ENOMEM || error == -ENOSPC;
}

/* Sleep on as many fences as one call takes, and look at the rest from time to time. */
static int poll_fences(struct device *device, const struct memory_fence *fences, unsigned int count,
		       uint64_t deadline)
{
	int result = -ETIME;

	for (uint64_t now; result == -ETIME && (now = mica_clock_ns()) < deadline;) {
		result = device->ops->wait(device, fences, MIN(count, DEVICE_FENCES_PER_CALL),
					   MIN(deadline - now, FENCE_POLL_NS));
		if (cannot_wait_now(result))
			device_pause(deadline - now);
		if (result == -ETIME || cannot_wait_now(result))
			result = look_at_fences(fences, count);
	}
	return result;
}

int device_wait(struct device *device, const struct memory_fence *fences, unsigned int count,
		uint64_t timeout_ns)
{
	int result = count ? look_at_fences(fences, count) : -EINVAL;

	if (result == -ETIME && timeout_ns)
		result = device->ops->wait(device, fences, count, timeout_ns);
	if (cannot_wait_now(result))
		result = poll_fences(device, fences, count, mica_deadline(timeout_ns));
	return result;
}

int device_doorbell(struct device *device, const void *address, size_t size)
{
	return device->ops->doorbell(device, address, size);
}

/* A dump follows batches through the buffers that it is told of. */
static int track_bo(struct bo *bo)
{
	struct dump *dump = bo->device->dump;
	int error = dump ? dump_add_bo(dump, bo) : 0;

	if (error)
		bo->device->ops->bo_destroy(bo);
	return error;
}

int bo_create(struct device *device, size_t size, unsigned int flags, struct bo **bo)
{
	if (!size)
		return -EINVAL;
	if (size > PTRDIFF_MAX / 2)
		return -ENOMEM;
	size = ROUND_UP(size, PAGE_BYTES);
	return device->ops->bo_create(device, size, flags, bo) ?: track_bo(*bo);
}

int bo_export(struct bo *bo)
{
	return bo->flags & BO_SHAREABLE ? bo->device->ops->bo_export(bo) : -EINVAL;
}

int bo_import(struct device *device, int fd, unsigned int flags, struct bo **bo)
{
	return device->ops->bo_import(device, fd, flags | BO_SHAREABLE, bo) ?: track_bo(*bo);
}

void bo_destroy(struct bo *bo)
{
	if (bo->device->dump)
		dump_remove_bo(bo->device->dump, bo);
	bo->device->ops->bo_destroy(bo);
}

int hw_context_create(struct device *device, const struct hw_context_config *config,
		      struct hw_context **context)
{
	if ((unsigned int)config->engine >= MICA_ENGINE_CLASSES ||
	    (unsigned int)config->priority >= MICA_PRIORITIES)
		return -EINVAL;
	return device->ops->context_create(device, config, context);
}

void hw_context_destroy(struct hw_context *context)
{
	context->device->ops->context_destroy(context);
}

int hw_context_submit(struct hw_context *context, struct submission *submission)
{
	struct device *device = context->device;

	if ((submission->wait_count || submission->signal_fd) && !device->has_sync_files)
		return -EOPNOTSUPP;
	/* First, so that the file has the batch that brings the process down. */
	if (device->dump)
		dump_submission(device->dump, context, submission->batch);
	return device->ops->submit(context, submission);
}

int hw_context_complete(struct hw_context *context)
{
	return context->device->ops->complete(context);
}

int hw_context_cancel(struct hw_context *context)
{
	return context->device->ops->cancel(context);
}

int hw_context_fault(struct hw_context *context, struct mica_fault *fault)
{
	return context->device->ops->fault(context, fault);
}

int oa_stream_open(struct device *device, struct oa_config *config, struct oa_stream **stream)
{
	return device->ops->oa_open(device, config, stream);
}

const char *fault_cause_text(uint32_t cause)
{
#define CAUSE_TEXT(name, text) text,
	static const char *const texts[] = { MICA_FAULT_CAUSES(CAUSE_TEXT) };

	return cause < ARRAY_SIZE(texts) ? texts[cause] : "unknown fault";
}

void fault_describe(const struct mica_fault *fault, char *text, size_t size)
{
	const char *cause = fault_cause_text(fault->cause);
	enum command_id id = fault->header ? command_identify(fault->header) : COMMAND_UNKNOWN;
	char detail[sizeof(" (0x)") + 2 * sizeof(fault->detail)] = "";

	if (fault->cause == MICA_FAULT_NONE || fault->cause == MICA_FAULT_CANCELLED) {
		snprintf(text, size, "%s", cause);
		return;
	}
	if (fault->cause != MICA_FAULT_WATCHDOG)
		snprintf(detail, sizeof(detail), " (0x%llx)", fault->detail);
	snprintf(text, size, "%s at batch 0x%llx + 0x%llx: %s%s", command_name(id), fault->batch,
		 fault->offset, cause, detail);
}
