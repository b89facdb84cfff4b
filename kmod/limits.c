// SPDX-License-Identifier: GPL-2.0 OR MIT
/* The limits that an administrator may change. A change does not take back what a file has. */
#include <linux/moduleparam.h>

#include "kmod/mica.h"

struct mica_limits mica_limits = {
	.pinned_mib = 1024,
	.objects = 65536,
	.bindings = 65536,
	.contexts = 4096,
	.jobs = 1048576,
};

module_param_named(max_pinned_mib, mica_limits.pinned_mib, uint, 0644);
MODULE_PARM_DESC(max_pinned_mib, "Memory that one open file may bind");
module_param_named(max_objects, mica_limits.objects, uint, 0644);
MODULE_PARM_DESC(max_objects, "GEM handles of one open file");
module_param_named(max_bindings, mica_limits.bindings, uint, 0644);
MODULE_PARM_DESC(max_bindings, "Bindings of one open file");
module_param_named(max_contexts, mica_limits.contexts, uint, 0644);
MODULE_PARM_DESC(max_contexts, "Contexts of one open file");
module_param_named(max_jobs, mica_limits.jobs, uint, 0644);
MODULE_PARM_DESC(max_jobs, "Unfinished submissions of one open file");
