// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Arrays in user memory, whose elements may be older or newer than the module. */
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "kmod/mica.h"

/* Copy one element. The caller has bounded the array's count. */
int mica_array_read(const struct drm_mica_array *array, u32 index, void *element, size_t size)
{
	u64 address = array->pointer + (u64)index * array->stride;

	if (!array->stride || array->stride > SZ_4K)
		return -EINVAL;
	return copy_struct_from_user(element, size, u64_to_user_ptr(address), array->stride);
}
