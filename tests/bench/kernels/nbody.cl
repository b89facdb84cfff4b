// SPDX-License-Identifier: MIT
// The pull of all bodies on each, a tile of positions at a time. A body's w is its mass.
kernel void accelerate(global float4 *acceleration, global const float4 *bodies, local float4 *tile,
		       int n)
{
	int lid = get_local_id(0), size = get_local_size(0);
	float3 position = bodies[get_global_id(0)].xyz, sum = 0;

	for (int start = 0; start < n; start += size) {
		tile[lid] = bodies[start + lid];
		barrier(CLK_LOCAL_MEM_FENCE);
		for (int j = 0; j < size; j++) {
			float3 d = tile[j].xyz - position;
			float inverse = rsqrt(dot(d, d) + 0.01f);

			sum += d * (tile[j].w * inverse * inverse * inverse);
		}
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	acceleration[get_global_id(0)] = (float4)(sum, 0);
}
