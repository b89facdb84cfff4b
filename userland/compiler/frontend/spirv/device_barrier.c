// SPDX-License-Identifier: MIT
/*
 * OpControlBarrier across the device, as for SYCL's root group. It needs a cooperative launch. The
 * first item of each group counts itself in, and the last to arrive starts the next generation.
 */
#include "compiler/frontend/spirv/rewrite.h"
#include "compiler/ir/ir.h"

#define ORDER LLVMAtomicOrderingSequentiallyConsistent
#define WORD_BYTES 4

static LLVMValueRef program_word(LLVMModuleRef module, const char *name)
{
	LLVMValueRef word = LLVMGetNamedGlobal(module, name);

	if (word)
		return word;
	word = LLVMAddGlobalInAddressSpace(module, ir_int(32), name, SPACE_GLOBAL);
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

static LLVMValueRef group_barrier(LLVMBuilderRef b)
{
	return spirv_call_builtin(b, "barrier", ir_void(), ir_i32(0));
}

static LLVMValueRef group_count(LLVMBuilderRef b)
{
	LLVMValueRef count = ir_i64(1);

	for (int i = 0; i < 3; i++)
		count = IR(b, Mul, count,
			   spirv_call_builtin(b, "get_num_groups", ir_int(64), ir_i32(i)));
	return IR(b, Trunc, count, ir_int(32));
}

void spirv_build_device_barrier(LLVMBuilderRef b)
{
	LLVMModuleRef module = ir_module(b);
	LLVMValueRef arrivals = program_word(module, "barrier.arrivals");
	LLVMValueRef generation = program_word(module, "barrier.generation");
	LLVMBasicBlockRef arrive = ir_new_block(b, "arrive"), release = ir_new_block(b, "release");
	LLVMBasicBlockRef wait = ir_new_block(b, "wait"), leave = ir_new_block(b, "leave");
	LLVMValueRef item, own, arrived;

	group_barrier(b);
	item = spirv_call_builtin(b, "get_local_linear_id", ir_int(64), NULL);
	LLVMBuildCondBr(b, IR(b, IsNull, item), arrive, leave);

	LLVMPositionBuilderAtEnd(b, arrive);
	own = load_word(b, generation);
	arrived = IR(b, Add, increment(b, arrivals), ir_i32(1));
	LLVMBuildCondBr(b, IR(b, ICmp, LLVMIntEQ, arrived, group_count(b)), release, wait);

	LLVMPositionBuilderAtEnd(b, release);
	LLVMSetOrdering(ir_store(b, ir_i32(0), arrivals, WORD_BYTES), ORDER);
	increment(b, generation);
	LLVMBuildBr(b, leave);

	LLVMPositionBuilderAtEnd(b, wait);
	LLVMBuildCondBr(b, IR(b, ICmp, LLVMIntEQ, load_word(b, generation), own), wait, leave);

	LLVMPositionBuilderAtEnd(b, leave);
	group_barrier(b);
}
