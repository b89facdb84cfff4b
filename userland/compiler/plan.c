// SPDX-License-Identifier: MIT
/*
 * More lanes than a register has give the CPU independent chains to overlap and spread the scalar
 * work over more items. They cost registers, code, and idle lanes where items diverge.
 */
#include "compiler/plan.h"

#include "abi/dispatch.h"
#include "compiler/item.h"
#include "compiler/shape.h"

/* Past this many vector instructions, more lanes would only add build time. */
#define LARGE_KERNEL 1200
#define LARGE_KERNEL_WITH_LOOPS 4400

/* Rough costs for one item, in simple scalar instructions. */
#define LIBRARY_CALL_COST 20
#define MISPREDICTION_COST 4
#define GATHER_COST 4
#define PRIVATE_GATHER_COST 2
/* The trips that a loop is taken to make, and the share of lanes that divergent code keeps busy. */
#define TRIPS 8
#define BUSY_LANES 0.5

struct profile {
	const struct cfg *cfg;
	const struct shapes *shapes;
	unsigned int native;

	/* Instructions that differ between lanes. */
	unsigned int size;
	/* The most 32-bit words that an item has alive at once, in the most deeply nested code. */
	unsigned int pressure;
	/* Of those, the ones that go round a loop. */
	unsigned int carried;
	unsigned int depth;
	bool reads_in_loops;
	bool has_divergent_loops;
	/* In a loop, neighbouring items reach neighbouring memory: one item alone would stride. */
	bool interleaves;
	double scalar_cost;
	double vector_cost;
};

static unsigned int native_lanes(enum mica_isa isa)
{
	return isa >= MICA_ISA_AVX512 ? 16 : isa == MICA_ISA_AVX2 ? 8 : 4;
}

/* What @value takes up in each lane. Addresses are mostly folded into their accesses. */
static unsigned int words_of(const struct profile *profile, LLVMValueRef value)
{
	LLVMTypeRef type = LLVMTypeOf(value);

	if (!LLVMIsAInstruction(value) || !LLVMTypeIsSized(type) ||
	    shape_is_trusted(shape_of(profile->shapes, value)) || LLVMIsAGetElementPtrInst(value))
		return 0;
	return (LLVMStoreSizeOfType(ir_layout(profile->cfg->function), type) + 3) / 4;
}

static void add_costs(struct profile *profile, const struct node *node)
{
	double trips = 1, busy = node->conditional ? BUSY_LANES : 1;

	for (const struct loop *loop = node->loop; loop->parent; loop = loop->parent) {
		trips *= TRIPS;
		busy *= loop->diverges ? BUSY_LANES : 1;
		busy *= loop->node->conditional ? BUSY_LANES : 1;
		profile->has_divergent_loops |= loop->diverges;
	}
	profile->depth = MAX(profile->depth, node->loop->depth);
	profile->scalar_cost += node->diverges ? trips * MISPREDICTION_COST : 0;
	for_each_instruction(instruction, node->block) {
		LLVMValueRef address = ir_address(instruction);
		double scalar = 1, vector;

		if (LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction))
			scalar = LIBRARY_CALL_COST;
		vector = scalar * MAX(words_of(profile, instruction), 1) / profile->native;
		if (address && shape_of(profile->shapes, address).irregular)
			vector = ir_space(address) == SPACE_PRIVATE ? PRIVATE_GATHER_COST :
								      GATHER_COST;
		else if (address && node->loop->depth && ir_space(address) == SPACE_GLOBAL &&
			 cfg_loop_defines(profile->cfg, node->loop, address))
			profile->interleaves |= shape_of(profile->shapes, address).stride != 0;
		profile->reads_in_loops |=
			node->loop->depth && address && words_of(profile, instruction);
		profile->size += words_of(profile, instruction) > 0;
		profile->scalar_cost += trips * scalar;
		profile->vector_cost += trips * vector / busy;
	}
}

/*
 * Sweep backwards as if the blocks of @loop ran in a row. A value that comes from outside can be an
 * operand in memory, so it does not count.
 */
