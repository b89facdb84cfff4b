// SPDX-License-Identifier: MIT
/* Hashes and strings. */
#include "../job.h"

static uint32_t right(uint32_t x, int n)
{
	return x >> n | x << (32 - n);
}

BENCHMARK(murmur)
{
	const int n = 2 << 20;
	uint32_t *keys = random_uints(job, 8 * n, UINT32_MAX), *hashes = output(job, uint32_t, n);

	launch(job, "hash", RANGE(n), ANY_SIZE, BUFFER(hashes), BUFFER(keys), INT(42));
	for (int i = 0; i < n; i++) {
		uint32_t h = 42;

		for (int word = 0; word < 8; word++)
			h = right(h ^ right(*keys++ * 0xcc9e2d51, 17) * 0x1b873593, 19) * 5 +
			    0xe6546b64;
		h ^= 32;
		h = (h ^ h >> 16) * 0x85ebca6b;
		h = (h ^ h >> 13) * 0xc2b2ae35;
		hashes[i] = h ^ h >> 16;
	}
}

/* The first 32 bits of the fractions of a root of the first @count primes. */
static uint32_t *prime_roots(struct job *job, int count, double (*root)(double))
{
	uint32_t *words = input(job, uint32_t, count);

	for (int n = 2, found = 0; found < count; n++) {
		int divisor = 2;

		while (n % divisor)
			divisor++;
		if (divisor == n)
			words[found++] = (uint64_t)(root(n) * 0x1p32);
	}
	return words;
}

static uint32_t first_digest_word(const uint32_t *block, const uint32_t *initial,
				  const uint32_t *constants)
{
	/* Round i's a is a[i + 3], and its b, c and d are the three before; likewise e to h. */
	uint32_t w[64], a[68], e[68];

	for (int i = 0; i < 4; i++) {
		a[i] = initial[3 - i];
		e[i] = initial[7 - i];
	}
	for (int i = 0; i < 64; i++) {
		uint32_t x = a[i + 3], y = e[i + 3], t;

		w[i] = i < 16 ?
			       block[i] :
			       w[i - 16] + w[i - 7] +
				       (right(w[i - 15], 7) ^ right(w[i - 15], 18) ^
					w[i - 15] >> 3) +
				       (right(w[i - 2], 17) ^ right(w[i - 2], 19) ^ w[i - 2] >> 10);
		t = e[i] + (right(y, 6) ^ right(y, 11) ^ right(y, 25)) +
		    ((y & e[i + 2]) ^ (~y & e[i + 1])) + constants[i] + w[i];
		e[i + 4] = a[i] + t;
		a[i + 4] = t + (right(x, 2) ^ right(x, 13) ^ right(x, 22)) +
			   ((x & a[i + 2]) ^ (x & a[i + 1]) ^ (a[i + 2] & a[i + 1]));
	}
	return a[67] + initial[0];
}

BENCHMARK(sha256)
{
	const int n = 1 << 18;
	uint32_t *block = random_uints(job, 16, UINT32_MAX), *digests = output(job, uint32_t, n);
	uint32_t *initial = prime_roots(job, 8, sqrt), *constants = prime_roots(job, 64, cbrt);

	launch(job, "mine", RANGE(n), RANGE(64), BUFFER(digests), BUFFER(block), BUFFER(initial),
	       BUFFER(constants));
	counts(job, n * 1e-6, "million hashes");
	for (int i = 0; i < n; i++) {
		block[0] = i;
		digests[i] = first_digest_word(block, initial, constants);
	}
}

BENCHMARK(crc32)
{
	const int n = 1 << 16, length = 200;
	uint8_t *packets = random_bytes(job, n * length);
	uint32_t *table = input(job, uint32_t, 256), *sums = output(job, uint32_t, n);

	for (int byte = 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	launch(job, "checksum", RANGE(n), RANGE(64), BUFFER(sums), BUFFER(packets), BUFFER(table),
	       INT(length));
	for (int packet = 0; packet < n; packet++) {
		uint32_t crc = ~0u;

		for (int i = 0; i < length; i++)
			crc = table[(uint8_t)crc ^ *packets++] ^ crc >> 8;
		sums[packet] = ~crc;
	}
}

static int levenshtein(const uint8_t *a, const uint8_t *b, int length)
{
	int table[length + 1][length + 1];

	for (int i = 0; i <= length; i++)
		table[i][0] = table[0][i] = i;
	for (int i = 0; i < length; i++) {
		for (int j = 0; j < length; j++) {
			int gap = table[i][j + 1] < table[i + 1][j] ? table[i][j + 1] :
								      table[i + 1][j];
			int change = table[i][j] + (a[i] != b[j]);

			table[i + 1][j + 1] = change <= gap ? change : gap + 1;
		}
	}
	return table[length][length];
}

BENCHMARK(edit_distance)
{
	const int n = 1 << 15, length = 28;
	uint8_t *reads = random_bytes(job, n * length), *pattern = input(job, uint8_t, length);
	int *distances = output(job, int, n);

	for (int i = 0; i < n * length; i++)
		reads[i] = "ACGT"[reads[i] % 4];
	memcpy(pattern, reads, length);
	launch(job, "compare", RANGE(n), RANGE(64), BUFFER(distances), BUFFER(reads),
	       BUFFER(pattern), INT(length));
	for (int i = 0; i < n; i++)
		distances[i] = levenshtein(reads + i * length, pattern, length);
}

BENCHMARK(chunk_sums)
{
	const int chunks = 32, length = 1 << 19;
	uint32_t *values = random_uints(job, chunks * length, 1000),
		 *sums = output(job, uint32_t, chunks);

	launch(job, "add_up", RANGE(chunks), RANGE(1), BUFFER(sums), BUFFER(values), INT(length));
	for (int i = 0; i < chunks * length; i++)
		sums[i / length] += values[i];
}
