// SPDX-License-Identifier: MIT
/*
 * ptx_failures: define how an item fails. A trap would take the card's memory with it, and so the
 * message and all that was printed. So the first item to fail leaves a record, and each exits.
 *
 * Needs the builtins to be defined.
 * Leaves out programs that cannot fail.
 */
#include "compiler/builtins/failure.h"
#include "compiler/target/ptx/internal.h"

static void define_failure(struct body *body)
{
	LLVMValueRef buffer = LLVMGetParam(body->function, 0), first, earlier;
	LLVMBuilderRef b = body->builder;
	LLVMBasicBlockRef after;

	ir_begin_body(b, body->function);
	first = failure_area_slot(body, buffer, FAILURE_AREA_SLOT(first));
	earlier = LLVMBuildAtomicRMW(b, LLVMAtomicRMWBinOpAdd,
				     failure_area_slot(body, buffer, FAILURE_AREA_SLOT(count)),
				     ir_i64(1), LLVMAtomicOrderingMonotonic, false);
	after = ir_begin_if(b, BUILD(body, IsNull, earlier));
	for (unsigned int i = MICA_FAILURE_FIELDS; i--;) {
		/* The host may be reading while the kernel runs. */
		if (i == FAILURE_FIELD(kind))
			NVVM(b, "membar.sys");
		ir_store(b, LLVMGetParam(body->function, 1 + i),
			 ir_offset_by(b, first, i * sizeof(uint64_t)), 8);
	}
	ir_enter(b, after);
	NVVM(b, "exit");
	LLVMBuildRetVoid(b);
}

static void define_if_used(struct program *program)
{
	SCOPED_BUILDER(b);
	struct body body = { .module = program->module,
			     .builder = b,
			     .function = LLVMGetNamedFunction(program->module, ITEM_FAIL) };

	if (body.function && LLVMIsDeclaration(body.function))
		define_failure(&body);
}

PASS(ptx_failures, FORM_SOURCE, .on_program = define_if_used);
