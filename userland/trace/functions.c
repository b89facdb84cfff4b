// SPDX-License-Identifier: MIT
#include "trace/functions.h"

#include <string.h>

#include "trace/format.h"

_Static_assert(TRACE_FUNCTION_COUNT <= TRACE_MOST_FUNCTIONS, "readers refuse higher numbers");

#define AS_FUNCTION(name, role, kind, signature) { #name, ROLE_##role, KIND_##kind, signature },
const struct trace_function trace_functions[] = { TRACE_FUNCTIONS(AS_FUNCTION) };

/* clang-format off */
const uint8_t trace_shapes[256] = {
	['e'] = SHAPE_NOTHING, ['T'] = SHAPE_NOTHING, ['_'] = SHAPE_NOTHING,

	['u'] = SHAPE_NUMBER_32, ['i'] = SHAPE_NUMBER_32, ['n'] = SHAPE_NUMBER_32,
	['a'] = SHAPE_NUMBER_32, ['b'] = SHAPE_NUMBER_32, ['I'] = SHAPE_NUMBER_32,

	['z'] = SHAPE_NUMBER, ['x'] = SHAPE_NUMBER, ['Z'] = SHAPE_NUMBER, ['f'] = SHAPE_NUMBER,
	['o'] = SHAPE_NUMBER, ['p'] = SHAPE_NUMBER, ['q'] = SHAPE_NUMBER, ['k'] = SHAPE_NUMBER,
	['g'] = SHAPE_NUMBER, ['r'] = SHAPE_NUMBER, ['w'] = SHAPE_NUMBER, ['R'] = SHAPE_NUMBER,
	['W'] = SHAPE_NUMBER, ['O'] = SHAPE_NUMBER, ['v'] = SHAPE_NUMBER, ['A'] = SHAPE_NUMBER,
	['m'] = SHAPE_NUMBER, ['X'] = SHAPE_NUMBER,
	['S'] = SHAPE_NUMBER, ['j'] = SHAPE_NUMBER, ['J'] = SHAPE_NUMBER,

	['l'] = SHAPE_LIST, ['E'] = SHAPE_LIST, ['L'] = SHAPE_LIST, ['M'] = SHAPE_LIST,
	['C'] = SHAPE_LIST, ['d'] = SHAPE_LIST, ['P'] = SHAPE_LIST, ['V'] = SHAPE_LIST,
	['G'] = SHAPE_LIST, ['H'] = SHAPE_LIST, ['1' ... '9'] = SHAPE_LIST,

	['s'] = SHAPE_TEXT, ['K'] = SHAPE_TEXT,
};
/* clang-format on */

const struct trace_function *trace_function_named(const char *name)
{
	for (unsigned int i = 0; i < TRACE_FUNCTION_COUNT; i++)
		if (!strcmp(name, trace_functions[i].name))
			return &trace_functions[i];
	return NULL;
}
