// SPDX-License-Identifier: MIT
/*
 * Markers go into the functions as the front end wrote them, with only their scalar variables made
 * SSA values. To LLVM a marker can do anything, so no later pass adds, drops or reorders one.
 */
#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/item.h"
#include "compiler/probes/internal.h"

#define ALL_FENCES 7

struct marking {
	struct probes *probes;
	LLVMBuilderRef b;
	/* The name of the function at hand. NULL for a builtin, whose sites count as its caller's. */
	LLVMValueRef function;
};

struct probes *probes_create(const struct target *target, LLVMModuleRef module, uint32_t kinds)
{
	struct probes *probes = g_new(struct probes, 1);

	*probes = (struct probes){
		.target = target,
		.module = module,
		.kinds = kinds,
		.own_functions = g_hash_table_new(NULL, NULL),
		.models = g_array_new(false, false, sizeof(struct site)),
		.sites = g_array_new(false, false, sizeof(struct site)),
		.kernels = g_ptr_array_new(),
		.strings = g_hash_table_new(g_str_hash, g_str_equal),
		.files = g_hash_table_new(g_str_hash, g_str_equal),
		.gained_sub_groups = g_hash_table_new(NULL, NULL),
	};
	for_each_function(function, module)
		if (!LLVMIsDeclaration(function))
			g_hash_table_add(probes->own_functions, function);
	return probes;
}

static LLVMValueRef call_marker(const struct marking *marking, const char *name, LLVMTypeRef result,
				LLVMValueRef *args, unsigned int count)
{
	LLVMValueRef marker = LLVMGetNamedFunction(marking->probes->module, name);
	LLVMTypeRef types[MARKER_ARGUMENTS];

	for (unsigned int i = 0; i < count; i++)
		types[i] = LLVMTypeOf(args[i]);
	if (!marker)
		marker = LLVMAddFunction(marking->probes->module, name,
					 LLVMFunctionType(result, types, count, false));
	return ir_call(marking->b, marker, args, count);
}

static struct site site_at(const struct marking *marking, LLVMValueRef instruction,
			   enum mica_tool_site_kind kind)
{
	struct site site = { .info = { .kind = kind, .object = MICA_TOOL_NO_OBJECT },
			     .function = marking->function };

	table_locate(marking->probes, &site, instruction);
	LLVMPositionBuilderBefore(marking->b, instruction);
	LLVMSetCurrentDebugLocation2(marking->b, LLVMInstructionGetDebugLoc(instruction));
	return site;
}

static LLVMValueRef mark(const struct marking *marking, struct site site, LLVMValueRef operand,
			 LLVMValueRef size)
{
	struct probes *probes = marking->probes;
	bool is_pointer = ir_is(LLVMTypeOf(operand), LLVMPointerTypeKind);
	g_autofree char *name =
		is_pointer ? g_strdup_printf(ITEM_MARKER_PREFIX "p%u", ir_space(operand)) :
			     g_strdup(ITEM_MARKER_PREFIX "i64");
	LLVMValueRef args[MARKER_ARGUMENTS] = {
		ir_i32(probes->models->len),
		is_pointer ? operand : LLVMBuildZExtOrBitCast(marking->b, operand, ir_int(64), ""),
		size ? size : ir_i64(0),
	};

	/* Code that no kernel calls has its lines too. The model only names the site. */
	if (site.info.kind == MICA_SITE_LINE || site.info.kind == MICA_SITE_BRANCH)
		site.info.object = table_add_site(probes, &site);
	g_array_append_val(probes->models, site);
	return call_marker(marking, name, ir_int(1), args, MARKER_ARGUMENTS);
}

