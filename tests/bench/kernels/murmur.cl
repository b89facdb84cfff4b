// SPDX-License-Identifier: MIT
// MurmurHash3 of 32-byte keys.
kernel void hash(global uint *hashes, global const uint *keys, uint seed)
{
	size_t i = get_global_id(0);
	uint h = seed;

	for (int word = 0; word < 8; word++) {
		h ^= rotate(keys[i * 8 + word] * 0xcc9e2d51, 15u) * 0x1b873593;
		h = rotate(h, 13u) * 5 + 0xe6546b64;
	}
	h ^= 32;
	h = (h ^ h >> 16) * 0x85ebca6b;
	h = (h ^ h >> 13) * 0xc2b2ae35;
	hashes[i] = h ^ h >> 16;
}
