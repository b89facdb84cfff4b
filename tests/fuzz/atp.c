// SPDX-License-Identifier: MIT
/* An .atp file, or any other that `mica analyze` is given. */
#include "tests/fuzz/analysis.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	analyse_bytes(data, size);
	return 0;
}
