// SPDX-License-Identifier: MIT
/* A module that is quick to build, for tests that do so many times. */

kernel void add(global int *values, int amount)
{
	values[get_global_id(0)] += amount;
}
