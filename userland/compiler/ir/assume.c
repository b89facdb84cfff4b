// SPDX-License-Identifier: MIT
#include "compiler/ir/assume.h"

static const struct mica_launch_shape *given(const struct kernel *kernel)
{
	return &kernel->program->facts.shape;
}

bool assume_flag(struct kernel *kernel, enum mica_fact_flag flag)
{
	kernel->relies_on.shape.flags |= given(kernel)->flags & flag;
	return given(kernel)->flags & flag;
}

bool assume_local_size(struct kernel *kernel, uint32_t size[3])
{
	if (!given(kernel)->local[0])
		return false;
	for (int i = 0; i < 3; i++)
		size[i] = kernel->relies_on.shape.local[i] = given(kernel)->local[i];
	return assume_flag(kernel, MICA_FACT_WHOLE_GROUPS);
}

bool assume_multiple(struct kernel *kernel, unsigned int dimension, unsigned int factor)
{
	uint8_t *relied = &kernel->relies_on.shape.multiple_log2[dimension];
	uint8_t log2 = __builtin_ctz(factor);

	if (log2 > given(kernel)->multiple_log2[dimension])
		return false;
	*relied = MAX(*relied, log2);
	return true;
}

unsigned int assume_extent(struct kernel *kernel, unsigned int dimension)
{
	kernel->relies_on.shape.extent[dimension] = given(kernel)->extent[dimension];
	return given(kernel)->extent[dimension];
}

static uint64_t bit_of(unsigned int index)
{
	return index < MICA_FACT_ARGUMENTS ? 1ULL << index : 0;
}

bool assume_apart(struct kernel *kernel, unsigned int index)
{
	kernel->relies_on.shape.apart |= given(kernel)->apart & bit_of(index);
	return given(kernel)->apart & bit_of(index);
}

bool assume_value(struct kernel *kernel, unsigned int index, uint64_t *value)
{
	const struct mica_facts *facts = &kernel->program->facts;

	if (!(facts->known & bit_of(index)))
		return false;
	kernel->relies_on.known |= bit_of(index);
	*value = kernel->relies_on.values[index] = facts->values[index];
	return true;
}
