// SPDX-License-Identifier: MIT
// A 3x3 median, by insertion into a private array.
kernel void filter(global uchar *out, global const uchar *in, int width, int height)
{
	int x = get_global_id(0), y = get_global_id(1), count = 0;
	uchar window[9];

	for (int dy = -1; dy <= 1; dy++) {
		for (int dx = -1; dx <= 1; dx++) {
			uchar value = in[clamp(y + dy, 0, height - 1) * width + clamp(x + dx, 0, width - 1)];
			int slot = count++;

			for (; slot > 0 && window[slot - 1] > value; slot--)
				window[slot] = window[slot - 1];
			window[slot] = value;
		}
	}
	out[y * width + x] = window[4];
}
