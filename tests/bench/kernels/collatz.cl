// SPDX-License-Identifier: MIT
kernel void chain_length(global uint *lengths)
{
	ulong n = get_global_id(0) + 1;
	uint steps = 0;

	while (n != 1) {
		if (n % 2)
			n = 3 * n + 1;
		else
			n /= 2;
		steps++;
	}
	lengths[get_global_id(0)] = steps;
}
