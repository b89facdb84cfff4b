/* SPDX-License-Identifier: MIT */
/* The three kinds of line that an .atp file has for one call. Each function may change its line. */
#ifndef MICA_TRACE_ANALYSIS_ATP_LINE_H
#define MICA_TRACE_ANALYSIS_ATP_LINE_H

#include "trace/analysis/report.h"

struct atp_call {
	struct call call;
	struct device_times times; /* on the file's clock; @end is 0 if there are none */
	GArray *items;
	GString *written;
};

/* These return the cause of a failure, or NULL. */

/* "RESULT = NAME ( ARGUMENT;ARGUMENT... )" */
const char *atp_parse_call(struct report *report, char *line, struct atp_call *parsed);
/* "TYPE NAME START END", and for a command its times, queue and kernel. */
const char *atp_parse_times(char *line, struct atp_call *parsed);
/* "NAME FUNCTION LINE FILE", "NAME ADDRESS" or "NAME". NULL if it tells nothing. */
const struct site *atp_parse_site(struct report *report, char *line, const char *name);

#endif
