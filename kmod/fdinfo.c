// SPDX-License-Identifier: GPL-2.0 OR MIT
/* A file's use of the device, in the keys of Documentation/gpu/drm-usage-stats.rst. */
#include <linux/seq_file.h>
#include <linux/sizes.h>

#include "kmod/mica.h"

static void show_engines(struct seq_file *out, struct mica_file *file)
{
	u64 busy[MICA_ENGINE_CLASSES];
	struct mica_context *context;
	unsigned int contexts = 0;
	unsigned long id;

	mica_lock(file->mica);
	memcpy(busy, file->past_busy, sizeof(busy));
	xa_for_each(&file->contexts, id, context) {
		struct streamer_usage usage;

		streamer_context_usage(&context->base, &usage);
		busy[context->base.config.engine] += usage.busy;
		contexts++;
	}
	mica_unlock(file->mica);

	seq_printf(out, "drm-engine-compute:\t%llu ns\n", busy[MICA_ENGINE_COMPUTE]);
	seq_printf(out, "drm-engine-copy:\t%llu ns\n", busy[MICA_ENGINE_COPY]);
	seq_printf(out, "mica-contexts:\t%u\n", contexts);
}

static void show_bytes(struct seq_file *out, const char *key, u64 bytes)
{
	seq_printf(out, "%s:\t%llu KiB\n", key, bytes / SZ_1K);
}

static void show_memory(struct seq_file *out, struct drm_file *drm_file)
{
	struct mica_file *file = drm_file->driver_priv;
	u64 total = 0, shared = 0, resident = 0;
	struct drm_gem_object *gem;
	int handle;

	spin_lock(&drm_file->table_lock);
	idr_for_each_entry(&drm_file->object_idr, gem, handle) {
		total += gem->size;
		if (READ_ONCE(gem->handle_count) > 1 || READ_ONCE(gem->dma_buf))
			shared += gem->size;
		if (gem->filp)
			resident += (u64)READ_ONCE(gem->filp->f_mapping->nrpages) << PAGE_SHIFT;
		else
			resident += gem->size;
	}
	spin_unlock(&drm_file->table_lock);

	show_bytes(out, "drm-total-memory", total);
	show_bytes(out, "drm-shared-memory", shared);
	show_bytes(out, "drm-resident-memory", resident);
	show_bytes(out, "mica-pinned-memory", atomic64_read(&file->pinned_bytes));
}

/* 6.1 has neither drm_show_fdinfo() nor client numbers. */
void mica_show_fdinfo(struct seq_file *out, struct file *filp)
{
	struct drm_file *drm_file = filp->private_data;
	struct mica_file *file = drm_file->driver_priv;

	seq_puts(out, "drm-driver:\t" DRM_MICA_NAME "\n");
	seq_printf(out, "drm-client-id:\t%llu\n", file->client);
	show_engines(out, file);
	show_memory(out, drm_file);
}
