/* SPDX-License-Identifier: MIT */
#ifndef MICA_OPENCL_RELEASED_ARGUMENTS_H
#define MICA_OPENCL_RELEASED_ARGUMENTS_H

#include "opencl/request.h"

/* cl_request_submit() for a launch. It is refused if one of its memory objects no longer exists. */
cl_int cl_submit_launch(const struct cl_request *request, const struct mica_command *command);

#endif
