// SPDX-License-Identifier: MIT
/*
 * The source of these binaries, each made by `mica-cc --isa sse2 --options -cl-std=CL3.0` of its time:
 *
 *	program-v1-image.bin	version 1, where the next argument follows an image at once
 *	program-v2-general.bin
 *	program-v2-deferred.bin	with --defer=1
 */
global int launches = 100;

kernel void test(read_only image1d_t image, global int *out, int factor)
{
	int i = get_global_id(0);

	out[i] = factor * read_imagei(image, i).x + (i ? 0 : ++launches);
}
