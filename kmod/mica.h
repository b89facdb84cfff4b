/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * The driver's objects.
 *
 * One mutex, the device's lock, guards the streamer and all that it points to. Fences are signalled
 * under it, so nothing that holds it may allocate memory, touch user memory, take a reservation
 * lock or drop a GEM object. Hence the shape of every ioctl: check and allocate, commit under the
 * lock, free afterwards.
 */
#ifndef MICA_KMOD_MICA_H
#define MICA_KMOD_MICA_H

#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/wait.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include <drm/drm_device.h>
#include <drm/drm_file.h>
#include <drm/drm_gem_shmem_helper.h>

#include "kmod/streamer/streamer.h"
#include "uapi/mica_drm.h"

/* See struct drm_mica_limits. These bound the time spent under a lock, and so are fixed. */
#define MICA_MAX_SYNCED_JOBS 4096
#define MICA_MAX_SYNCS 256
#define MICA_MAX_FENCES 64
#define MICA_MAX_WAITERS 4096

struct mica_limits {
	unsigned int pinned_mib, objects, bindings, contexts, jobs;
};

extern struct mica_limits mica_limits;

/* Module parameters, which may change at any time. */
#define mica_limit(name) READ_ONCE(mica_limits.name)
#define mica_max_pinned_bytes() ((u64)mica_limit(pinned_mib) * SZ_1M)

struct dma_fence;
struct io_uring_cmd;
struct seq_file;

struct mica_device {
	struct drm_device drm;
	u64 max_object_bytes;
	u32 watchdog_ms;
	atomic64_t last_client; /* the newest file's drm-client-id */

	struct mutex lock; /* see above */
	bool signalling; /* lockdep's cookie for the holder of @lock */
	struct streamer streamer;
	/* The file whose ioctl holds @lock and will return the changed rings, or NULL. */
	struct mica_file *caller;
	/* Jobs that the holder of @lock frees once it has let go. */
	struct list_head retired;

	/* Completing an io_uring command takes io_uring's lock, which must not hold up @work. */
	struct workqueue_struct *uring_workqueue;
	struct workqueue_struct *workqueue;
	struct work_struct work; /* the streamer's worker, on @workqueue */
	struct hrtimer timer; /* queues @work for polls, watchdogs and samples */
	bool stopped; /* under @lock: the worker is not to be woken again */

	spinlock_t unblocked_lock; /* guards @unblocked; taken inside the locks of fences */
	struct list_head unblocked; /* jobs whose in-fence has signalled, for the worker */
};

/* Fields that are neither constant nor atomic are under the device's lock. */
struct mica_file {
	struct mica_device *mica;
	u64 client;
	struct streamer_space space;
	struct xarray contexts;

	/* A DRM_MICA_RING_BIT() for each ring that engines must look at. Sleepers read it unlocked. */
	u64 changed_rings;
	wait_queue_head_t rings_wait;

	/* What it has, to be held against the limits. */
	atomic_t objects, oa_streams;
	atomic64_t pinned_bytes;
	unsigned int bindings, jobs, synced_jobs, waiters;
	u64 past_busy[MICA_ENGINE_CLASSES]; /* of contexts that are gone, in ticks */
};

struct mica_bo {
	struct drm_gem_shmem_object shmem; /* first, because the helper frees it */
	struct streamer_object object;
};

/* It lives until it leaves its file's array, so a pointer is good while the lock is held. */
struct mica_context {
	struct mica_file *file;
	struct mica_bo *ring; /* pinned, or NULL */
	u32 id;
	u32 watchdog_ms; /* not 0 if it is fenced */
	u64 timeline; /* the context of its dma_fences */
	struct streamer_context base;
};

static inline struct mica_device *to_mica_device(struct drm_device *drm)
{
	return container_of(drm, struct mica_device, drm);
}

static inline struct mica_bo *to_mica_bo(struct drm_gem_object *gem)
{
	return container_of(gem, struct mica_bo, shmem.base);
}

static inline struct mica_context *to_mica_context(struct streamer_context *context)
{
	return container_of(context, struct mica_context, base);
}

/* array.c */
int mica_array_read(const struct drm_mica_array *array, u32 index, void *element, size_t size);

/* binding.c */
int mica_bind_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
int mica_unbind_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
void mica_unbind_all(struct mica_file *file);

/* context.c */
struct mica_context *mica_context_find(struct mica_file *file, u32 id);
int mica_context_create_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
int mica_context_destroy_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
int mica_context_cancel_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
int mica_context_state_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
int mica_complete_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
void mica_context_destroy_all(struct mica_file *file);

/* fdinfo.c */
void mica_show_fdinfo(struct seq_file *out, struct file *filp);

/* fence.c */
struct dma_fence *mica_fence_alloc(void);
void mica_fence_init(struct dma_fence *fence, u64 timeline, u64 sequence);

/* gem.c */
struct drm_gem_object *mica_gem_create_object(struct drm_device *drm, size_t size);
int mica_gem_create_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
int mica_gem_map_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
struct mica_bo *mica_bo_pin(struct drm_file *drm_file, u32 handle, u64 offset, u64 size);
void mica_bo_unpin(struct mica_file *file, struct mica_bo *bo);

/* host.c */
int mica_host_init(struct mica_device *mica);
void mica_lock(struct mica_device *mica);
void mica_unlock(struct mica_device *mica);
void mica_enter(struct mica_file *file);
u64 mica_leave(struct mica_file *file);
u64 mica_take_rings(struct mica_file *file);

/* job.c */
int mica_submit_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
void mica_job_done(struct streamer_context *base, struct streamer_job *done, int error);
void mica_jobs_unblock(struct mica_device *mica);
void mica_jobs_free(struct list_head *jobs);

/* oa.c */
int mica_oa_open_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);

/* query.c */
int mica_query_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
int mica_timestamp_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);

/* uring.c */
int mica_uring_cmd(struct io_uring_cmd *command, unsigned int issue_flags);

/* wait.c */
int mica_wait_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);
int mica_doorbell_ioctl(struct drm_device *drm, void *data, struct drm_file *drm_file);

#endif
