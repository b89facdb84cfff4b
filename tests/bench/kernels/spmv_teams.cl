// SPDX-License-Identifier: MIT
// A sparse matrix in compressed rows, 32 items to a row.
#define TEAM 32

kernel void multiply(global float *y, global const int *row_start, global const int *columns,
		     global const float *values, global const float *x)
{
	local float partial[128];
	int lid = get_local_id(0), member = lid % TEAM, row = get_global_id(0) / TEAM;
	float sum = 0;

	for (int i = row_start[row] + member; i < row_start[row + 1]; i += TEAM)
		sum += values[i] * x[columns[i]];
	partial[lid] = sum;
	for (int reach = TEAM / 2; reach > 0; reach /= 2) {
		barrier(CLK_LOCAL_MEM_FENCE);
		if (member < reach)
			partial[lid] += partial[lid + reach];
	}
	if (member == 0)
		y[row] = partial[lid];
}
