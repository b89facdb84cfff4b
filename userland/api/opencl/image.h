/* SPDX-License-Identifier: MIT */
/* Images. */
#ifndef MICA_API_OPENCL_IMAGE_H
#define MICA_API_OPENCL_IMAGE_H

#include "api/opencl/memory.h"

/* Whether @image suits an argument of type @name. True if that is not the name of an image type. */
bool cl_image_has_type_name(cl_mem image, const char *name);
/* Whether it has layers or depth, and so a slice pitch. */
bool cl_image_has_slices(cl_mem image);
/* Turn OpenCL's coordinates into the descriptor's, and check that they are within @image. */
cl_int cl_image_region(cl_mem image, const size_t *origin, const size_t *size,
		       struct mica_image_region *region);

#endif
