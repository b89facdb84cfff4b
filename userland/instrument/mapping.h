/* SPDX-License-Identifier: MIT */
/* Memory of the application's own, which the driver did not allocate. */
#ifndef MICA_INSTRUMENT_MAPPING_H
#define MICA_INSTRUMENT_MAPPING_H

#include <stdbool.h>
#include <stdint.h>

struct mapping {
	uint64_t start, end;
	bool writable;
};

/* The mappings next to each other around @address. */
bool mapping_find(uint64_t address, struct mapping *mapping);

#endif
