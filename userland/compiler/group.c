// SPDX-License-Identifier: MIT
/*
 * Continuation-based synchronisation, after Meyer, Alpay, Hack, Fröning and Heuveline (IWOCL 2023).
 * A *stage* is the code that can be reached from the entry or from one barrier without passing
 * another. Each stage is copied, and reports where it stopped.
 *
 * If the chunks are in step, each stage gets its own loop over them. Otherwise each chunk has a
 * state, and one loop resumes them in turn: first those that yielded, and once there are none, those
 * at a barrier. That also runs kernels in which some items return before a barrier.
 */
#include "compiler/group.h"

#include <string.h>

#include "abi/dispatch.h"
#include "compiler/item.h"
#include "compiler/suspend.h"

/* Stage 0 starts the kernel. Stage n resumes at point n - 1; as a state, negated for a yield. */
#define FINISHED INT32_MAX

struct group {
	const struct kernel *kernel;
	struct variant *variant;
	struct suspension suspension;
	LLVMBuilderRef b;
	/* Items in a row, rows in a layer, rows in all, and items in a chunk. */
	LLVMValueRef width;
	LLVMValueRef height;
	LLVMValueRef rows;
	LLVMValueRef step;
	/* Where this variant starts in each row. */
	LLVMValueRef start;
	/* A variable: where the stage that ran last stopped. */
	LLVMValueRef stop;
};

/* A loop over the chunks. Its counters are variables. */
struct sweep {
	LLVMBasicBlockRef row;
	LLVMBasicBlockRef chunk;
	LLVMBasicBlockRef next;
	LLVMValueRef x;
	LLVMValueRef y;
	LLVMValueRef z;
	LLVMValueRef rows_done;
	LLVMValueRef frame;
	LLVMValueRef parameters[ITEM_PARAMETERS];
};

static LLVMValueRef variable_with(LLVMBuilderRef b, LLVMValueRef value)
{
	LLVMValueRef variable = ir_variable(b, LLVMTypeOf(value));

	LLVMBuildStore(b, value, variable);
	return variable;
}

static LLVMValueRef advance(LLVMBuilderRef b, LLVMValueRef variable, LLVMValueRef step)
{
	LLVMValueRef value = LLVMBuildNSWAdd(b, ir_read(b, variable), step, "");

	LLVMSetNUW(value, true);
	LLVMBuildStore(b, value, variable);
	return value;
}

static LLVMBasicBlockRef enter_new_block(LLVMBuilderRef b, const char *name)
{
	LLVMBasicBlockRef block = ir_new_block(b, name);

	LLVMBuildBr(b, block);
	LLVMPositionBuilderAtEnd(b, block);
	return block;
}

/* Go to @again if @condition holds, and otherwise go on in a new block. */
static void repeat_if(LLVMBuilderRef b, LLVMValueRef condition, LLVMBasicBlockRef again)
{
	LLVMBasicBlockRef after = ir_new_block(b, "");

	LLVMBuildCondBr(b, condition, again, after);
	LLVMPositionBuilderAtEnd(b, after);
}

static void begin_sweep(const struct group *group, struct sweep *sweep)
{
	LLVMBuilderRef b = group->b;
	LLVMValueRef *parameters = sweep->parameters, active[2];

	for (unsigned int i = 0; i <= ITEM_SCRATCH; i++)
		parameters[i] = LLVMGetParam(ir_function(b), i);
	sweep->y = variable_with(b, ir_i32(0));
	sweep->z = variable_with(b, ir_i32(0));
	sweep->rows_done = variable_with(b, ir_i32(0));
	sweep->frame = variable_with(b, ir_i64(0));
	sweep->row = enter_new_block(b, "row");
	sweep->x = variable_with(b, group->start);
	sweep->chunk = enter_new_block(b, "chunk");
	sweep->next = ir_new_block(b, "chunk.next");

	parameters[ITEM_FRAME] = ir_offset(b, parameters[ITEM_SCRATCH], ir_read(b, sweep->frame));
	parameters[ITEM_X] = ir_read(b, sweep->x);
	parameters[ITEM_Y] = ir_read(b, sweep->y);
	parameters[ITEM_Z] = ir_read(b, sweep->z);
	parameters[ITEM_LANE] = ir_i32(0);
	active[0] = LLVMBuildSub(b, group->width, parameters[ITEM_X], "");
	active[1] = group->step;
	parameters[ITEM_ACTIVE] = ir_call_intrinsic(b, "llvm.umin", active, 2);
}

