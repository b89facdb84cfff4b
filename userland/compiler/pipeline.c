// SPDX-License-Identifier: MIT
#include "compiler/pipeline.h"

#include <string.h>

#include "compiler/builtins/builtins.h"
#include "compiler/cfg.h"
#include "compiler/debug_info.h"
#include "compiler/entry_point.h"
#include "compiler/fission.h"
#include "compiler/global_ids.h"
#include "compiler/group.h"
#include "compiler/half_lowering.h"
#include "compiler/idle_atomics.h"
#include "compiler/item.h"
#include "compiler/local.h"
#include "compiler/local_atomics.h"
#include "compiler/merge.h"
#include "compiler/plan.h"
#include "compiler/polling.h"
#include "compiler/prefetch.h"
#include "compiler/prepare.h"
#include "compiler/private.h"
#include "compiler/routine.h"
#include "compiler/shape.h"
#include "compiler/unroll_hints.h"
#include "compiler/vectoriser/vectorise.h"
#include "compiler/walks.h"

#define COMBINE "instcombine<no-verify-fixpoint>"
#define SROA "sroa<modify-cfg>"

#define INLINE_PASSES                                           \
	"function(" SROA ",early-cse),always-inline,globaldce," \
	"function(" SROA ",early-cse,simplifycfg,adce)"

/*
 * Nothing here may widen induction variables: 32-bit indices fill a vector with twice as many. A
 * loop that is unrolled to a mere upper bound becomes a ladder of branches, each with its mask.
 */
#define ITEM_PASSES                                                                     \
	COMBINE ",simplifycfg,loop-mssa(loop-rotate,licm),simplifycfg," COMBINE         \
		",loop-unroll<O3;no-partial;no-runtime;no-peeling;no-upperbound>," SROA \
		",gvn," COMBINE ",loop-mssa(licm),dse,adce,simplifycfg"

#define RESHAPED_PASSES                                                                  \
	"adce,loop-unroll<O1;no-partial;no-runtime;no-peeling>," COMBINE ",simplifycfg," \
	"scalarizer,early-cse," CANONICAL_FORM_PASSES

#define LONE_LOOP_PASSES \
	"loop-simplify,lcssa,loop-vectorize,loop-unroll<O2;runtime>," COMBINE ",simplifycfg"

#define CHUNK_PASSES SROA ",early-cse,adce,simplifycfg"

#define GROUP_PASSES                                                                \
	"mem2reg,early-cse," COMBINE ",jump-threading,simplifycfg,loop-mssa(licm)," \
	"loop(indvars,loop-deletion),early-cse<memssa>," COMBINE ",dse,adce,simplifycfg"

struct pipeline {
	const struct target *target;
	LLVMModuleRef module;
	GPtrArray *kernels;
	struct probes *probes;
};

