// SPDX-License-Identifier: MIT
// Radix-2 Stockham transforms of 256 points, one to a group of 128.
#define POINTS 256

kernel void transform(global float2 *out, global const float2 *in)
{
	local float2 data[POINTS];
	int i = get_local_id(0), base = get_group_id(0) * POINTS;
	float2 a = in[base + i], b = in[base + i + POINTS / 2];

	for (int span = 1; span < POINTS; span *= 2) {
		int k = i & (span - 1), to = 2 * i - k;
		float c, s = sincos(-M_PI_F * k / span, &c);
		float2 turned = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);

		data[to] = a + turned;
		data[to + span] = a - turned;
		barrier(CLK_LOCAL_MEM_FENCE);
		a = data[i];
		b = data[i + POINTS / 2];
		barrier(CLK_LOCAL_MEM_FENCE);
	}
	out[base + i] = a;
	out[base + i + POINTS / 2] = b;
}
