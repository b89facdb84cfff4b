// SPDX-License-Identifier: MIT
// The electrostatic potential on one plane of a lattice. An atom's w is its charge.
kernel void potential(global float *out, constant float4 *atoms, int count, float spacing)
{
	int x = get_global_id(0), y = get_global_id(1);
	float sum = 0;

	for (int i = 0; i < count; i++) {
		float dx = x * spacing - atoms[i].x, dy = y * spacing - atoms[i].y;

		sum += atoms[i].w / sqrt(dx * dx + dy * dy + atoms[i].z * atoms[i].z);
	}
	out[y * get_global_size(0) + x] = sum;
}
