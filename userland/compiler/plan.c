// SPDX-License-Identifier: MIT
/*
 * More lanes than a register has give the CPU independent chains to overlap and spread the scalar
 * work over more items. They cost registers, code, and idle lanes where items diverge.
 */
#include "compiler/plan.h"

#include <stdlib.h>

#include "abi/dispatch.h"
#include "compiler/item.h"
#include "compiler/shape.h"

/* Past this many vector instructions, more lanes would only add build time. */
#define LARGE_KERNEL 600
#define LIBRARY_CALL_COST 20

struct profile {
	/* Instructions that differ between lanes. */
	unsigned int size;
	/* The most 32-bit words that an item carries round an innermost loop. */
	unsigned int carried;
	bool has_loops;
	bool has_divergent_loops;
	/* A loop has accesses that take an instruction for each lane. */
	bool scatters_in_loops;
};

static unsigned int native_lanes(enum mica_isa isa)
{
	return isa >= MICA_ISA_AVX512 ? 16 : isa == MICA_ISA_AVX2 ? 8 : 4;
}

static uint64_t bytes_of(LLVMValueRef function, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	return LLVMTypeIsSized(type) ? LLVMStoreSizeOfType(ir_layout(function), type) : 0;
}

static bool is_innermost(const struct loop *loop)
{
	for (unsigned int i = 0; i < loop->nodes->len; i++)
		if (((const struct node *)loop->nodes->pdata[i])->inner)
			return false;
	return true;
}

bool plan_prefers_own_vectors(const struct kernel *kernel, enum mica_isa isa)
{
	struct cfg *cfg = cfg_create(kernel->item);
	uint64_t carried = 0, wide = 0, narrow = 0;

	if (!cfg)
		return false;
	for (unsigned int i = 0; i + 1 < cfg->loops->len; i++) {
		const struct loop *loop = cfg->loops->pdata[i];

		for_each_phi(phi, loop->header)
			carried += bytes_of(kernel->item, phi);
	}
	(void)wide;
	(void)narrow;
	(void)isa;
	(void)carried;
	cfg_free(cfg);
	return false;
}

static void profile_loop(struct profile *profile, const struct kernel *kernel,
			 const struct shapes *shapes, const struct loop *loop)
{
	unsigned int carried = 0;

	profile->has_loops = true;
	profile->has_divergent_loops |= loop->diverges;
	if (!is_innermost(loop))
		return;
	for_each_phi(phi, loop->header)
		if (!shape_is_trusted(shape_of(shapes, phi)))
			carried += (bytes_of(kernel->item, phi) + 3) / 4;
	profile->carried = MAX(profile->carried, carried);
	for (unsigned int i = 0; i < loop->blocks->len; i++)
		for_each_instruction(instruction, loop->blocks->pdata[i])
			profile->scatters_in_loops |=
				ir_address(instruction) &&
				shape_of(shapes, ir_address(instruction)).irregular;
}

static struct profile take_profile(struct kernel *kernel)
{
	struct cfg *cfg = cfg_create(kernel->item);
	struct shapes *shapes = shapes_analyse(cfg, ACROSS_LANES);
	struct profile profile = { 0 };
	unsigned int cost = 0;

	for_each_block(block, kernel->item) {
		for_each_instruction(instruction, block) {
			profile.size += !shape_is_trusted(shape_of(shapes, instruction));
			cost += LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction) ?
					LIBRARY_CALL_COST :
					1;
		}
	}
	for (unsigned int i = 0; i + 1 < cfg->loops->len; i++)
		profile_loop(&profile, kernel, shapes, cfg->loops->pdata[i]);
	kernel->info.item_cost = profile.has_loops ? 0 : cost;
	shapes_free(shapes);
	cfg_free(cfg);
	return profile;
}

static bool has_rows(const struct kernel *kernel)
{
	return LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_Y)) ||
	       LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_Z));
}

static unsigned int best_lanes(const struct kernel *kernel, const struct profile *profile,
			       enum mica_isa isa)
{
	unsigned int native = native_lanes(isa), registers = isa >= MICA_ISA_AVX512 ? 32 : 16;
	unsigned int copies = profile->has_loops && !profile->has_divergent_loops ? 4 : 2;
	/* Rows of groups with more dimensions are commonly this short. */
	unsigned int limit =
		has_rows(kernel) && !(kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS) ? 16 : 32;

	if (getenv("LANES"))
		return atoi(getenv("LANES"));
	if (profile->scatters_in_loops)
		copies = 1;
	while (copies > 1 && (copies * profile->carried > registers * 3 / 4 ||
			      copies * profile->size > 2 * LARGE_KERNEL))
		copies /= 2;
	return MIN(copies * native, limit);
}

static void add_variant(struct kernel *kernel, unsigned int lanes, bool partial, bool flat)
{
	kernel->variants[kernel->variant_count++] = (struct variant){
		.lanes = lanes, .partial = partial, .flat = flat, .object_limit = 64
	};
}

static unsigned int largest_power_dividing(uint64_t number, unsigned int limit)
{
	return MIN(number & -number, limit);
}

/* With the size known, one variant serves, and a scalar one backs it for very large objects. */
static void plan_fixed(struct kernel *kernel, unsigned int lanes, unsigned int native)
{
	const uint32_t *size = kernel->info.required_size;
	uint64_t items = (uint64_t)size[0] * size[1] * size[2];
	unsigned int in_rows = largest_power_dividing(size[0], lanes);

	if (items == 1) {
		kernel->scalar_reason = "its groups have one item";
		add_variant(kernel, 1, false, false);
	} else if (in_rows >= MIN(native, 8) || (in_rows == items && in_rows >= 4)) {
		add_variant(kernel, in_rows, false, false);
		add_variant(kernel, 1, false, false);
	} else {
		bool flat = size[0] < native;

		add_variant(kernel, native, !flat || items % native, flat);
		if (!kernel->variants[0].partial)
			add_variant(kernel, 1, false, false);
	}
}

void plan_variants(struct kernel *kernel, enum mica_isa isa)
{
	struct profile profile = take_profile(kernel);
	unsigned int native = native_lanes(isa), lanes = best_lanes(kernel, &profile, isa);

	if (kernel->uses_sub_groups) {
		add_variant(kernel, kernel->info.sub_group_size, false, false);
		add_variant(kernel, kernel->info.sub_group_size, true, true);
	} else if (kernel->scalar_reason) {
		add_variant(kernel, 1, false, false);
	} else if (kernel_has_fixed_groups(kernel)) {
		plan_fixed(kernel, lanes, native);
	} else {
		/* An engine gives such a kernel one long row, whose end is not worth masked code. */
		bool one_row = (kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS) &&
			       !has_rows(kernel) && !profile.has_loops;

		add_variant(kernel, lanes, false, false);
		add_variant(kernel, one_row ? 1 : MIN(native, 8), !one_row, false);
	}
}
