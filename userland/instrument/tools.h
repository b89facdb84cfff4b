/* SPDX-License-Identifier: MIT */
/* The tools of libgtpin.so, as the request in the journal sets them up. */
#ifndef MICA_INSTRUMENT_TOOLS_H
#define MICA_INSTRUMENT_TOOLS_H

#include "abi/tool.h"

const struct mica_tool *check_tool(void);
const struct mica_tool *profile_tool(void);

#endif
