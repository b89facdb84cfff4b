/* SPDX-License-Identifier: MIT */
/* Which bytes of an allocation have been given a value. Offsets count from the region's start. */
#ifndef MICA_INSTRUMENT_DEFINEDNESS_H
#define MICA_INSTRUMENT_DEFINEDNESS_H

#include "instrument/region.h"

void definedness_start(struct region *region);
/* Before a launch: raise region->defined_below as far as it goes. */
void definedness_survey(struct region *region);
/* How many of these bytes are undefined. */
uint64_t definedness_missing(const struct region *region, uint64_t offset, uint64_t size);
/* A kernel is about to write these. */
void definedness_write(struct region *region, uint64_t offset, uint64_t size);
/* The memory_written callback of struct mica_tool. */
void definedness_copy(void *to, const void *from, uint64_t size);

#endif
