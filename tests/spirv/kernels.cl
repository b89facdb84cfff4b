// SPDX-License-Identifier: MIT
/* The kernels of the Level Zero API tests: one module, so that one build serves them all. */

global int total = 40;

kernel void add(global int *values, int amount)
{
	values[get_global_id(0)] += amount;
}

kernel void add_to_total(int amount)
{
	total += amount;
}

/* Where each item thinks it is, as the decimal digits ZZYYXX. */
kernel void locate(global int *places)
{
	places[get_global_linear_id()] =
		get_global_id(2) * 10000 + get_global_id(1) * 100 + get_global_id(0);
}

__attribute__((reqd_work_group_size(32, 1, 1), intel_reqd_sub_group_size(8))) kernel void
sum_sub_groups(global int *sums)
{
	sums[get_global_id(0)] = sub_group_reduce_add((int)get_global_id(0));
}

kernel void reverse(global int *values, local int *shared)
{
	shared[get_local_id(0)] = values[get_global_id(0)];
	barrier(CLK_LOCAL_MEM_FENCE);
	values[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}

struct record {
	char tag;
	ulong target;
	short parts[3];
};

kernel void unpack(struct record record, global int *optional)
{
	*(global long *)record.target = record.tag + record.parts[2] + (optional ? *optional : 1000);
}

/* It ends only if all groups run at once. */
kernel void meet(global atomic_uint *arrived)
{
	atomic_fetch_add(arrived, 1);
	while (atomic_load(arrived) < get_num_groups(0))
		;
}

kernel void greet(int number)
{
	printf("%s %d %.1v2hlf\n", "hello", number, (float2)(0.5f, 2));
}

kernel void sample(read_only image2d_t image, sampler_t sampler, float2 at, global float4 *colour)
{
	*colour = read_imagef(image, sampler, at);
}

kernel void paint(write_only image3d_t image)
{
	int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);

	write_imageui(image, at, (uint4)(convert_uint3(at.xyz), 9));
}
