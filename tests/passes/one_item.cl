// SPDX-License-Identifier: MIT
// RUN: ASKED --kernel narrow --assume one-item --report --isa avx2
// RUN: LANES --kernel narrow --report --isa avx2
// RUN: WIDE --kernel wide --report --isa avx2
// RUN: LANES --kernel wide --assume lanes --report --isa sse2
// RUN: LANES --kernel sub_groups --assume one-item --report --isa avx2

// ASKED: not vectorised: one item at a time was asked for
// WIDE: not vectorised: its own vectors fill the registers
// LANES: : vectorised
kernel void narrow(global uint *p)
{
	p[get_global_id(0)] *= 3;
}

#define FOUR_TIMES(step) step step step step

kernel void wide(global uint16 *p)
{
	uint16 x = p[get_global_id(0)];

	FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(x += x >> 3; x ^= x << 5;)))
	p[get_global_id(0)] = x;
}

/* Its lanes are its sub-group, whatever is asked. */
kernel void sub_groups(global uint *p)
{
	p[get_global_id(0)] = intel_sub_group_shuffle(p[get_global_id(0)], 1);
}
