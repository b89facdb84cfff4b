// SPDX-License-Identifier: MIT
// RUN: ALIGNED --kernel aligned --assume local=64x1x1,small --isa avx2 --print-after=vectorise
// RUN: SHIFTED --kernel shifted --assume local=64x1x1,small --isa avx2 --print-after=vectorise

// ALIGNED: call {{.*}}@llvm.x86.avx2.permd
kernel void aligned(global int *out, global int *in, uint distance)
{
	uint id = get_local_id(0);

	out[id] = in[id ^ distance];
}

// SHIFTED-NOT: permd
// SHIFTED: ret void
kernel void shifted(global int *out, global int *in, uint distance)
{
	uint id = get_local_id(0);

	out[id] = in[(id + 1) ^ distance];
}
