/* SPDX-License-Identifier: MIT */
/*
 * What a kernel can do besides using the memory that its arguments point into. `mica-cc --reach`
 * writes a line for each kernel:
 *
 *	FLAGS ARGUMENT.WORD ARGUMENT.WORD ... =NAME
 *
 * Each pair names eight bytes of an argument that the kernel uses as an address or an image. Traces
 * store the flags, so each keeps its meaning.
 */
#ifndef MICA_ABI_REACH_H
#define MICA_ABI_REACH_H

enum mica_reach {
	/* It can print, or fail an assertion or trap. */
	MICA_REACH_PRINTS = 1 << 0,
	/* It uses a program-scope variable that is not constant. */
	MICA_REACH_VARIABLES = 1 << 1,
	/* It uses an address that it loads or computes, which may be any. */
	MICA_REACH_ANYWHERE = 1 << 2,
};

#endif
