// SPDX-License-Identifier: MIT
global int bias = 5;

int scale(int value)
{
	return 3 * value;
}
