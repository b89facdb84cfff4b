/* SPDX-License-Identifier: MIT */
#ifndef MICA_BUILTINS_IMAGE_H
#define MICA_BUILTINS_IMAGE_H

#include "compiler/builtins/body.h"

/*
 * Write @value, or for NULL read a @type, in column @lane and row @row of the block that the body's
 * first two arguments, an image and a position in bytes, name.
 */
LLVMValueRef access_image_block(struct body *body, LLVMTypeRef type, LLVMValueRef lane,
				unsigned int row, LLVMValueRef value);

#endif
