// SPDX-License-Identifier: MIT
/* Kernels for reach.c. The last word of the table is theirs to write. */
struct words {
	long number;
	ulong address;
};

#define KERNEL(name) kernel void name(global ulong *table, struct words words)
#define PASTE(a, b) a##b

/* It has the word printf, and an address that it does not use. */
KERNEL(plain)
{
	table[3] += words.address;
}

KERNEL(moves_its_pointer)
{
	global ulong *aligned = (global ulong *)((ulong)(table + 3) & ~7UL);

	*(words.number ? table + 2 : aligned) += 1;
}

KERNEL(pasted_print)
{
	if (words.number)
		PASTE(pri, ntf)("never");
}

KERNEL(traps)
{
	if (words.number)
		__builtin_trap();
}

KERNEL(by_value)
{
	if (words.address)
		*(global int *)words.address += 1;
}

KERNEL(from_buffer)
{
	*(global int *)table[0] += 1;
}

KERNEL(disguised)
{
	if (words.address)
		*(global int *)(words.address ^ words.number) += 1;
}

KERNEL(by_builtin)
{
	atomic_inc((global int *)table[0]);
}

KERNEL(by_copy)
{
	*(global struct words *)table[0] = words;
}
