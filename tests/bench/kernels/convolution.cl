// SPDX-License-Identifier: MIT
// A square filter of any radius, clamped at the edges.
kernel void convolve(global float *out, global const float *in, constant float *weights, int radius)
{
	int x = get_global_id(0), y = get_global_id(1);
	int width = get_global_size(0), height = get_global_size(1), tap = 0;
	float sum = 0;

	for (int dy = -radius; dy <= radius; dy++) {
		int row = clamp(y + dy, 0, height - 1);

		for (int dx = -radius; dx <= radius; dx++)
			sum += weights[tap++] * in[row * width + clamp(x + dx, 0, width - 1)];
	}
	out[y * width + x] = sum;
}
