// SPDX-License-Identifier: MIT
extern global int bias;
extern global int row[5];
global int *global own_pointer = &bias;
global int runs;
int scale(int value);

kernel void use_imports(global int *value)
{
	runs++;
	*value = scale(*value) + (bias + *own_pointer) / 2;
}

typedef struct {
	char weight;
	global int *cell;
} term;

constant term terms[] = { { 1, &row[1] }, { 10, &row[3] }, { 100, &row[4] } };

/* With 10 it adds all the terms, and row[2]. */
kernel void add_terms(global int *value)
{
	int count = *value - 7;

	*value = row[2];
	for (int i = 0; i < count; i++)
		*value += terms[i].weight * *terms[i].cell;
}
