/* SPDX-License-Identifier: MIT */
/* Where in the program a call came from. */
#ifndef MICA_TRACE_RECORD_SITE_H
#define MICA_TRACE_RECORD_SITE_H

#include "trace/record/ring.h"

/* The number of the current stack's site, which is recorded if it is new. 0 if sites are off. */
uint32_t record_site(struct recorder *recorder);
/* Whether @address is in an API's loader or in this library. */
bool is_in_loader(const void *address);

#endif
