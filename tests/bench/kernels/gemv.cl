// SPDX-License-Identifier: MIT
// One item to a row.
kernel void multiply(global float *y, global const float *matrix, global const float *x, int n)
{
	int row = get_global_id(0);
	float sum = 0;

	for (int column = 0; column < n; column++)
		sum += matrix[row * n + column] * x[column];
	y[row] = sum;
}
