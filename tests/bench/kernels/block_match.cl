// SPDX-License-Identifier: MIT
// Motion search: the sum of absolute differences between a 16 by 16 block and a shifted one.
kernel void compare(global uint *sums, global const uchar *current, global const uchar *previous,
		    uint pitch)
{
	uint x = get_global_id(0), y = get_global_id(1), shift = get_global_id(2), sum = 0;
	uint block = 16 * (y * pitch + x), moved = block + shift / 4 * pitch + shift % 4;

	for (uint row = 0; row < 16; row++)
		for (uint column = 0; column < 16; column++)
			sum += abs_diff(current[block + row * pitch + column],
					previous[moved + row * pitch + column]);
	sums[(shift * get_global_size(1) + y) * get_global_size(0) + x] = sum;
}
