/* SPDX-License-Identifier: MIT */
/* What host.c gives every kernel. This is C and OpenCL C. */
#define ITEMS 128
#define GROUP 32
#define TABLE 8

/*
 * @out is ITEMS zeros, @in is read-only and counts up to ITEMS, @table counts up to TABLE, @fresh
 * has room for ITEMS and @shared for GROUP.
 */
#define KERNEL(name)                                                                              \
	kernel void name(global int *out, global int *in, constant int *table, global int *fresh, \
			 local int *shared, int zero)

#define GID ((int)get_global_id(0))
#define LID ((int)get_local_id(0))

#if FAULTY
#define BUG(right, wrong) wrong
#else
#define BUG(right, wrong) right
#endif
