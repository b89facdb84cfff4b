// SPDX-License-Identifier: MIT
/* The ranges of a buffer that are current on each side, against a model with a state for each byte. */
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "engine/cuda/coherence.h"

#define BYTES 48

/* What each byte was last given, and what each side holds. */
static unsigned int truth[BYTES], copies[SIDE_DEVICE + 1][BYTES];
static unsigned int sides[BYTES];

static int move(void *data, size_t offset, size_t bytes, enum side side)
{
	for (size_t i = offset; i < offset + bytes; i++) {
		assert_false(sides[i] & side);
		copies[side][i] = copies[side == SIDE_HOST ? SIDE_DEVICE : SIDE_HOST][i];
	}
	return 0;
}

static int refuse(void *data, size_t offset, size_t bytes, enum side side)
{
	return -EIO;
}

static void claims_move_exactly_the_stale_bytes(void **state)
{
	struct coherence coherence;
	unsigned int seed = 1;

	assert_int_equal(coherence_init(&coherence, BYTES, SIDE_HOST | SIDE_DEVICE), 0);
	for (size_t i = 0; i < BYTES; i++)
		sides[i] = SIDE_HOST | SIDE_DEVICE;
	for (unsigned int step = 1; step < 20000; step++) {
		size_t start = rand_r(&seed) % BYTES,
		       end = start + rand_r(&seed) % (BYTES - start + 1);
		enum side side = rand_r(&seed) % 2 ? SIDE_HOST : SIDE_DEVICE;
		enum use use = rand_r(&seed) % (USE_OVERWRITE + 1);
		size_t extents = 1;

		assert_int_equal(coherence_claim(&coherence, start, end, side, use,
						 use == USE_OVERWRITE ? refuse : move, NULL),
				 0);
		for (size_t i = start; i < end; i++) {
			if (use != USE_OVERWRITE)
				assert_int_equal(copies[side][i], truth[i]);
			if (use != USE_READ)
				truth[i] = copies[side][i] = step;
			sides[i] = use == USE_READ ? sides[i] | side : side;
		}
		for (size_t i = 1; i < BYTES; i++)
			extents += sides[i] != sides[i - 1];
		assert_int_equal(coherence.count, extents);
	}
	coherence_finish(&coherence);
}

static void failed_move_leaves_the_bytes_where_they_were(void **state)
{
	struct coherence coherence;

	assert_int_equal(coherence_init(&coherence, BYTES, SIDE_HOST), 0);
	assert_int_equal(coherence_claim(&coherence, 8, 16, SIDE_DEVICE, USE_UPDATE, refuse, NULL),
			 -EIO);
	assert_int_equal(coherence_claim(&coherence, 0, BYTES, SIDE_HOST, USE_READ, refuse, NULL),
			 0);
	coherence_finish(&coherence);
}

int main(void)
{
	static const struct CMUnitTest tests[] = {
		cmocka_unit_test(claims_move_exactly_the_stale_bytes),
		cmocka_unit_test(failed_move_leaves_the_bytes_where_they_were),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
