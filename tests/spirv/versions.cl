// SPDX-License-Identifier: MIT
/* Kernels that get several versions. */

kernel void multiply_add(global float *out, global const float *x, uint a, uint b)
{
	out[get_global_id(0)] = as_float(a) * as_float(b) + x[get_global_id(0)];
}

/* It leaves 13 in a[i], or 23 if b[i + shift] is the same place. */
kernel void store_twice(global int *a, global int *b, long shift)
{
	size_t i = get_global_id(0);

	a[i] = 1;
	b[i + shift] = 2;
	a[i] = a[i] * 10 + 3;
}

/* Each item notes its group, and the group's size and count. */
kernel void describe_groups(global int *out)
{
	out[get_global_id(0)] +=
		get_num_groups(0) * 1000000 + get_local_size(0) * 1000 + get_group_id(0);
}
