// SPDX-License-Identifier: MIT
// Mirror spheres under a distant light.
typedef struct {
	float3 origin, direction;
} ray;

bool intersect(ray r, float4 sphere, float *distance)
{
	float3 to_centre = sphere.xyz - r.origin;
	float along = dot(to_centre, r.direction);
	float inside = sphere.w * sphere.w - dot(to_centre, to_centre) + along * along;

	if (inside < 0)
		return false;
	*distance = along - sqrt(inside);
	return *distance > 0.01f;
}

kernel void render(global float *image, global const float4 *spheres, int count)
{
	int x = get_global_id(0), y = get_global_id(1), size = get_global_size(0);
	ray r = { (float3)0, normalize((float3)(x - size / 2, y - size / 2, size)) };
	float light = 0, weight = 1;

	for (int bounce = 0; bounce < 3; bounce++) {
		float nearest = INFINITY, distance;
		int hit = -1;

		for (int i = 0; i < count; i++) {
			if (intersect(r, spheres[i], &distance) && distance < nearest) {
				nearest = distance;
				hit = i;
			}
		}
		if (hit < 0)
			break;
		r.origin += nearest * r.direction;
		float3 normal = normalize(r.origin - spheres[hit].xyz);
		light += weight * fmax(dot(normal, (float3)(0, 0.6f, -0.8f)), 0);
		weight *= 0.5f;
		r.direction -= 2 * dot(r.direction, normal) * normal;
	}
	image[y * size + x] = light;
}