static void measure_pressure(struct profile *profile, const struct loop *loop)
{
	g_autoptr(GHashTable) alive = g_hash_table_new(NULL, NULL);
	unsigned int words = 0;

	for_each_phi(phi, loop->header)
		if (g_hash_table_add(alive, ir_incoming(phi, loop->latch)))
			words += words_of(profile, ir_incoming(phi, loop->latch));
	profile->carried = MAX(profile->carried, words);
	for (unsigned int i = loop->blocks->len; i--;) {
		LLVMValueRef user = LLVMGetLastInstruction(loop->blocks->pdata[i]);

		for (; user; user = LLVMGetPreviousInstruction(user)) {
			if (g_hash_table_remove(alive, user))
				words -= words_of(profile, user);
			if (LLVMIsAPHINode(user) && loop->blocks->pdata[i] == loop->header)
				continue;
			for (int op = 0; op < LLVMGetNumOperands(user); op++) {
				LLVMValueRef value = LLVMGetOperand(user, op);

				if (cfg_loop_defines(profile->cfg, loop, value) &&
				    g_hash_table_add(alive, value))
					words += words_of(profile, value);
			}
			profile->pressure = MAX(profile->pressure, words);
		}
	}
}

static struct profile take_profile(const struct kernel *kernel, enum mica_isa isa)
{
	struct cfg *cfg = cfg_create(kernel->item);
	struct shapes *shapes = shapes_analyse(cfg, ACROSS_LANES);
	struct profile profile = { .cfg = cfg, .shapes = shapes, .native = native_lanes(isa) };

	for (unsigned int i = 0; i < cfg->root->blocks->len; i++)
		add_costs(&profile, cfg_node(cfg, cfg->root->blocks->pdata[i]));
	for (unsigned int i = 0; i < cfg->loops->len; i++) {
		const struct loop *loop = cfg->loops->pdata[i];

		if (loop->depth == profile.depth)
			measure_pressure(&profile, loop);
	}
	shapes_free(shapes);
	cfg_free(cfg);
	return profile;
}

static bool has_rows(const struct kernel *kernel)
{
	return LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_Y)) ||
	       LLVMGetFirstUse(LLVMGetParam(kernel->item, ITEM_Z));
}

/* The length that a row can be expected to be a multiple of. */
static unsigned int usual_row(const struct kernel *kernel)
{
	unsigned int row = kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS ? MICA_MAX_LANES : 32;

	return has_rows(kernel) ? row / 2 : row;
}

static unsigned int best_lanes(const struct kernel *kernel, const struct profile *profile,
			       enum mica_isa isa)
{
	unsigned int registers = isa >= MICA_ISA_AVX512 ? 32 : 16;
	unsigned int largest = profile->depth ? LARGE_KERNEL_WITH_LOOPS : LARGE_KERNEL;
	/* Without loops, the CPU overlaps one chunk with the next by itself. */
	unsigned int copies = profile->depth ? 8 : 2;

	/* A chunk runs as long as its slowest item, unless all are waiting for memory anyway. */
	if (profile->has_divergent_loops)
		copies = profile->reads_in_loops ? 4 : 2;
	/* Some spills cost less than waiting on one chain of instructions. */
	while (copies > 1 &&
	       (copies * profile->carried > registers ||
		copies * profile->pressure > 2 * registers || copies * profile->size > largest))
		copies /= 2;
	return MIN(copies * profile->native, usual_row(kernel));
}

static void add_variant(struct kernel *kernel, unsigned int lanes, bool partial, bool flat)
{
	kernel->variants[kernel->variant_count++] =
		(struct variant){ .lanes = lanes,
				  .partial = partial,
				  .flat = flat,
				  .frame_bytes = MICA_KERNEL_ALIGNMENT,
				  .object_limit = SHAPE_EXACT };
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
	}
}

void plan_variants(struct kernel *kernel, enum mica_isa isa)
{
	struct profile profile = take_profile(kernel, isa);
	unsigned int native = native_lanes(isa), lanes = best_lanes(kernel, &profile, isa);

	kernel->info.item_cost = profile.depth ? 0 : (uint32_t)profile.scalar_cost;
	if (profile.has_divergent_loops && !profile.interleaves &&
	    profile.scalar_cost < profile.vector_cost && !kernel->uses_sub_groups &&
	    !kernel->has_barriers && !kernel->scalar_reason)
		kernel->scalar_reason = "its divergent loops do little but scattered accesses";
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
			       !has_rows(kernel) && !profile.depth;

		add_variant(kernel, lanes, false, false);
		add_variant(kernel, one_row ? 1 : MIN(native, 8), !one_row, false);
	}
}
