// SPDX-License-Identifier: MIT
extern global int bias;
global int *global own_pointer = &bias;
global int runs;
int scale(int value);

kernel void use_imports(global int *value)
{
	runs++;
	*value = scale(*value) + (bias + *own_pointer) / 2;
}
