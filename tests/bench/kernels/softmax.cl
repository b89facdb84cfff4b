// SPDX-License-Identifier: MIT
// One group to a row.
#define GROUP 128

float combine(local float *partial, float value, bool maximum)
{
	int lid = get_local_id(0);

	barrier(CLK_LOCAL_MEM_FENCE);
	partial[lid] = value;
	barrier(CLK_LOCAL_MEM_FENCE);
	for (int reach = GROUP / 2; reach > 0; reach /= 2) {
		if (lid < reach)
			partial[lid] = maximum ? fmax(partial[lid], partial[lid + reach]) :
						 partial[lid] + partial[lid + reach];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	return partial[0];
}

kernel void softmax(global float *out, global const float *in, int n)
{
	local float partial[GROUP];
	float largest = -INFINITY, sum = 0;

	in += get_group_id(0) * n;
	out += get_group_id(0) * n;
	for (int i = get_local_id(0); i < n; i += GROUP)
		largest = fmax(largest, in[i]);
	largest = combine(partial, largest, true);
	for (int i = get_local_id(0); i < n; i += GROUP)
		sum += out[i] = exp(in[i] - largest);
	sum = combine(partial, sum, false);
	for (int i = get_local_id(0); i < n; i += GROUP)
		out[i] /= sum;
}