/*
 * The builder is in sweep->next, or after it. Short rows get no loop of their own: what LLVM hoisted
 * out of it would be spilled, and then used once.
 */
static void end_sweep(const struct group *group, const struct sweep *sweep)
{
	bool one_loop = group->kernel->short_rows && group->variant->lanes > 1;
	LLVMValueRef x, y, goes_on, wraps, rows = ir_i32(1);
	LLVMBuilderRef b = group->b;

	if (group->variant->suspends)
		advance(b, sweep->frame, ir_i64((int64_t)group->variant->frame_bytes));
	x = advance(b, sweep->x, group->step);
	goes_on = LLVMBuildICmp(b, LLVMIntULT, x, group->width, "");
	if (one_loop) {
		LLVMBuildStore(b, LLVMBuildSelect(b, goes_on, x, group->start, ""), sweep->x);
		rows = LLVMBuildZExt(b, LLVMBuildNot(b, goes_on, ""), ir_int(32), "");
	} else {
		repeat_if(b, goes_on, sweep->chunk);
	}

	y = advance(b, sweep->y, rows);
	wraps = LLVMBuildICmp(b, LLVMIntEQ, y, group->height, "");
	LLVMBuildStore(b, LLVMBuildSelect(b, wraps, ir_i32(0), y, ""), sweep->y);
	advance(b, sweep->z, LLVMBuildZExt(b, wraps, ir_int(32), ""));
	repeat_if(b,
		  LLVMBuildICmp(b, LLVMIntULT, advance(b, sweep->rows_done, rows), group->rows, ""),
		  one_loop ? sweep->chunk : sweep->row);
}

static const struct resume_point *point_at(const struct group *group, unsigned int index)
{
	return &g_array_index(group->suspension.points, struct resume_point, index);
}

static int state_of(const struct group *group, unsigned int stage)
{
	return stage && point_at(group, stage - 1)->yields ? -(int)stage : (int)stage;
}

/* The stage that follows @block, FINISHED, or 0 if the stage goes on. */
static unsigned int stage_after(const struct group *group, LLVMBasicBlockRef block)
{
	if (!LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(block)))
		return FINISHED;
	for (unsigned int i = 0; i < group->suspension.points->len; i++)
		if (point_at(group, i)->before == block)
			return i + 1;
	return 0;
}

static GPtrArray *stage_blocks(const struct group *group, unsigned int stage)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *blocks = g_ptr_array_new();

	g_ptr_array_add(blocks, stage ? point_at(group, stage - 1)->block :
					LLVMGetEntryBasicBlock(group->variant->function));
	for (unsigned int i = 0; i < blocks->len; i++) {
		LLVMValueRef branch = LLVMGetBasicBlockTerminator(blocks->pdata[i]);

		if (stage_after(group, blocks->pdata[i]))
			continue;
		for (unsigned int s = 0; s < LLVMGetNumSuccessors(branch); s++)
			if (g_hash_table_add(seen, LLVMGetSuccessor(branch, s)))
				g_ptr_array_add(blocks, LLVMGetSuccessor(branch, s));
	}
	return blocks;
}

