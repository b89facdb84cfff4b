// SPDX-License-Identifier: MIT
// An Asian option: each item walks one price path, with Box-Muller normals.
float uniform(uint *state)
{
	*state = *state * 1664525 + 1013904223;
	return ((*state >> 8) + 1) * 0x1p-24f;
}

kernel void walk(global float *payoff, global const uint *seeds, int steps, float drift, float shock)
{
	uint state = seeds[get_global_id(0)];
	float price = 100, sum = 0;

	for (int step = 0; step < steps; step++) {
		float radius = sqrt(-2 * log(uniform(&state)));
		float normal = radius * cos(2 * M_PI_F * uniform(&state));

		price *= exp(drift + shock * normal);
		sum += price;
	}
	payoff[get_global_id(0)] = fmax(sum / steps - 100, 0);
}
