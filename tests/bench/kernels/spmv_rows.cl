// SPDX-License-Identifier: MIT
// A sparse matrix in compressed rows, one item to a row.
kernel void multiply(global float *y, global const int *row_start, global const int *columns,
		     global const float *values, global const float *x)
{
	int row = get_global_id(0);
	float sum = 0;

	for (int i = row_start[row]; i < row_start[row + 1]; i++)
		sum += values[i] * x[columns[i]];
	y[row] = sum;
}
