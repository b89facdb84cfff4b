/* SPDX-License-Identifier: MIT */
/* Mapping, migrating and acquiring memory. Without a card, each is only a marker. */
#ifndef MICA_OPENCL_MAP_H
#define MICA_OPENCL_MAP_H

#include "opencl/current_abi.h"

cl_int cl_check_map_flags(cl_context context, cl_map_flags flags);
cl_int cl_check_migration_flags(cl_context context, cl_mem_migration_flags flags);

#endif