/* Clang ends blocks with jumps that have the line of an enclosing statement or a brace. */
static void mark_lines(const struct marking *marking, LLVMBasicBlockRef block)
{
	g_autoptr(GArray) seen = g_array_new(false, false, sizeof(struct site));

	for_each_instruction(instruction, block) {
		struct site site;
		bool is_new = true;

		if (LLVMIsAPHINode(instruction) || !LLVMGetDebugLocLine(instruction))
			continue;
		site = site_at(marking, instruction, MICA_SITE_LINE);
		for (unsigned int i = 0; i < seen->len; i++)
			is_new &= g_array_index(seen, struct site, i).info.line != site.info.line ||
				  g_array_index(seen, struct site, i).file != site.file;
		if (!is_new)
			continue;
		g_array_append_val(seen, site);
		mark(marking, site, ir_i64(0), NULL);
	}
}

static void mark_branch(const struct marking *marking, LLVMValueRef branch)
{
	struct site site = site_at(marking, branch, MICA_SITE_BRANCH);

	if (LLVMIsABranchInst(branch) && LLVMIsConditional(branch))
		mark(marking, site, LLVMGetCondition(branch), NULL);
	/* The operands are the value and the default, then a value and a block for each case. */
	for (int i = 2; LLVMIsASwitchInst(branch) && i < LLVMGetNumOperands(branch); i += 2)
		mark(marking, site,
		     LLVMBuildICmp(marking->b, LLVMIntEQ, LLVMGetOperand(branch, 0),
				   LLVMGetOperand(branch, i), ""),
		     NULL);
}

/* Skip @access unless @allowed. */
static void guard(const struct marking *marking, LLVMValueRef access, LLVMValueRef allowed)
{
	LLVMBuilderRef b = marking->b;
	LLVMValueRef next = LLVMGetNextInstruction(access), result;
	LLVMBasicBlockRef before = ir_split_before(access), inside, after;

	after = LLVMGetInstructionParent(next);
	inside = LLVMInsertBasicBlockInContext(ir_context, after, "");
	LLVMPositionBuilderAtEnd(b, before);
	LLVMBuildCondBr(b, allowed, inside, after);
	LLVMPositionBuilderAtEnd(b, inside);
	LLVMInstructionRemoveFromParent(access);
	LLVMInsertIntoBuilder(b, access);
	LLVMBuildBr(b, after);
	if (!LLVMGetFirstUse(access))
		return;
	ir_position_after_phis(b, after);
	result = LLVMBuildPhi(b, LLVMTypeOf(access), "");
	LLVMReplaceAllUsesWith(access, result);
	ir_add_incoming(result, access, inside);
	ir_add_incoming(result, LLVMConstNull(LLVMTypeOf(access)), before);
}

/* A builtin's tables, image descriptors and printf buffer are not the program's business. */
static bool is_watched(const struct marking *marking, LLVMValueRef pointer,
		       const struct mica_tool_site *site)
{
	LLVMValueRef base = ir_base_object(pointer);

	if (!marking->function && !LLVMIsAArgument(base))
		return false;
	if (!(marking->probes->kinds & MICA_PROBE_GUARDS) && ir_space(pointer) == SPACE_PRIVATE)
		return false;
	return !origin_is_safe(pointer, site);
}

static struct site access_at(const struct marking *marking, LLVMValueRef instruction,
			     uint32_t flags, uint64_t size, uint64_t alignment)
{
	struct site site = site_at(marking, instruction, MICA_SITE_ACCESS);

	site.info.flags = flags;
	site.info.size = site.info.element_size = size;
	site.info.used_elements = 1;
	/* An array may be more aligned than its elements need, and clang says so for the first. */
	site.info.alignment = size ? MIN(MAX(alignment, 1), size & -size) : 1;
	return site;
}

/* Where the probe that follows finds the value of a store, or NULL if it gets none. */
static LLVMValueRef place_for_value(const struct marking *marking, struct site *site,
				    LLVMValueRef pointer)
{
	LLVMValueRef size = ir_i64(site->info.size);

	if (!(marking->probes->kinds & MICA_PROBE_GUARDS) || ir_space(pointer) == SPACE_PRIVATE ||
	    !site->info.size || site->info.size > MICA_TOOL_VALUE_BYTES)
		return NULL;
	site->info.flags |= MICA_ACCESS_HAS_VALUE;
	return call_marker(marking, VALUE_MARKER, ir_pointer(SPACE_GLOBAL), &size, 1);
}