#define for_each_kernel(it, pipeline)                                                       \
	for (struct kernel **it##_at = (struct kernel **)(pipeline)->kernels->pdata, *(it); \
	     ((it) = *it##_at); it##_at++)
#define for_each_variant(it, kernel)                     \
	for (struct variant * (it) = (kernel)->variants; \
	     (it) < (kernel)->variants + (kernel)->variant_count; (it)++)

static void run(const struct pipeline *pipeline, const char *passes)
{
	target_run_passes(pipeline->target, pipeline->module, passes);
}

static void set_skipped(LLVMValueRef function, bool skipped)
{
	static const char *const attributes[] = { "optnone", "noinline" };

	for (size_t i = 0; function && i < G_N_ELEMENTS(attributes); i++) {
		if (skipped)
			ir_add_attribute(function, LLVMAttributeFunctionIndex, attributes[i], 0);
		else
			ir_remove_attribute(function, LLVMAttributeFunctionIndex, attributes[i]);
	}
}

static void skip_kernel(const struct kernel *kernel, bool skipped)
{
	set_skipped(kernel->item, skipped);
	set_skipped(kernel->plain_item, skipped);
	for (unsigned int i = 0; i < kernel->variant_count; i++)
		set_skipped(kernel->variants[i].function, skipped);
}

/* The C interface runs passes on whole modules only, but they leave optnone functions alone. */
static void run_on(const struct pipeline *pipeline, bool (*wanted)(const struct kernel *),
		   const char *passes)
{
	bool any = false;

	for_each_kernel(kernel, pipeline) {
		if (wanted(kernel))
			any = true;
		else
			skip_kernel(kernel, true);
	}
	if (any)
		run(pipeline, passes);
	for_each_kernel(kernel, pipeline)
		skip_kernel(kernel, false);
}

static bool is_vectorised(const struct kernel *kernel)
{
	return !kernel->scalar_reason;
}

static bool suspends(const struct kernel *kernel)
{
	return kernel->has_barriers || kernel->polls;
}

static bool inline_kernels(struct pipeline *pipeline)
{
	LLVMModuleRef module = pipeline->module;

	if (!pipeline->probes)
		debug_info_strip_unless_requested(module);
	if (!builtins_define(module, pipeline->target->isa, prepare_allows_fast_math(module)))
		return false;
	target_adopt(pipeline->target, module);
	target_align_stack(module);
	probes_mark(pipeline->probes);
	debug_info_anchor_lines(module);
	pipeline->kernels = prepare_kernels(pipeline->target, module);
	if (!pipeline->kernels)
		return false;
	if (routines_hold(module)) {
		run(pipeline, INLINE_PASSES);
		for_each_kernel(kernel, pipeline)
			routines_choose(kernel);
	}
	run(pipeline, INLINE_PASSES);
	probes_lower(pipeline->probes, pipeline->kernels);
	return true;
}

/* Hints have done their work, and would only be in the vectoriser's way. */
static void drop_hints(LLVMValueRef item)
{
	static const char *const hints[] = { "llvm.lifetime.", "llvm.assume", "llvm.invariant.",
					     "llvm.experimental.noalias.", "llvm.prefetch" };

	for_each_block(block, item) {
		for_each_instruction(call, block) {
			const char *callee = ir_callee(call);

			if (g_str_has_prefix(callee, "llvm.expect")) {
				ir_replace(call, LLVMGetOperand(call, 0));
				continue;
			}
			for (size_t i = 0; i < G_N_ELEMENTS(hints); i++) {
				if (!g_str_has_prefix(callee, hints[i]))
					continue;
				ir_replace(call, LLVMGetPoison(LLVMTypeOf(call)));
				break;
			}
		}
	}
}

static bool loads_pointers(LLVMValueRef item)
{
	for_each_block(block, item)
		for_each_instruction(instruction, block)
			if (ir_address(instruction) && !item_knows_origin(ir_address(instruction)))
				return true;
	return false;
}

static void optimise_items(const struct pipeline *pipeline, bool scalar)
{
	for_each_kernel(kernel, pipeline) {
		global_ids_recognise(kernel);
		item_lower_queries(kernel);
		unroll_hints_review(kernel->item);
		if (scalar && !kernel->uses_sub_groups)
			kernel->scalar_reason = "scalar mode was asked for";
	}
	run_on(pipeline, is_vectorised, "scalarizer");
	run(pipeline, ITEM_PASSES);
	for_each_kernel(kernel, pipeline) {
		drop_hints(kernel->item);
		if (is_vectorised(kernel))
			private_expand_copies(kernel->item);
		local_place_variables(kernel);
		local_atomics_expose(kernel->item);
		if (loads_pointers(kernel->item))
			kernel->info.flags |= MICA_KERNEL_LOADS_POINTERS;
	}
	run_on(pipeline, is_vectorised, "scalarizer,early-cse");
	run(pipeline, CANONICAL_FORM_PASSES);
}

static void rule_out_lanes(const struct pipeline *pipeline)
{
	for_each_kernel(kernel, pipeline) {
		polling_insert_yields(kernel);
		probes_choose_lanes(pipeline->probes, kernel);
		/* Lanes cannot wait for each other: the one with the lock would wait for those without. */
		if (kernel->polls && !kernel->uses_sub_groups)
			kernel->scalar_reason = "its items may wait for each other in a loop";
	}
}

static bool is_reshaped(const struct kernel *kernel)
{
	return kernel->reshaped;
}

/* Make the most of lanes before they are chosen. */
static void reshape_items(const struct pipeline *pipeline)
{
	enum mica_isa isa = pipeline->target->isa;

	for_each_kernel(kernel, pipeline) {
		kernel->object_limit = SHAPE_EXACT;
		if (!is_vectorised(kernel))
			continue;
		plan_axis(kernel, isa);
		if (plan_may_go_singly(kernel))
			kernel->plain_item = ir_clone_function(kernel->item);
		kernel->reshaped = fission_split_loops(kernel->item, plan_registers(isa));
		kernel->reshaped |= walks_ask_for_unrolling(kernel->item);
	}
	run_on(pipeline, is_reshaped, RESHAPED_PASSES);
	for_each_kernel(kernel, pipeline) {
		if (!is_vectorised(kernel))
			continue;
		kernel->object_limit = merge_accesses(kernel->item, kernel->plain_item != NULL);
		walks_hoist_starts(kernel->item);
	}
}

static void build_variants(const struct pipeline *pipeline, struct kernel *kernel)
{
	plan_variants(kernel, pipeline->target->isa);
	for_each_variant(variant, kernel) {
		bool plain = variant->lanes == 1 && kernel->plain_item;

		variant->function = ir_clone_function(plain ? kernel->plain_item : kernel->item);
		if (variant->flat)
			item_flatten_ids(kernel, variant->function);
		kernel->info.private_bytes = private_place_arrays(variant);
		if (variant->lanes > 1) {
			vectorise(variant, pipeline->target->isa);
			variant->object_limit = MIN(variant->object_limit, kernel->object_limit);
		}
		/* Nothing needs to back a variant that takes any launch. */
		if (kernel_has_fixed_groups(kernel) && variant->object_limit == SHAPE_EXACT &&
		    kernel->info.required_size[0] % variant->lanes == 0)
			kernel->variant_count = variant - kernel->variants + 1;
	}
	g_clear_pointer(&kernel->item, LLVMDeleteFunction);
	g_clear_pointer(&kernel->plain_item, LLVMDeleteFunction);
}

static bool has_lone_loops(const struct kernel *kernel)
{
	return kernel->variants[kernel->variant_count - 1].loops_alone;
}

static void vectorise_lone_loops(const struct pipeline *pipeline)
{
	for_each_kernel(kernel, pipeline)
		for_each_variant(variant, kernel)
			set_skipped(variant->function, !variant->loops_alone);
	run_on(pipeline, has_lone_loops, LONE_LOOP_PASSES);
}

/* A kernel that ignores groups is given long rows, which the processor prefetches by itself. */
static void prefetch_tiles(const struct pipeline *pipeline)
{
	for_each_kernel(kernel, pipeline)
		for_each_variant(variant, kernel)
			if (!(kernel->info.flags & MICA_KERNEL_IGNORES_GROUPS) && !variant->partial)
				prefetch_later_tiles(variant->function);
}

/* What InstCombine would undo. */
static void polish_vectors(const struct pipeline *pipeline)
{
	for_each_kernel(kernel, pipeline) {
		for_each_variant(variant, kernel) {
			if (variant->lanes > 1) {
				vectorise_promote_narrow_lanes(variant->function,
							       pipeline->target->isa);
				vectorise_improve_extractions(variant->function);
			}
			vectorise_widen_masks(variant->function, pipeline->target->isa);
		}
	}
}

static void build_groups(const struct pipeline *pipeline)
{
	routines_release(pipeline->module);
	run(pipeline, CHUNK_PASSES);
	for_each_function(function, pipeline->module)
		vectorise_lower_transpositions(function);
	if (!pipeline->probes)
		prefetch_tiles(pipeline);
	run_on(pipeline, suspends, "adce," CANONICAL_FORM_PASSES);
	for_each_kernel(kernel, pipeline) {
		for_each_variant(variant, kernel) {
			group_build(kernel, variant);
			local_atomics_unlock(variant->function);
			idle_atomics_skip(kernel, variant->function);
		}
		entry_point_build(kernel);
	}
	target_describe_functions(pipeline->target, pipeline->module);
	run(pipeline, "globaldce,function(" GROUP_PASSES ",loop-simplify)");
	vectorise_lone_loops(pipeline);
	polish_vectors(pipeline);
	for_each_function(function, pipeline->module)
		half_lower(function);
}

GPtrArray *pipeline_run(const struct target *target, LLVMModuleRef module, bool scalar,
			struct probes *probes)
{
	struct pipeline pipeline = { target, module, NULL, probes };

	if (!inline_kernels(&pipeline))
		return NULL;
	optimise_items(&pipeline, scalar);
	rule_out_lanes(&pipeline);
	reshape_items(&pipeline);
	for_each_kernel(kernel, &pipeline)
		build_variants(&pipeline, kernel);
	build_groups(&pipeline);
	debug_info_finish(module);
	return pipeline.kernels;
}
