// SPDX-License-Identifier: MIT
#include "instrument/mapping.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/macros.h"

bool mapping_find(uint64_t address, struct mapping *mapping)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	size_t capacity = 0;
	char *line = NULL;

	/* Without /proc, nothing is known to be wrong but the lowest pages. */
	*mapping =
		(struct mapping){ .start = 16 * PAGE_BYTES, .end = 1ULL << 47, .writable = true };
	if (maps)
		mapping->start = mapping->end = 0;
	while (maps && getline(&line, &capacity, maps) > 0) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
		bool readable = rest[1] == 'r', writable = rest[2] == 'w';

		if (readable && start == mapping->end && writable == mapping->writable)
			mapping->end = end;
		else if (mapping->end > address)
			break;
		else if (readable)
			*mapping = (struct mapping){ start, end, writable };
	}
	free(line);
	if (maps)
		fclose(maps);
	return mapping->start <= address && address < mapping->end;
}