static uint32_t flags_of(LLVMValueRef access)
{
	uint32_t flags = LLVMIsALoadInst(access) ? MICA_ACCESS_READS : MICA_ACCESS_WRITES;

	if (!LLVMIsALoadInst(access) && !LLVMIsAStoreInst(access)) {
		bool only_sets = LLVMIsAAtomicRMWInst(access) && !LLVMGetFirstUse(access) &&
				 LLVMGetAtomicRMWBinOp(access) == LLVMAtomicRMWBinOpXchg;

		return flags | MICA_ACCESS_ATOMIC | (only_sets ? 0 : MICA_ACCESS_READS);
	}
	if (LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic)
		flags |= MICA_ACCESS_ATOMIC;
	if (ir_is(ir_access_type(access), LLVMStructTypeKind) ||
	    ir_is(ir_access_type(access), LLVMArrayTypeKind))
		flags |= MICA_ACCESS_COPY;
	return flags | (LLVMGetVolatile(access) ? MICA_ACCESS_VOLATILE : 0);
}

/* The fourth element that clang adds to store three would be poison, which differs from itself. */
static LLVMValueRef without_poison(LLVMBuilderRef b, LLVMValueRef value)
{
	unsigned int count = ir_element_count(LLVMTypeOf(value));

	if (!LLVMIsAShuffleVectorInst(value) || LLVMGetMaskValue(value, count - 1) >= 0)
		return value;
	return LLVMBuildInsertElement(b, value, LLVMConstNull(ir_element_type(LLVMTypeOf(value))),
				      ir_i32(count - 1), "");
}

/* Return whether it may go ahead, or NULL if it has no marker. */
static LLVMValueRef mark_access(const struct marking *marking, LLVMValueRef access)
{
	LLVMValueRef pointer = ir_address(access), place;
	LLVMTypeRef type = LLVMIsAAtomicCmpXchgInst(access) ?
				   LLVMTypeOf(LLVMGetOperand(access, 1)) :
				   ir_access_type(access);
	struct site site = access_at(marking, access, flags_of(access),
				     LLVMStoreSizeOfType(ir_layout(ir_function(marking->b)), type),
				     LLVMGetAlignment(access));

	if (!site.info.size || !is_watched(marking, pointer, &site.info))
		return NULL;
	elements_find_used(&site.info, access);
	if (LLVMIsAStoreInst(access) && !(site.info.flags & MICA_ACCESS_ATOMIC) &&
	    (place = place_for_value(marking, &site, pointer))) {
		LLVMSetOperand(access, 0, without_poison(marking->b, LLVMGetOperand(access, 0)));
		ir_store(marking->b, LLVMGetOperand(access, 0), place, 1);
	}
	return mark(marking, site, pointer, NULL);
}

static LLVMValueRef mark_copy_side(const struct marking *marking, LLVMValueRef call,
				   unsigned int side, LLVMValueRef may_read)
{
	LLVMBuilderRef b = marking->b;
	LLVMValueRef pointer = LLVMGetOperand(call, side), source = LLVMGetOperand(call, 1);
	LLVMValueRef length = LLVMGetOperand(call, 2), place;
	LLVMAttributeRef align =
		LLVMGetCallSiteEnumAttribute(call, side + 1, ir_attribute_kind("align"));
	uint64_t size = LLVMIsAConstantInt(length) ? LLVMConstIntGetZExtValue(length) : 0;
	struct site site = access_at(
		marking, call, MICA_ACCESS_COPY | (side ? MICA_ACCESS_READS : MICA_ACCESS_WRITES),
		size <= UINT32_MAX ? size : 0, align ? LLVMGetEnumAttributeValue(align) : 1);

	if (!is_watched(marking, pointer, &site.info))
		return NULL;
	place = side || LLVMIsAMemMoveInst(call) ? NULL : place_for_value(marking, &site, pointer);
	if (place && LLVMIsAMemSetInst(call)) {
		LLVMBuildMemSet(b, place, source, length, 1);
	} else if (place) {
		LLVMValueRef copy = LLVMBuildMemCpy(b, place, 1, source, 1, length);

		if (may_read)
			guard(marking, copy, may_read);
		LLVMPositionBuilderBefore(b, call);
	}
	return mark(marking, site, pointer, LLVMBuildZExtOrBitCast(b, length, ir_int(64), ""));
}

