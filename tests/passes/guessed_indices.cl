// SPDX-License-Identifier: MIT
// RUN: RING --kernel ring --options -DSPACE=local --assume local=64x1x1,small --isa avx2 --print-after=vectorise
// RUN: BUFFER --kernel ring --options -DSPACE=global --assume local=64x1x1,small --isa avx2 --print-after=vectorise
// RUN: OWN --kernel pixel --options -DSHIFT=by --assume local=64x1x1,small --isa avx2 --print-after=vectorise
// RUN: DATA --kernel pixel --options -DSHIFT=in[id] --assume local=64x1x1,small --isa avx2 --print-after=vectorise

#ifdef SPACE
// A ring in local memory is two runs. In a buffer, one is guessed.
// RING-COUNT-2: load <16 x float>, ptr addrspace(3)
// BUFFER: load <16 x float>
// BUFFER-NOT: load <16 x float>, ptr addrspace(1)
kernel void ring(global float *out, SPACE float *in, uint start)
{
	uint id = get_local_id(0);

	out[id] = in[(id + start) & 63];
}
#else
// A coordinate is tried as a run, unless it comes from memory.
// OWN: load <16 x i32>, ptr addrspace(1)
// DATA-NOT: load <16 x i32>, ptr addrspace(1)
// DATA: ret void
kernel void pixel(global int *out, global int *pixels, global float *in, float by)
{
	int id = get_local_id(0);

	out[id] = pixels[(int)((id + SHIFT) * by)];
}
#endif
