// SPDX-License-Identifier: MIT
#include "compiler/cost.h"

#include "compiler/shape.h"
#include "compiler/walks.h"

/* For one item, in simple scalar instructions. */
#define LIBRARY_CALL_COST 20
#define MISPREDICTION_COST 4
#define GATHER_COST 4
/* The share of lanes that divergent code keeps busy. */
#define BUSY_LANES 0.5
/* The most that a counter differs by between items that work side by side. */
#define NEIGHBOURLY_STRIDE 8
/* Vector instructions in a cycle. A slow one, on reals or a product, counts twice and takes longer. */
#define ISSUE_WIDTH 4
#define SLOW_LATENCY 4

struct estimator {
	const struct cfg *cfg;
	const struct shapes *shapes;
	unsigned int native;
	struct costs costs;
};

/* What @value takes up in each lane. Addresses are mostly folded into their accesses. */
static unsigned int words_of(const struct estimator *e, LLVMValueRef value)
{
	if (!LLVMIsAInstruction(value) || shape_is_trusted(shape_of(e->shapes, value)) ||
	    LLVMIsAGetElementPtrInst(value))
		return 0;
	return words_in(ir_layout(e->cfg->function), LLVMTypeOf(value));
}

/* Private arrays will be laid out by lane, so indices that all items share give one row. */
static bool is_private_row(const struct estimator *e, LLVMValueRef address)
{
	for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0))
		for (int i = 1; i < LLVMGetNumOperands(address); i++)
			if (!shape_is_uniform(shape_of(e->shapes, LLVMGetOperand(address, i))))
				return false;
	return LLVMIsAAllocaInst(address) != NULL;
}

static bool is_gather(const struct estimator *e, LLVMValueRef access)
{
	struct shape shape = shape_of(e->shapes, ir_address(access));
	int64_t bytes;

	if (is_private_row(e, ir_address(access)))
		return false;
	if (shape.irregular || (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)))
		return shape.irregular;
	bytes = ir_access_bytes(access);
	return shape.stride > SHAPE_SHORT_STRIDE * bytes || shape.stride < -bytes;
}

static bool counts_beside_neighbours(const struct estimator *e, LLVMValueRef phi)
{
	struct shape shape = shape_of(e->shapes, phi);

	return !shape.irregular && shape.stride > 0 && shape.stride <= NEIGHBOURLY_STRIDE;
}

static void add_costs(struct estimator *e, const struct node *node)
{
	double trips = 1, busy = node->conditional ? BUSY_LANES : 1;
	struct costs *costs = &e->costs;

	for (const struct loop *loop = node->loop; loop->parent; loop = loop->parent) {
		trips *= ASSUMED_TRIPS;
		busy *= loop->diverges ? BUSY_LANES : 1;
		busy *= loop->node->conditional ? BUSY_LANES : 1;
		costs->has_divergent_loops |= loop->diverges;
	}
	costs->depth = MAX(costs->depth, node->loop->depth);
	costs->scalar += node->diverges ? trips * MISPREDICTION_COST : 0;
	for_each_instruction(instruction, node->block) {
		LLVMValueRef address = ir_address(instruction);
		double scalar = 1, vector;

		if (LLVMIsACallInst(instruction) && !LLVMIsAIntrinsicInst(instruction))
			scalar = LIBRARY_CALL_COST;
		vector = scalar * MAX(words_of(e, instruction), 1) / e->native;
		if (address && is_gather(e, instruction))
			vector = GATHER_COST;
		if (LLVMIsAPHINode(instruction) && node->loop->depth &&
		    node->block == node->loop->header)
			costs->interleaves |= counts_beside_neighbours(e, instruction);
		costs->reads_in_loops |= node->loop->depth && address && words_of(e, instruction);
		costs->size += words_of(e, instruction) > 0;
		costs->scalar += trips * scalar;
		costs->vector += trips * vector / busy;
	}
}

/*
 * Sweep backwards as if the blocks of @loop ran in a row. A value that comes from outside can be an
 * operand in memory, so it does not count.
 */
