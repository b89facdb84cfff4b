/* SPDX-License-Identifier: MIT */
/* A named step of the compiler. passes.c lists them, and each target's pipeline gives an order. */
#ifndef MICA_COMPILER_IR_PASS_H
#define MICA_COMPILER_IR_PASS_H

#include "compiler/ir/program.h"

/* What a pass has to do with the canonical form of control flow, which analysis/cfg.h defines. */
enum canonical {
	CANONICAL_LOST,
	CANONICAL_KEPT,
	/* It is kept too, but by the vectoriser. */
	CANONICAL_NEEDED,
	CANONICAL_MADE,
};

struct pass {
	const char *name;
	/* The forms that it can work on, and the one that it leaves if that is another. */
	unsigned int needs;
	enum form gives;
	enum canonical canonical;
	/* Whether it is for @kernel. Without this it is for all. */
	bool (*applies)(const struct kernel *kernel);

	/* Its steps, which run in this order. Any may be NULL. */
	void (*on_kernel)(struct kernel *kernel);
	void (*on_variant)(struct kernel *kernel, struct variant *variant);
	/* For a kernel's item function, or else for that of each variant. */
	void (*on_body)(LLVMValueRef function);
	/* For every function that the module defines. */
	void (*on_function)(LLVMValueRef function);
	/* For every instruction of those, with @b before it. It may erase that one and add others. */
	void (*on_instruction)(LLVMBuilderRef b, LLVMValueRef instruction);
	void (*on_program)(struct program *program);
	/* LLVM's passes, as for opt(1). They run on all but the kernels that @applies turns down. */
	const char *llvm;
};

/* Define the pass @id, which needs the @forms given. The rest sets other fields. */
#define PASS(id, forms, ...) \
	const struct pass id##_pass = { .name = #id, .needs = (forms), __VA_ARGS__ }

#endif
