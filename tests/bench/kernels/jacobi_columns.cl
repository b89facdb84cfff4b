// SPDX-License-Identifier: MIT
// A stencil as C would index it: the first id picks the row.
kernel void relax(global float *out, global const float *in, int n)
{
	int row = get_global_id(0), column = get_global_id(1), at = row * n + column;

	if (row > 0 && column > 0 && row < n - 1 && column < n - 1)
		out[at] = 0.25f * (in[at - 1] + in[at + 1] + in[at - n] + in[at + n]);
}
