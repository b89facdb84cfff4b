// SPDX-License-Identifier: MIT
/* Image processing, on buffers. */
#include "../job.h"

/* The index of a pixel of an @n by @n image, clamped to its edges. */
static int at(int x, int y, int n)
{
	return clamp_int(y, 0, n - 1) * n + clamp_int(x, 0, n - 1);
}

BENCHMARK(greyscale)
{
	const int n = 16 << 20;
	uint8_t *pixels = random_bytes(job, 4 * n), *grey = output(job, uint8_t, n);

	launch(job, "to_grey", RANGE(n), ANY_SIZE, BUFFER(grey), BUFFER(pixels));
	for (int i = 0; i < n; i++, pixels += 4)
		grey[i] = (77 * pixels[0] + 150 * pixels[1] + 29 * pixels[2] + 128) / 256;
}

BENCHMARK(convolution)
{
	const int n = 1200, radius = 2, side = 2 * radius + 1;
	float *in = random_floats(job, n * n, 0, 1), *out = output(job, float, n *n);
	float *weights = random_floats(job, side * side, -1, 1);

	launch(job, "convolve", RANGE(n, n), RANGE(16, 16), BUFFER(out), BUFFER(in),
	       BUFFER(weights), INT(radius));
	for (int y = 0; y < n; y++)
		for (int tap = 0; tap < side * side; tap++)
			for (int x = 0; x < n; x++)
				out[y * n + x] +=
					weights[tap] *
					in[at(x + tap % side - radius, y + tap / side - radius, n)];
}

BENCHMARK(sobel)
{
	const int n = 3200;
	uint8_t *in = random_bytes(job, n * n), *out = output(job, uint8_t, n *n);

	launch(job, "edges", RANGE(n, n), RANGE(32, 8), BUFFER(out), BUFFER(in), INT(n), INT(n));
	for (int y = 1; y < n - 1; y++) {
		for (int i = y * n + 1; i < y * n + n - 1; i++) {
			int gx = 0, gy = 0;

			for (int d = -1; d <= 1; d++) {
				gx += (2 - abs(d)) * (in[i + d * n + 1] - in[i + d * n - 1]);
				gy += (2 - abs(d)) * (in[i + n + d] - in[i - n + d]);
			}
			out[i] = clamp_int((abs(gx) + abs(gy)) / 4, 0, 255);
		}
	}
}

BENCHMARK(median)
{
	const int n = 640;
	uint8_t *in = random_bytes(job, n * n), *out = output(job, uint8_t, n *n);

	launch(job, "filter", RANGE(n, n), ANY_SIZE, BUFFER(out), BUFFER(in), INT(n), INT(n));
	/* The median is the largest value that five of the nine reach: find it bit by bit. */
	for (int i = 0; i < n * n; i++) {
		for (int bit = 128; bit; bit /= 2) {
			int reach = 0;

			for (int k = 0; k < 9; k++)
				reach += in[at(i % n + k % 3 - 1, i / n + k / 3 - 1, n)] >=
					 (out[i] | bit);
			out[i] |= reach >= 5 ? bit : 0;
		}
	}
}

BENCHMARK(rotate_image)
{
	const int n = 1280, centre = n / 2;
	const float cosine = 0.96f, sine = 0.28f;
	uint8_t *in = random_bytes(job, 4 * n * n);
	float *out = output(job, float, 4 * n * n);

	launch(job, "turn", RANGE(n, n), RANGE(16, 16), BUFFER(out), BUFFER(in), FLOAT(cosine),
	       FLOAT(sine));
	job->tolerance = 1e-3;
	for (int i = 0; i < n * n; i++) {
		int dx = i % n - centre, dy = i / n - centre;
		float x = dx * cosine - dy * sine + centre, y = dx * sine + dy * cosine + centre;

		for (int corner = 0; corner < 4; corner++) {
			int cx = (int)floorf(x) + corner % 2, cy = (int)floorf(y) + corner / 2;
			float weight = (1 - fabsf(x - cx)) * (1 - fabsf(y - cy)) / 255;

			for (int channel = 0; channel < 4; channel++)
				out[4 * i + channel] += weight * in[4 * at(cx, cy, n) + channel];
		}
	}
}

BENCHMARK(life)
{
	const int n = 1600;
	uint8_t *cells = random_bytes(job, n * n), *next = output(job, uint8_t, n *n);

	for (int i = 0; i < n * n; i++)
		cells[i] = cells[i] < 90;
	launch(job, "generation", RANGE(n, n), RANGE(16, 16), BUFFER(next), BUFFER(cells), INT(n));
	for (int i = 0; i < n * n; i++) {
		int block = 0;

		for (int k = 0; k < 9; k++)
			block += cells[(i / n + k / 3 + n - 1) % n * n + (i + k % 3 + n - 1) % n];
		next[i] = block == 3 || (block == 4 && cells[i]);
	}
}

BENCHMARK(block_match)
{
	const int blocks = 64, shifts = 16, pitch = 16 * blocks + 4;
	uint8_t *current = random_bytes(job, pitch * pitch),
		*previous = random_bytes(job, pitch * pitch);
	uint32_t *sums = output(job, uint32_t, blocks *blocks *shifts);

	launch(job, "compare", RANGE(blocks, blocks, shifts), ANY_SIZE, BUFFER(sums),
	       BUFFER(current), BUFFER(previous), INT(pitch));
	for (int shift = 0; shift < shifts; shift++)
		for (int y = 0; y < 16 * blocks; y++)
			for (int x = 0; x < 16 * blocks; x++)
				sums[(shift * blocks + y / 16) * blocks + x / 16] +=
					abs(current[y * pitch + x] -
					    previous[(y + shift / 4) * pitch + x + shift % 4]);
}
