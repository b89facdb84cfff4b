// SPDX-License-Identifier: MIT
// One Euler step of an array of structures, bouncing off the floor.
typedef struct {
	float x, y, z;
	float vx, vy, vz;
} particle;

kernel void advance(global particle *particles, float dt)
{
	size_t i = get_global_id(0);
	particle p = particles[i];

	p.vy -= 9.8f * dt;
	p.x += p.vx * dt;
	p.y += p.vy * dt;
	p.z += p.vz * dt;
	if (p.y < 0) {
		p.y = -p.y;
		p.vy *= -0.8f;
	}
	particles[i] = p;
}