/* Copy @stage into @sweep and return its first block. Add the stages that can follow to @next. */
static LLVMBasicBlockRef copy_stage(const struct group *group, const struct sweep *sweep,
				    unsigned int stage, bool *next)
{
	g_autoptr(GHashTable) map = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) blocks = stage_blocks(group, stage);
	SCOPED_BUILDER(b);

	for (unsigned int i = 0; i < ITEM_PARAMETERS; i++)
		g_hash_table_insert(map, LLVMGetParam(group->variant->function, i),
				    sweep->parameters[i]);
	ir_clone_blocks(ir_function(group->b), blocks, map);
	for (unsigned int i = 0; i < blocks->len; i++) {
		unsigned int following = stage_after(group, blocks->pdata[i]);
		LLVMBasicBlockRef copy = g_hash_table_lookup(map, blocks->pdata[i]);

		if (!following)
			continue;
		if (next && following != FINISHED)
			next[following] = true;
		LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(copy));
		LLVMPositionBuilderAtEnd(b, copy);
		LLVMBuildStore(
			b, ir_i32(following == FINISHED ? FINISHED : state_of(group, following)),
			group->stop);
		LLVMBuildBr(b, sweep->next);
	}
	return g_hash_table_lookup(map, blocks->pdata[0]);
}

static void build_in_step(const struct group *group, LLVMBasicBlockRef done)
{
	const GPtrArray *shared = group->suspension.shared;
	unsigned int stages = group->suspension.points->len + 1;
	g_autofree LLVMBasicBlockRef *starts = g_new(LLVMBasicBlockRef, stages);
	g_autofree LLVMValueRef *values = g_new(LLVMValueRef, shared->len + 1);
	LLVMBuilderRef b = group->b;

	for (unsigned int stage = 0; stage < stages; stage++)
		starts[stage] = stage ? ir_new_block(b, "stage") : LLVMGetInsertBlock(b);
	for (unsigned int stage = 0; stage < stages; stage++) {
		g_autofree bool *next = g_new0(bool, stages);
		struct sweep sweep;
		LLVMValueRef choice;

		/* Every chunk starts from the shared values as they were before the first one ran. */
		LLVMPositionBuilderAtEnd(b, starts[stage]);
		for (unsigned int i = 0; i < shared->len; i++)
			values[i] = ir_read(b, shared->pdata[i]);
		begin_sweep(group, &sweep);
		for (unsigned int i = 0; i < shared->len; i++)
			LLVMBuildStore(b, values[i], shared->pdata[i]);
		LLVMBuildBr(b, copy_stage(group, &sweep, stage, next));
		LLVMPositionBuilderAtEnd(b, sweep.next);
		end_sweep(group, &sweep);

		choice = LLVMBuildSwitch(b, ir_read(b, group->stop), done, 2);
		for (unsigned int following = 1; following < stages; following++)
			if (next[following])
				LLVMAddCase(choice, ir_i32(following), starts[following]);
	}
}

static void note(LLVMBuilderRef b, LLVMValueRef flag, LLVMValueRef condition)
{
	LLVMBuildStore(b, LLVMBuildOr(b, ir_read(b, flag), condition, ""), flag);
}

static void build_by_state(const struct group *group, uint64_t state_offset, LLVMBasicBlockRef done)
{
	LLVMBuilderRef b = group->b;
	LLVMValueRef no = ir_constant(ir_int(1), false), yes = ir_constant(ir_int(1), true);
	LLVMValueRef started = variable_with(b, no), yielded = variable_with(b, no);
	LLVMBasicBlockRef round = enter_new_block(b, "round");
	LLVMValueRef hold = ir_read(b, yielded), unfinished = variable_with(b, no);
	LLVMValueRef place, state, waits, choice;
	struct sweep sweep;

	LLVMBuildStore(b, no, yielded);
	begin_sweep(group, &sweep);
	place = ir_offset(b, sweep.parameters[ITEM_FRAME], ir_i64((int64_t)state_offset));
	state = LLVMBuildSelect(b, ir_read(b, started), ir_load(b, ir_int(32), place, 4), ir_i32(0),
				"");
	LLVMBuildStore(b, state, group->stop);
	waits = LLVMBuildAnd(b, hold, LLVMBuildICmp(b, LLVMIntSGT, state, ir_i32(0), ""), "");
	choice = LLVMBuildSwitch(b, LLVMBuildSelect(b, waits, ir_i32(FINISHED), state, ""),
				 sweep.next, group->suspension.points->len + 1);
	for (unsigned int stage = 0; stage <= group->suspension.points->len; stage++)
		LLVMAddCase(choice, ir_i32(state_of(group, stage)),
			    copy_stage(group, &sweep, stage, NULL));

	LLVMPositionBuilderAtEnd(b, sweep.next);
	state = ir_read(b, group->stop);
	ir_store(b, state, place, 4);
	note(b, yielded, LLVMBuildICmp(b, LLVMIntSLT, state, ir_i32(0), ""));
	note(b, unfinished, LLVMBuildICmp(b, LLVMIntNE, state, ir_i32(FINISHED), ""));
	end_sweep(group, &sweep);
	LLVMBuildStore(b, yes, started);
	LLVMBuildCondBr(b, ir_read(b, unfinished), round, done);
}