static LLVMValueRef mark_copy(const struct marking *marking, LLVMValueRef call)
{
	LLVMValueRef may_read =
		LLVMIsAMemSetInst(call) ? NULL : mark_copy_side(marking, call, 1, NULL);
	LLVMValueRef may_write = mark_copy_side(marking, call, 0, may_read);

	if (may_read && may_write)
		return LLVMBuildAnd(marking->b, may_read, may_write, "");
	return may_read ? may_read : may_write;
}

static void mark_division(const struct marking *marking, LLVMValueRef division)
{
	struct site site = site_at(marking, division, MICA_SITE_ZERO_DIVISOR);
	LLVMValueRef zeros = LLVMBuildIsNull(marking->b, LLVMGetOperand(division, 1), "");

	zeros = LLVMBuildBitCast(marking->b, zeros, ir_int(ir_element_count(LLVMTypeOf(zeros))),
				 "");
	mark(marking, site, LLVMBuildIsNotNull(marking->b, zeros, ""), NULL);
}

/* Barriers inside collective functions and wait_group_events() order all memory. */
static void mark_barrier(const struct marking *marking, LLVMValueRef call)
{
	LLVMValueRef builtin = LLVMGetBasicBlockParent(LLVMGetInstructionParent(call));
	LLVMValueRef fences = strstr(ir_name(builtin), "barrier") && LLVMCountParams(builtin) ?
				      LLVMGetParam(builtin, 0) :
				      ir_i32(ALL_FENCES);

	if (ir_calls(call, ITEM_SUB_GROUP_BARRIER)) {
		mark(marking, site_at(marking, call, MICA_SITE_SUB_GROUP_BARRIER), fences, NULL);
		return;
	}
	mark(marking, site_at(marking, call, MICA_SITE_BARRIER), fences, NULL);
	mark(marking, site_at(marking, LLVMGetNextInstruction(call), MICA_SITE_AFTER_BARRIER),
	     fences, NULL);
}

static bool is_image_builtin(const struct marking *marking, LLVMValueRef function)
{
	return !marking->function && strstr(ir_name(function), "image");
}

static bool takes_pointers(LLVMValueRef function)
{
	for (unsigned int i = 0; i < LLVMCountParams(function); i++)
		if (ir_is(LLVMTypeOf(LLVMGetParam(function, i)), LLVMPointerTypeKind))
			return true;
	return false;
}

/* Image builtins use others, such as vload4(). They get copies of those, which have no markers. */
static void set_images_apart(const struct marking *marking, LLVMValueRef function)
{
	g_autoptr(GPtrArray) calls = ir_instructions(function);

	for (unsigned int i = 0; is_image_builtin(marking, function) && i < calls->len; i++) {
		LLVMValueRef call = calls->pdata[i], callee, copy;
		g_autofree char *name = g_strconcat("image.", ir_callee(call), NULL);

		callee = *ir_callee(call) ? LLVMGetCalledValue(call) : NULL;
		if (!callee || LLVMIsDeclaration(callee) || is_image_builtin(marking, callee) ||
		    !takes_pointers(callee))
			continue;
		copy = LLVMGetNamedFunction(marking->probes->module, name);
		if (!copy) {
			copy = ir_clone_function(callee);
			LLVMSetValueName2(copy, name, strlen(name));
			set_images_apart(marking, copy);
		}
		LLVMSetOperand(call, LLVMGetNumOperands(call) - 1, copy);
	}
}

