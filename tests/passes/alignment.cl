// SPDX-License-Identifier: MIT
// RUN: WARP --kernel k --assume multiple=64x1x1,small,no-offset --isa avx2 --print-after=simplify_chunks
// RUN: OFFSET --kernel k --assume multiple=64x1x1,small --isa avx2 --print-after=simplify_chunks

// Only without an offset does a chunk lie within one warp, so that nothing needs a test.
// WARP-NOT: br i1
// WARP: load i32, ptr addrspace(1)
// WARP-NOT: br i1
// WARP: ret void
// OFFSET: br i1
kernel void k(global int *out, global int *in)
{
	uint i = get_global_id(0);

	out[i] = in[i / 32] + in[i % 32];
}
