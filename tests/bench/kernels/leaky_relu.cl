// SPDX-License-Identifier: MIT
// Element-wise work in wide vectors, on data that fits the cache.
kernel void activate(global float8 *out, global const float8 *in, float slope)
{
	float8 x = in[get_global_id(0)];

	out[get_global_id(0)] = fmax(x, 0) + slope * fmin(x, 0);
}
