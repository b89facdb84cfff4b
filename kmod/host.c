// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What the streamer needs from the kernel: a lock, a clock and a worker. */
#include <linux/dma-fence.h>
#include <linux/ktime.h>

#include <drm/drm_managed.h>

#include "kmod/compat.h"
#include "kmod/mica.h"

#define CREATE_TRACE_POINTS
#include "kmod/trace.h"

static_assert(MICA_TICKS_PER_SECOND == NSEC_PER_SEC, "a tick is a nanosecond of ktime_get()");

void mica_lock(struct mica_device *mica)
{
	bool signalling = dma_fence_begin_signalling();

	mutex_lock(&mica->lock);
	mica->signalling = signalling;
}

void mica_unlock(struct mica_device *mica)
{
	bool signalling = mica->signalling;
	LIST_HEAD(retired);

	list_splice_init(&mica->retired, &retired);
	mutex_unlock(&mica->lock);
	dma_fence_end_signalling(signalling);
	mica_jobs_free(&retired);
}

u64 mica_take_rings(struct mica_file *file)
{
	u64 rings = file->changed_rings;

	lockdep_assert_held(&file->mica->lock);
	WRITE_ONCE(file->changed_rings, 0);
	return rings;
}

/* Take the lock for an ioctl that may let contexts go on. */
void mica_enter(struct mica_file *file)
{
	mica_lock(file->mica);
	file->mica->caller = file;
}

/* Run the file's contexts on this thread, drop the lock, and return the changed rings. */
u64 mica_leave(struct mica_file *file)
{
	u64 rings;

	streamer_run(&file->space);
	rings = mica_take_rings(file);
	file->mica->caller = NULL;
	mica_unlock(file->mica);
	return rings;
}

/* One budget of commands at a time, so that the lock and the CPU change hands in between. */
static void mica_work(struct work_struct *work)
{
	struct mica_device *mica = container_of(work, struct mica_device, work);

	mica_lock(mica);
	mica_jobs_unblock(mica);
	streamer_work(&mica->streamer);
	mica_unlock(mica);
}

static enum hrtimer_restart mica_timer_expired(struct hrtimer *timer)
{
	struct mica_device *mica = container_of(timer, struct mica_device, timer);

	queue_work(mica->workqueue, &mica->work);
	return HRTIMER_NORESTART;
}

static u64 host_now(struct streamer *streamer)
{
	return ktime_get_ns();
}

static void host_wake_worker(struct streamer *streamer, u64 when)
{
	struct mica_device *mica = container_of(streamer, struct mica_device, streamer);

	if (mica->stopped)
		return;
	if (!when)
		queue_work(mica->workqueue, &mica->work);
	else if (when == STREAMER_NEVER)
		hrtimer_try_to_cancel(&mica->timer);
	else
		hrtimer_start(&mica->timer, ns_to_ktime(when), HRTIMER_MODE_ABS);
}

static void host_ring_changed(struct streamer_context *base)
{
	struct mica_context *context = to_mica_context(base);
	struct mica_file *file = context->file;

	WRITE_ONCE(file->changed_rings, file->changed_rings | DRM_MICA_RING_BIT(context->id));
	if (file != file->mica->caller)
		wake_up_interruptible_all(&file->rings_wait);
}

static void host_blocked(struct streamer_context *base, u64 address, u32 value)
{
	trace_mica_semaphore(to_mica_context(base), address, value);
}

static const struct streamer_host host = {
	.now = host_now,
	.wake_worker = host_wake_worker,
	.ring_changed = host_ring_changed,
	.job_done = mica_job_done,
	.blocked = host_blocked,
};

static void mica_host_finish(struct drm_device *drm, void *unused)
{
	struct mica_device *mica = to_mica_device(drm);

	/* The timer queues the worker, and the worker would start the timer again. */
	mica_lock(mica);
	mica->stopped = true;
	mica_unlock(mica);
	hrtimer_cancel(&mica->timer);
	destroy_workqueue(mica->workqueue);
	destroy_workqueue(mica->uring_workqueue);
	mutex_destroy(&mica->lock);
}

int mica_host_init(struct mica_device *mica)
{
	/* Reclaim and suspend may both wait for a fence, so the worker is not freezable either. */
	mica->workqueue = alloc_ordered_workqueue(DRM_MICA_NAME, WQ_MEM_RECLAIM);
	if (!mica->workqueue)
		return -ENOMEM;
	mica->uring_workqueue = alloc_workqueue(DRM_MICA_NAME "-uring", WQ_UNBOUND, 0);
	if (!mica->uring_workqueue) {
		destroy_workqueue(mica->workqueue);
		return -ENOMEM;
	}

	mutex_init(&mica->lock);
	INIT_LIST_HEAD(&mica->retired);
	spin_lock_init(&mica->unblocked_lock);
	INIT_LIST_HEAD(&mica->unblocked);
	INIT_WORK(&mica->work, mica_work);
	mica_hrtimer_setup(&mica->timer, mica_timer_expired);
	streamer_init(&mica->streamer, &host);
	return drmm_add_action_or_reset(&mica->drm, mica_host_finish, NULL);
}
