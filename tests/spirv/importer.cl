// SPDX-License-Identifier: MIT
extern global int bias;
int scale(int value);

kernel void use_imports(global int *value)
{
	*value = scale(*value) + bias;
}
