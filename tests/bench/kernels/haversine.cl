// SPDX-License-Identifier: MIT
// Great-circle distances from one place, in double precision.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void distances(global double *km, global const float2 *places, float latitude,
		      float longitude)
{
	size_t i = get_global_id(0);
	double2 place = convert_double2(places[i]);
	double north = sin((place.x - latitude) / 2), east = sin((place.y - longitude) / 2);

	km[i] = 2 * 6371.0 * asin(sqrt(north * north + cos(place.x) * cos((double)latitude) * east * east));
}