/* Guards come last, because their phis would hide which elements of a vector are used. */
static void mark_instructions(const struct marking *marking, LLVMValueRef function)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(function);
	g_autofree LLVMValueRef *allowed = g_new0(LLVMValueRef, instructions->len + 1);
	uint32_t kinds = marking->probes->kinds;

	if (is_image_builtin(marking, function))
		return;
	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef instruction = instructions->pdata[i];

		if (kinds & MICA_PROBE_ACCESSES && ir_address(instruction))
			allowed[i] = mark_access(marking, instruction);
		if (kinds & MICA_PROBE_ACCESSES && LLVMIsAMemIntrinsic(instruction))
			allowed[i] = mark_copy(marking, instruction);
		if (kinds & MICA_PROBE_DIVISIONS && marking->function && ir_may_trap(instruction))
			mark_division(marking, instruction);
		if (kinds & MICA_PROBE_BARRIERS && (ir_calls(instruction, ITEM_BARRIER) ||
						    ir_calls(instruction, ITEM_SUB_GROUP_BARRIER)))
			mark_barrier(marking, instruction);
	}
	for (unsigned int i = 0; kinds & MICA_PROBE_GUARDS && i < instructions->len; i++) {
		if (!allowed[i])
			continue;
		LLVMSetCurrentDebugLocation2(marking->b,
					     LLVMInstructionGetDebugLoc(instructions->pdata[i]));
		guard(marking, instructions->pdata[i], allowed[i]);
	}
}

static void mark_blocks(const struct marking *marking, LLVMValueRef function)
{
	for_each_block(block, function) {
		if (marking->function && marking->probes->kinds & MICA_PROBE_LINES)
			mark_lines(marking, block);
		if (marking->function && marking->probes->kinds & MICA_PROBE_BRANCHES)
			mark_branch(marking, LLVMGetBasicBlockTerminator(block));
	}
	/* An index that is out of bounds must give an address, not poison. */
	for_each_block(block, function)
		for_each_instruction(instruction, block)
			if (LLVMIsAGetElementPtrInst(instruction))
				LLVMGEPSetNoWrapFlags(instruction, 0);
	LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex,
				       ir_attribute_kind("optnone"));
}

/* What a function and the calls to it promise would let LLVM drop its markers. */
static void forget_effects(LLVMValueRef function)
{
	unsigned int memory = ir_attribute_kind("memory");

	LLVMRemoveEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, memory);
	for_each_use(use, function)
		if (LLVMIsACallInst(LLVMGetUser(use)))
			LLVMRemoveCallSiteEnumAttribute(LLVMGetUser(use),
							LLVMAttributeFunctionIndex, memory);
}

static void mark_functions(struct probes *probes,
			   void (*visit)(const struct marking *marking, LLVMValueRef function))
{
	SCOPED_BUILDER(b);

	for_each_function(function, probes->module) {
		struct marking marking = { probes, b, NULL };

		if (LLVMIsDeclaration(function))
			continue;
		if (g_hash_table_contains(probes->own_functions, function)) {
			g_autofree char *name = ir_source_name(function);

			marking.function = table_string(probes, name);
			forget_effects(function);
		}
		LLVMPositionBuilderAtEnd(b, LLVMGetEntryBasicBlock(function));
		visit(&marking, function);
	}
}

void probes_mark(struct probes *probes)
{
	if (!probes)
		return;
	mark_functions(probes, set_images_apart);
	mark_functions(probes, mark_blocks);
	target_run_passes(probes->target, probes->module, "function(mem2reg)");
	mark_functions(probes, mark_instructions);
}
