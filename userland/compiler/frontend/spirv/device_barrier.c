// SPDX-License-Identifier: MIT
/*
 * OpControlBarrier across the device, as for SYCL's root group. It needs a cooperative launch. The
 * first item of each group counts itself in, and the last to arrive starts the next generation.
 */
#include "compiler/frontend/spirv/reader.h"

#define ORDER LLVMAtomicOrderingSequentiallyConsistent
#define WORD_BYTES 4

static LLVMValueRef program_word(LLVMModuleRef module, const char *name)
{
	LLVMValueRef word = LLVMAddGlobalInAddressSpace(module, ir_int(32), name, SPACE_GLOBAL);

	LLVMSetInitializer(word, ir_i32(0));
	LLVMSetLinkage(word, LLVMInternalLinkage);
	LLVMSetAlignment(word, WORD_BYTES);
	return word;
}

static LLVMValueRef load_word(LLVMBuilderRef b, LLVMValueRef word)
{
	LLVMValueRef value = ir_load(b, ir_int(32), word, WORD_BYTES);

	LLVMSetOrdering(value, ORDER);
	return value;
}

static LLVMValueRef increment(LLVMBuilderRef b, LLVMValueRef word)
{
	return LLVMBuildAtomicRMW(b, LLVMAtomicRMWBinOpAdd, word, ir_i32(1), ORDER, false);
}

static void group_barrier(struct reader *r)
{
	BUILTIN(r, "barrier", ir_void(), UNSIGNED(ir_i32(0)));
}

static LLVMValueRef group_count(struct reader *r)
{
	LLVMValueRef count = ir_i64(1);

	for (int i = 0; i < 3; i++)
		count = IR(r->b, Mul, count,
			   BUILTIN(r, "get_num_groups", ir_int(64), UNSIGNED(ir_i32(i))));
	return IR(r->b, Trunc, count, ir_int(32));
}

static void build_body(struct reader *r)
{
	LLVMModuleRef module = r->module;
	LLVMBuilderRef b = r->b;
	LLVMValueRef arrivals = program_word(module, "barrier.arrivals");
	LLVMValueRef generation = program_word(module, "barrier.generation");
	LLVMBasicBlockRef arrive = ir_new_block(b, "arrive"), release = ir_new_block(b, "release");
	LLVMBasicBlockRef wait = ir_new_block(b, "wait"), leave = ir_new_block(b, "leave");
	LLVMValueRef item, own, arrived;

	group_barrier(r);
	item = spirv_call_builtin(r, "get_local_linear_id", ir_int(64), NULL, 0);
	LLVMBuildCondBr(b, IR(b, IsNull, item), arrive, leave);

	LLVMPositionBuilderAtEnd(b, arrive);
	own = load_word(b, generation);
	arrived = IR(b, Add, increment(b, arrivals), ir_i32(1));
	LLVMBuildCondBr(b, IR(b, ICmp, LLVMIntEQ, arrived, group_count(r)), release, wait);

	LLVMPositionBuilderAtEnd(b, release);
	LLVMSetOrdering(ir_store(b, ir_i32(0), arrivals, WORD_BYTES), ORDER);
	increment(b, generation);
	LLVMBuildBr(b, leave);

	LLVMPositionBuilderAtEnd(b, wait);
	LLVMBuildCondBr(b, IR(b, ICmp, LLVMIntEQ, load_word(b, generation), own), wait, leave);

	LLVMPositionBuilderAtEnd(b, leave);
	group_barrier(r);
}

void spirv_build_device_barrier(struct reader *r)
{
	if (!r->device_barrier) {
		LLVMBasicBlockRef block = LLVMGetInsertBlock(r->b);
		LLVMMetadataRef location = LLVMGetCurrentDebugLocation2(r->b);

		r->device_barrier = LLVMAddFunction(r->module, "device_barrier",
						    LLVMFunctionType(ir_void(), NULL, 0, false));
		LLVMSetLinkage(r->device_barrier, LLVMInternalLinkage);
		LLVMSetCurrentDebugLocation2(r->b, NULL);
		ir_begin_body(r->b, r->device_barrier);
		build_body(r);
		LLVMBuildRetVoid(r->b);
		LLVMPositionBuilderAtEnd(r->b, block);
		LLVMSetCurrentDebugLocation2(r->b, location);
	}
	ir_call(r->b, r->device_barrier, NULL, 0);
}
