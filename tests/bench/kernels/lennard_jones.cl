// SPDX-License-Identifier: MIT
// Molecular dynamics: the force on each atom from its neighbour list, within a cut-off.
kernel void forces(global float4 *force, global const float4 *position,
		   global const int *neighbours, int per_atom, float cutoff_squared)
{
	int i = get_global_id(0), n = get_global_size(0);
	float4 here = position[i], sum = 0;

	for (int j = 0; j < per_atom; j++) {
		float4 d = here - position[neighbours[j * n + i]];
		float r2 = d.x * d.x + d.y * d.y + d.z * d.z;

		if (r2 < cutoff_squared) {
			float inverse = 1 / (r2 + 1), sixth = inverse * inverse * inverse;

			sum.xyz += d.xyz * (inverse * sixth * (1.5f * sixth - 2));
		}
	}
	force[i] = sum;
}
