// SPDX-License-Identifier: MIT
// RUN: SHARED --kernel k --options -DAT=n --assume local=64x1x1 --print-after=uniform_vectors
// RUN: OWN --kernel k --options -DAT=id --assume local=64x1x1 --print-after=uniform_vectors

// SHARED-NOT: load <4 x float>
// SHARED-COUNT-4: load float
// OWN: load <4 x float>
kernel void k(global float *out, global float4 *in, int n)
{
	uint id = get_local_id(0);
	float4 v = in[AT];

	out[id] = ((v.x * id + v.y) * id + v.z) * id + v.w;
}