bool group_shares_rows(const struct kernel *kernel)
{
	return kernel->variant_count > 1 && !kernel->has_barriers && !kernel->polls &&
	       !kernel->uses_sub_groups;
}

LLVMValueRef group_extent(LLVMBuilderRef b, const struct kernel *kernel, unsigned int place)
{
	return item_group_size(b, kernel, place == kernel->axis ? 0 : place ? place : kernel->axis);
}

LLVMValueRef group_whole_chunks(LLVMBuilderRef b, const struct kernel *kernel,
				const struct variant *variant)
{
	return LLVMBuildAnd(b, group_extent(b, kernel, 0), ir_i32(-(int)variant->lanes), "");
}

static void measure_group(struct group *group)
{
	LLVMBuilderRef b = group->b;

	group->width = group_extent(b, group->kernel, 0);
	group->height = group_extent(b, group->kernel, 1);
	group->rows = LLVMBuildMul(b, group->height, group_extent(b, group->kernel, 2), "");
	if (group->variant->flat) {
		group->width = LLVMBuildMul(b, group->width, group->rows, "");
		group->rows = ir_i32(1);
	}
	group->start = ir_i32(0);
	if (group_shares_rows(group->kernel) && group->variant != group->kernel->variants)
		group->start = LLVMGetParam(ir_function(b), ITEM_X);
	if (group_shares_rows(group->kernel) && !group->variant->partial)
		group->width = group_whole_chunks(b, group->kernel, group->variant);
	group->step = group->variant->partial ? LLVMGetParam(ir_function(b), ITEM_ACTIVE) :
						ir_i32(group->variant->lanes);
}

void group_build(const struct kernel *kernel, struct variant *variant)
{
	g_autofree char *name = g_strdup_printf(MICA_KERNEL_SYMBOL_PREFIX "%s.%s%u", kernel->name,
						variant->partial ? "upto" : "x", variant->lanes);
	LLVMValueRef chunk = variant->function, function = ir_declare_like(chunk);
	SCOPED_BUILDER(b);
	struct group group = { .kernel = kernel, .variant = variant, .b = b };
	LLVMBasicBlockRef done;
	uint64_t state_offset;

	LLVMSetValueName2(function, name, strlen(name));
	/* Only now that the barriers are gone does nothing else change these two. */
	for (unsigned int i = ITEM_LOCAL; i <= ITEM_SCRATCH; i++) {
		ir_add_attribute(function, i + 1, "noalias", 0);
		ir_add_attribute(function, i + 1, "align", MICA_KERNEL_ALIGNMENT);
	}
	LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(ir_context, function, "entry"));
	measure_group(&group);
	group.stop = ir_variable(b, ir_int(32));
	suspension_prepare(&group.suspension, variant, b);
	state_offset = ROUND_UP(variant->frame_bytes, sizeof(int32_t));
	variant->frame_bytes = ROUND_UP(state_offset + sizeof(int32_t), MICA_KERNEL_ALIGNMENT);

	done = ir_new_block(b, "done");
	if (group.suspension.in_step)
		build_in_step(&group, done);
	else
		build_by_state(&group, state_offset, done);
	LLVMPositionBuilderAtEnd(b, done);
	LLVMBuildRetVoid(b);

	suspension_free(&group.suspension);
	LLVMDeleteFunction(chunk);
	variant->function = function;
}
