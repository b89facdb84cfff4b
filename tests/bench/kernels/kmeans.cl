// SPDX-License-Identifier: MIT
// Assign each point to its nearest centre. Points are stored feature by feature.
kernel void assign(global int *membership, global const float *points, global const float *centres,
		   int clusters, int features)
{
	int point = get_global_id(0), n = get_global_size(0), nearest = 0;
	float least = FLT_MAX;

	for (int c = 0; c < clusters; c++) {
		float distance = 0;

		for (int f = 0; f < features; f++) {
			float d = points[f * n + point] - centres[c * features + f];

			distance += d * d;
		}
		if (distance < least) {
			least = distance;
			nearest = c;
		}
	}
	membership[point] = nearest;
}
