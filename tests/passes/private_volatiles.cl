// SPDX-License-Identifier: MIT
// RUN: ONCE --kernel once --print-after=private_volatiles
// RUN: TWICE --kernel twice --print-after=private_volatiles

// ONCE: store volatile
// ONCE-NOT: load volatile
kernel void once(global int *out)
{
	const volatile int id = get_global_id(0);

	out[id] = 1;
}

// TWICE: load volatile
kernel void twice(global int *out, int n)
{
	volatile int id = get_global_id(0);

	if (n)
		id = n;
	out[id] = 1;
}
