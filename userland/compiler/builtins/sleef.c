// SPDX-License-Identifier: MIT
/*
 * The library calls SLEEF's function NAME, of accuracy "u35" for example, as __sleef_NAMEf_u35 or
 * __sleef_NAMEd_u35. These map to SLEEF's deterministic entry points, whose bits depend on neither
 * the vector width nor the neighbouring lanes: "finz" ones with fused multiply-add, "cinz" without.
 */
#include <stdio.h>
#include <string.h>

#include "compiler/builtins/body.h"
#include "compiler/builtins/builtins.h"

static const struct variant {
	const char *family;
	const char *scalar_suffix;
	const char *vector_suffix;
	unsigned int vector_bytes;
} variants[] = {
	[MICA_ISA_SSE2] = { "cinz", "purec", "sse2", 16 },
	[MICA_ISA_SSE4] = { "cinz", "purec", "sse4", 16 },
	[MICA_ISA_AVX2] = { "finz", "purecfma", "avx2", 32 },
	[MICA_ISA_AVX512] = { "finz", "purecfma", "avx512f", 64 },
};

/* With @lanes NULL, the scalar symbol. */
static const char *find_symbol(const char *name, const struct variant *variant, unsigned int *lanes)
{
	static char symbol[MAX_BUILTIN_SYMBOL];
	const char *accuracy;

	if (!skip_prefix(&name, "__sleef_") || !(accuracy = strchr(name, '_')))
		return NULL;
	if (lanes)
		*lanes = variant->vector_bytes /
			 (accuracy[-1] == 'f' ? sizeof(float) : sizeof(double));
	snprintf(symbol, sizeof(symbol), "Sleef_%s_%.*s%u%s%s", variant->family,
		 (int)(accuracy - name), name, lanes ? *lanes : 1, accuracy,
		 lanes ? variant->vector_suffix : variant->scalar_suffix);
	return symbol;
}

const char *builtins_vector_symbol(const char *scalar_name, enum mica_isa isa, unsigned int *lanes)
{
	return find_symbol(scalar_name, &variants[isa], lanes);
}

const char *builtins_scalar_symbol(const char *scalar_name, enum mica_isa isa)
{
	return find_symbol(scalar_name, &variants[isa], NULL);
}
