// SPDX-License-Identifier: MIT
#include "runtime/instance.h"

#include <errno.h>
#include <stdlib.h>

#include "base/log.h"
#include "base/settings.h"

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static struct instance *_Atomic current;
static bool open_failed;

enum mica_status status_from_errno(int error)
{
	switch (-error) {
	case 0:
		return MICA_OK;
	case ETIME:
		return MICA_NOT_READY;
	case ECANCELED:
		return MICA_ERROR_DEPENDENCY;
	case EIO:
	case ENODEV:
		return MICA_ERROR_DEVICE_LOST;
	case EACCES:
	case EPERM:
		return MICA_ERROR_PERMISSION;
	case EBADF:
	case EINVAL:
		return MICA_ERROR_INVALID;
	default:
		return MICA_ERROR_RESOURCES;
	}
}

static void forget_after_fork(void)
{
	if (current)
		current->inherited = current->tags.inherited = true;
	current = NULL;
	open_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_after_fork);
}

static struct instance *open_instance(void)
{
	static const enum device_transport transports[] = {
		[MICA_DEVICE_AUTO] = DEVICE_AUTO,
		[MICA_DEVICE_DRM] = DEVICE_DRM,
		[MICA_DEVICE_EMBEDDED] = DEVICE_EMBEDDED,
	};
	const char *dump =
		mica_setting(MICA_SETTING_DUMP) ? mica_setting_text(MICA_SETTING_DUMP) : NULL;
	struct instance *instance = calloc(1, sizeof(*instance));
	char error[256] = "out of memory";

	if (!instance)
		goto report;
	instance->device = device_open(transports[mica_setting(MICA_SETTING_DEVICE)], dump, error,
				       sizeof(error));
	if (!instance->device)
		goto free_instance;
	instance->batches = batch_pool_create(instance->device);
	if (!instance->batches)
		goto close_device;
	instance->engine = engine_create(mica_topology(), instance->device->clock_offset);
	if (!instance->engine)
		goto destroy_batches;
	tag_pool_init(&instance->tags, instance->device);
	pthread_mutex_init(&instance->queries.lock, NULL);
	monitor_init(&instance->monitor);
	return instance;

destroy_batches:
	batch_pool_destroy(instance->batches);
close_device:
	device_close(instance->device);
free_instance:
	free(instance);
report:
	mica_log("%s", error);
	return NULL;
}

struct instance *instance_get(void)
{
	struct instance *instance = atomic_load_explicit(&current, memory_order_acquire);

	if (likely(instance))
		return instance;
	pthread_mutex_lock(&open_lock);
	if (!current && !open_failed) {
		current = open_instance();
		open_failed = !current;
	}
	pthread_mutex_unlock(&open_lock);
	return current;
}