static void measure_pressure(struct estimator *e, const struct loop *loop)
{
	g_autoptr(GHashTable) alive = g_hash_table_new(NULL, NULL);
	unsigned int words = 0;

	for_each_phi(phi, loop->header)
		if (g_hash_table_add(alive, ir_incoming(phi, loop->latch)))
			words += words_of(e, ir_incoming(phi, loop->latch));
	e->costs.carried = MAX(e->costs.carried, words);
	for (unsigned int i = loop->blocks->len; i--;) {
		LLVMValueRef user = LLVMGetLastInstruction(loop->blocks->pdata[i]);

		for (; user; user = LLVMGetPreviousInstruction(user)) {
			if (g_hash_table_remove(alive, user))
				words -= words_of(e, user);
			if (LLVMIsAPHINode(user) && loop->blocks->pdata[i] == loop->header)
				continue;
			for (int op = 0; op < LLVMGetNumOperands(user); op++) {
				LLVMValueRef value = LLVMGetOperand(user, op);

				if (cfg_loop_defines(e->cfg, loop, value) &&
				    g_hash_table_add(alive, value))
					words += words_of(e, value);
			}
			e->costs.pressure = MAX(e->costs.pressure, words);
		}
	}
}

static unsigned int latency_of(LLVMValueRef instruction)
{
	LLVMOpcode opcode = ir_opcode(instruction);

	return opcode == LLVMMul || opcode == LLVMLoad ||
			       (LLVMCanValueUseFastMathFlags(instruction) && opcode != LLVMPHI &&
				opcode != LLVMSelect) ?
		       SLOW_LATENCY :
		       1;
}

/* Compare the longest chain from one trip into the next with the work of a trip. */
static void measure_overlap(struct estimator *e, const struct loop *loop)
{
	g_autoptr(GHashTable) ready = g_hash_table_new(NULL, NULL);
	unsigned int work = 0, longest = 0;

	for (unsigned int i = 0; i < loop->blocks->len; i++) {
		for_each_instruction(user, loop->blocks->pdata[i]) {
			bool starts =
				LLVMIsAPHINode(user) && loop->blocks->pdata[i] == loop->header;
			/* From 1 at the start of the trip; 0 for what does not wait for the last. */
			unsigned int cycle = 0;

			if (!words_of(e, user))
				continue;
			for (int op = 0; !starts && op < LLVMGetNumOperands(user); op++)
				cycle = MAX(cycle, GPOINTER_TO_UINT(g_hash_table_lookup(
							   ready, LLVMGetOperand(user, op))));
			cycle = starts ? 1 : cycle ? cycle + latency_of(user) : 0;
			g_hash_table_insert(ready, user, GUINT_TO_POINTER(cycle));
			if (!starts && !LLVMIsALoadInst(user))
				work += words_of(e, user) * (latency_of(user) > 1 ? 2 : 1);
		}
	}
	for_each_phi(phi, loop->header)
		longest = MAX(longest, GPOINTER_TO_UINT(g_hash_table_lookup(
					       ready, ir_incoming(phi, loop->latch))));
	if (longest && work)
		e->costs.overlap = MAX(e->costs.overlap, (longest - 1.0) * ISSUE_WIDTH / work);
}

static bool has_walks(const struct estimator *e, const struct loop *loop)
{
	for (unsigned int i = 0; i < loop->blocks->len; i++)
		for_each_instruction(instruction, loop->blocks->pdata[i])
			if (is_walk(e->cfg, e->shapes, loop, instruction) &&
			    is_gather(e, instruction))
				return true;
	return false;
}

struct costs costs_estimate(LLVMValueRef item, unsigned int native)
{
	struct cfg *cfg = cfg_create(item);
	struct shapes *shapes = shapes_analyse(cfg, ACROSS_LANES);
	struct estimator e = { .cfg = cfg, .shapes = shapes, .native = native };

	for (unsigned int i = 0; i < cfg->root->blocks->len; i++)
		add_costs(&e, cfg_node(cfg, cfg->root->blocks->pdata[i]));
	for (unsigned int i = 0; i < cfg->loops->len; i++) {
		const struct loop *loop = cfg->loops->pdata[i];

		if (loop->depth != e.costs.depth)
			continue;
		measure_pressure(&e, loop);
		measure_overlap(&e, loop);
		e.costs.walks |= has_walks(&e, loop);
	}
	shapes_free(shapes);
	cfg_free(cfg);
	return e.costs;
}
