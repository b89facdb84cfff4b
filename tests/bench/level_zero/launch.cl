// SPDX-License-Identifier: MIT
kernel void count(global int *c)
{
	c[get_global_id(0)]++;
}
