// SPDX-License-Identifier: MIT
kernel void escape(global int *iterations, float left, float top, float step, int limit)
{
	int px = get_global_id(0), py = get_global_id(1), count = 0;
	float cx = left + px * step, cy = top + py * step, x = 0, y = 0;

	while (count < limit && x * x + y * y <= 4) {
		float next = x * x - y * y + cx;

		y = 2 * x * y + cy;
		x = next;
		count++;
	}
	iterations[py * get_global_size(0) + px] = count;
}
