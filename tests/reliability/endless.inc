/* SPDX-License-Identifier: MIT */
#include "endless.inc"
