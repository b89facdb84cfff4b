// SPDX-License-Identifier: MIT
kernel void to_grey(global uchar *grey, global const uchar4 *pixels)
{
	size_t i = get_global_id(0);
	uint4 p = convert_uint4(pixels[i]);

	grey[i] = (77 * p.x + 150 * p.y + 29 * p.z + 128) >> 8;
}
