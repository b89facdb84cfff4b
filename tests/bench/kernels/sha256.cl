// SPDX-License-Identifier: MIT
// Proof of work: SHA-256 of one block, with the item's id as its first word.
#define RIGHT(x, n) rotate(x, 32u - n)

kernel void mine(global uint *digests, constant uint *block, constant uint *initial,
		 constant uint *round_constants)
{
	uint w[64];
	uint a = initial[0], b = initial[1], c = initial[2], d = initial[3];
	uint e = initial[4], f = initial[5], g = initial[6], h = initial[7];

	w[0] = get_global_id(0);
	for (int i = 1; i < 16; i++)
		w[i] = block[i];
	for (int i = 16; i < 64; i++)
		w[i] = w[i - 16] + (RIGHT(w[i - 15], 7) ^ RIGHT(w[i - 15], 18) ^ w[i - 15] >> 3) +
		       w[i - 7] + (RIGHT(w[i - 2], 17) ^ RIGHT(w[i - 2], 19) ^ w[i - 2] >> 10);
	for (int i = 0; i < 64; i++) {
		uint t1 = h + (RIGHT(e, 6) ^ RIGHT(e, 11) ^ RIGHT(e, 25)) + bitselect(g, f, e) +
			  round_constants[i] + w[i];
		uint t2 = (RIGHT(a, 2) ^ RIGHT(a, 13) ^ RIGHT(a, 22)) + bitselect(a, b, a ^ c);

		h = g;
		g = f;
		f = e;
		e = d + t1;
		d = c;
		c = b;
		b = a;
		a = t1 + t2;
	}
	digests[get_global_id(0)] = a + initial[0];
}
