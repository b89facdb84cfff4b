// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The module, its one device, and the life of an open file. */
#include <linux/dma-mapping.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/poll.h>
#include <linux/slab.h>

#include <drm/drm_drv.h>
#include <drm/drm_ioctl.h>
#include <drm/drm_print.h>

#include "kmod/compat.h"
#include "kmod/mica.h"

#define DESCRIPTION "mica software compute GPU"
#define MAX_WATCHDOG_MS 60000

static unsigned int watchdog_ms = 5000;
module_param(watchdog_ms, uint, 0444);
MODULE_PARM_DESC(watchdog_ms, "Time that a fenced job may run, from 1 to 60000 (default 5000)");

static struct platform_device *platform;

static int mica_open(struct drm_device *drm, struct drm_file *drm_file)
{
	struct mica_device *mica = to_mica_device(drm);
	struct mica_file *file;

	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file)
		return -ENOMEM;

	file->mica = mica;
	file->client = atomic64_inc_return(&mica->last_client);
	streamer_space_init(&file->space, &mica->streamer);
	xa_init_flags(&file->contexts, XA_FLAGS_ALLOC1 | XA_FLAGS_ACCOUNT);
	init_waitqueue_head(&file->rings_wait);
	drm_file->driver_priv = file;
	return 0;
}

/* A wait holds the file open, so none is left by now. */
static void mica_postclose(struct drm_device *drm, struct drm_file *drm_file)
{
	struct mica_file *file = drm_file->driver_priv;

	mica_context_destroy_all(file);
	mica_unbind_all(file);
	drm_WARN_ON(drm, file->jobs || file->waiters || atomic64_read(&file->pinned_bytes));
	xa_destroy(&file->contexts);
	kfree(file);
}

static __poll_t mica_poll(struct file *filp, struct poll_table_struct *table)
{
	struct drm_file *drm_file = filp->private_data;
	struct mica_file *file = drm_file->driver_priv;

	poll_wait(filp, &file->rings_wait, table);
	return READ_ONCE(file->changed_rings) ? EPOLLIN | EPOLLRDNORM : 0;
}

#define MICA_IOCTL(name, function) DRM_IOCTL_DEF_DRV(MICA_##name, function, DRM_RENDER_ALLOW)

static const struct drm_ioctl_desc mica_ioctls[] = {
	MICA_IOCTL(QUERY, mica_query_ioctl),
	MICA_IOCTL(GEM_CREATE, mica_gem_create_ioctl),
	MICA_IOCTL(GEM_MAP, mica_gem_map_ioctl),
	MICA_IOCTL(BIND, mica_bind_ioctl),
	MICA_IOCTL(UNBIND, mica_unbind_ioctl),
	MICA_IOCTL(CONTEXT_CREATE, mica_context_create_ioctl),
	MICA_IOCTL(CONTEXT_DESTROY, mica_context_destroy_ioctl),
	MICA_IOCTL(CONTEXT_CANCEL, mica_context_cancel_ioctl),
	MICA_IOCTL(CONTEXT_STATE, mica_context_state_ioctl),
	MICA_IOCTL(SUBMIT, mica_submit_ioctl),
	MICA_IOCTL(WAIT, mica_wait_ioctl),
	MICA_IOCTL(DOORBELL, mica_doorbell_ioctl),
	MICA_IOCTL(COMPLETE, mica_complete_ioctl),
	MICA_IOCTL(TIMESTAMP, mica_timestamp_ioctl),
	MICA_IOCTL(OA_OPEN, mica_oa_open_ioctl),
};

/* clang-format off */
/* DRM_GEM_FOPS would tie poll to DRM's events, of which mica sends none. */
static const struct file_operations mica_fops = {
	.owner = THIS_MODULE,
	.open = drm_open,
	.release = drm_release,
	.unlocked_ioctl = drm_ioctl,
	.compat_ioctl = drm_compat_ioctl,
	.mmap = drm_gem_mmap,
	.llseek = noop_llseek,
	.poll = mica_poll,
	.uring_cmd = mica_uring_cmd,
	.show_fdinfo = mica_show_fdinfo,
	MICA_COMPAT_FOPS
};

static const struct drm_driver mica_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER | DRIVER_SYNCOBJ | DRIVER_SYNCOBJ_TIMELINE,
	.open = mica_open,
	.postclose = mica_postclose,
	.ioctls = mica_ioctls,
	.num_ioctls = ARRAY_SIZE(mica_ioctls),
	.fops = &mica_fops,
	.gem_create_object = mica_gem_create_object,
	DRM_GEM_SHMEM_DRIVER_OPS,
	.name = DRM_MICA_NAME,
	.desc = DESCRIPTION,
	.major = DRM_MICA_MAJOR,
	.minor = 0,
	MICA_COMPAT_DRIVER
};
/* clang-format on */

static int mica_probe(struct platform_device *parent)
{
	struct mica_device *mica;
	int error;

	mica = devm_drm_dev_alloc(&parent->dev, &mica_driver, struct mica_device, drm);
	if (IS_ERR(mica))
		return PTR_ERR(mica);

	mica->max_object_bytes = (u64)totalram_pages() << PAGE_SHIFT;
	mica->watchdog_ms = watchdog_ms;
	error = mica_host_init(mica);
	if (error)
		return error;

	platform_set_drvdata(parent, mica);
	return drm_dev_register(&mica->drm, 0);
}

/* Files, dma-bufs and fences each hold the module, so the device never goes while in use. */
static void mica_remove(struct platform_device *parent)
{
	devres_release_group(&parent->dev, NULL);
	platform_device_unregister(parent);
}

static int __init mica_init(void)
{
	const struct platform_device_info info = {
		.name = DRM_MICA_NAME,
		.id = PLATFORM_DEVID_NONE,
		.dma_mask = DMA_BIT_MASK(64), /* for attaching to other drivers' dma-bufs */
	};
	int error;

	if (!watchdog_ms || watchdog_ms > MAX_WATCHDOG_MS) {
		pr_err("mica: watchdog_ms must be from 1 to %d\n", MAX_WATCHDOG_MS);
		return -EINVAL;
	}

	platform = platform_device_register_full(&info);
	if (IS_ERR(platform))
		return PTR_ERR(platform);

	if (!devres_open_group(&platform->dev, NULL, GFP_KERNEL)) {
		platform_device_unregister(platform);
		return -ENOMEM;
	}

	error = mica_probe(platform);
	if (error)
		mica_remove(platform);
	return error;
}

static void __exit mica_exit(void)
{
	struct mica_device *mica = platform_get_drvdata(platform);

	drm_dev_unregister(&mica->drm);
	mica_remove(platform);
}

module_init(mica_init);
module_exit(mica_exit);

MODULE_DESCRIPTION(DESCRIPTION);
MODULE_LICENSE("Dual MIT/GPL");
