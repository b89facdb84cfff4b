// SPDX-License-Identifier: MIT
/* A comment gives a line's count with 128 items, and what else `mica profile` is to say of it. */
#include "tests/instrument/arguments.h"

int never_called(int x)
{
	return x + 1; // 0
}

int halve(int x)
{
	return x / 2; // 96
}

KERNEL(counted)
{
	int sum = table[zero]; // 128 read of constant table: uniform

	sum += in[GID]; // 128 read of global in: contiguous
	sum += in[LID * 3]; // 128 read of global in: strided (12 bytes)
	sum += in[GID * GID % 101]; // 128 read of global in: scattered
	for (int i = 0; i < GID % 4; i++) // 320 192 of 320 taken, 62.5% of lanes in use, 75.0% of sub-groups split
		sum++; // 192
	if (GID < 64) // 128 64 of 128 taken, 100.0% of lanes in use, 0.0% of sub-groups split
		sum = halve(sum); // 64
	if (LID % 4 == 0) // 128 32 of 128 taken, 100.0% of lanes in use, 100.0% of sub-groups split
		sum = halve(sum); // 32
	if (zero) // 128 0 of 128 taken
		sum = 0; // 0
	shared[LID] = sum; // 128 write of local shared: contiguous
	barrier(CLK_LOCAL_MEM_FENCE); // 128
	switch (LID) { // 128 4 of 128 taken
	case 5:
		return; // 4
	}
	out[GID] = shared[0]; // 124 write of global out: contiguous; 124 x 4 bytes
}
