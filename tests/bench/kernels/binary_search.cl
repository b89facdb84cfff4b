// SPDX-License-Identifier: MIT
kernel void lower_bound(global int *found, global const uint *sorted, int n, global const uint *keys)
{
	uint key = keys[get_global_id(0)];
	int low = 0, high = n;

	while (low < high) {
		int middle = (low + high) / 2;

		if (sorted[middle] < key)
			low = middle + 1;
		else
			high = middle;
	}
	found[get_global_id(0)] = low;
}
