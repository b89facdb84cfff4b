// SPDX-License-Identifier: MIT
// RUN: CLAMP --kernel clamped --assume multiple=64x1x1,small --isa avx2 --print-after=simplify_chunks
// RUN: DATA --kernel offset_by_data --assume multiple=64x1x1,small --isa avx2 --print-after=simplify_chunks

// The way to the vector load has no comparison of lanes.
// CLAMP-NOT: icmp eq <
// CLAMP: load <16 x i32>
kernel void clamped(global int *out, global int *in, int last)
{
	int i = get_global_id(0);

	out[i] = in[clamp(i - 1, 0, last)];
}

// The lanes may load different offsets, so they must be compared.
// DATA: icmp eq <16 x i32>
kernel void offset_by_data(global int *out, global int *in)
{
	int i = get_global_id(0);

	out[i] = in[i + in[i / 100]];
}
