// SPDX-License-Identifier: MIT
/* What the items of a group do together on a GPU, where they run at once and in no order. */
#include "builtin.h"

void fence_group(void) __asm__("llvm.nvvm.membar.cta");
void fence_device(void) __asm__("llvm.nvvm.membar.gl");

static bool is_wide(int scope)
{
	return scope == __OPENCL_MEMORY_SCOPE_DEVICE ||
	       scope == __OPENCL_MEMORY_SCOPE_ALL_SVM_DEVICES;
}

static void fence(bool is_needed, bool wide)
{
	if (is_needed && wide)
		fence_device();
	else if (is_needed)
		fence_group();
}

/* Before and after an atomic operation. */
void __ptx_release(int order, int scope)
{
	fence(order >= __ATOMIC_RELEASE, is_wide(scope));
}

void __ptx_acquire(int order, int scope)
{
	fence(order != __ATOMIC_RELAXED && order != __ATOMIC_RELEASE, is_wide(scope));
}

void __ptx_fence(uint flags, int order, int scope)
{
	fence(order != __ATOMIC_RELAXED, flags & ~CLK_LOCAL_MEM_FENCE && is_wide(scope));
}

/* A barrier orders memory within its group by itself. */
void __ptx_widen_barrier(uint flags, int scope)
{
	fence(flags & ~CLK_LOCAL_MEM_FENCE && is_wide(scope), true);
}

/* A slot for each sub-group of the largest group. It is free again after each use. */
local ulong *__ptx_totals(void);

/* Each sub-group folds its own values. Then each item folds the totals of the first @count. */
#define FOLD(type, kind, name, combine, identity, count, result)           \
	BUILTIN type work_group_##kind##_##name(type x)                    \
	{                                                                  \
		local type *totals = (local type *)__ptx_totals();         \
		type own = sub_group_scan_inclusive_##name(x), b;          \
		uint lane = get_sub_group_local_id();                      \
		type before = sub_group_shuffle(own, lane - 1), a = identity; \
                                                                           \
		if (lane == get_sub_group_size() - 1)                      \
			totals[get_sub_group_id()] = own;                  \
		__mica_barrier();                                          \
		for (uint i = 0; i < count; i++) {                         \
			b = totals[i];                                     \
			a = combine;                                       \
		}                                                          \
		__mica_barrier();                                          \
		before = lane ? before : identity;                         \
		b = result;                                                \
		return combine;                                            \
	}

#define FOLDS(type, name, combine, identity)                                   \
	FOLD(type, reduce, name, combine, identity, get_num_sub_groups(), identity) \
	FOLD(type, scan_inclusive, name, combine, identity, get_sub_group_id(), own) \
	FOLD(type, scan_exclusive, name, combine, identity, get_sub_group_id(), before)

#define ALL_FOLDS(type, least, greatest)                                 \
	FOLDS(type, add, a + b, 0)                                       \
	FOLDS(type, min, __builtin_elementwise_min(a, b), (type)greatest) \
	FOLDS(type, max, __builtin_elementwise_max(a, b), (type)least)

ALL_FOLDS(int, INT_MIN, INT_MAX)
ALL_FOLDS(uint, 0, UINT_MAX)
ALL_FOLDS(long, LONG_MIN, LONG_MAX)
ALL_FOLDS(ulong, 0, ULONG_MAX)
ALL_FOLDS(half, -INFINITY, INFINITY)
ALL_FOLDS(float, -INFINITY, INFINITY)
ALL_FOLDS(double, -INFINITY, INFINITY)

BUILTIN int work_group_all(int predicate)
{
	return work_group_reduce_min((int)(predicate != 0));
}

BUILTIN int work_group_any(int predicate)
{
	return work_group_reduce_max((int)(predicate != 0));
}
