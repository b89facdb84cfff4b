// SPDX-License-Identifier: MIT
// Turn an RGBA image about its centre, with bilinear sampling.
float4 pixel(global const uchar4 *image, int2 at, int size)
{
	at = clamp(at, 0, size - 1);
	return convert_float4(image[at.y * size + at.x]);
}

kernel void turn(global float4 *out, global const uchar4 *in, float cosine, float sine)
{
	int x = get_global_id(0), y = get_global_id(1), size = get_global_size(0);
	float2 d = (float2)(x, y) - size / 2;
	float2 from = (float2)(d.x * cosine - d.y * sine, d.x * sine + d.y * cosine) + size / 2;
	float2 corner = floor(from), part = from - corner;
	int2 at = convert_int2(corner);
	float4 upper = mix(pixel(in, at, size), pixel(in, at + (int2)(1, 0), size), part.x);
	float4 lower = mix(pixel(in, at + (int2)(0, 1), size), pixel(in, at + 1, size), part.x);

	out[y * size + x] = mix(upper, lower, part.y) / 255;
}
