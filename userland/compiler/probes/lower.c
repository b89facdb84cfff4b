// SPDX-License-Identifier: MIT
/*
 * A probe is plain code for one item: it stores its operand in its lane of the struct
 * mica_tool_group, takes a ballot, and calls the tool. The call's arguments are the same for a whole
 * sub-group, so the vectoriser makes one vector store and one call of that.
 */
#include <string.h>

#include "compiler/debug_info.h"
#include "compiler/item.h"
#include "compiler/probes/internal.h"

#define CALL_TOOL "__mica_call_tool"
#define SHUFFLE ITEM_SHUFFLE_PREFIX "32"
/* Each round frees the private variables that the last one's held pointers to. */
#define MOST_ROUNDS 6

#define GROUP_FIELD(field) ir_i64(offsetof(struct mica_tool_group, field))

struct lowering {
	struct probes *probes;
	const struct kernel *kernel;
	LLVMBuilderRef b;
	LLVMValueRef call_tool;
	/* Computed at the start: the two pointers of struct mica_probed_group, and the item's place. */
	LLVMValueRef group;
	LLVMValueRef probe;
	LLVMValueRef first_item;
	LLVMValueRef lane;
	/* The last instruction of that code. */
	LLVMValueRef prologue_end;
	/* The objects after the arguments. */
	GPtrArray *variables;
	GHashTable *origins;
	GHashTable *handover;
};

static bool is_marker(LLVMValueRef instruction)
{
	return g_str_has_prefix(ir_callee(instruction), ITEM_MARKER_PREFIX) &&
	       !ir_calls(instruction, VALUE_MARKER);
}

static struct site *model_of(const struct probes *probes, LLVMValueRef marker)
{
	return &g_array_index(probes->models, struct site,
			      LLVMConstIntGetZExtValue(LLVMGetOperand(marker, MARKER_MODEL)));
}

static LLVMValueRef truth(bool value)
{
	return ir_constant(ir_int(1), value);
}

static bool drop_safe_markers(const struct probes *probes, LLVMValueRef item)
{
	bool dropped = false;

	for_each_block(block, item) {
		for_each_instruction(marker, block) {
			if (!is_marker(marker) ||
			    model_of(probes, marker)->info.kind != MICA_SITE_ACCESS ||
			    !origin_is_safe(LLVMGetOperand(marker, MARKER_OPERAND),
					    &model_of(probes, marker)->info))
				continue;
			ir_replace(marker, truth(true));
			dropped = true;
		}
	}
	return dropped;
}

static void free_private_variables(const struct probes *probes, const GPtrArray *kernels)
{
	bool changed = true;

	for (unsigned int round = 0; changed && round < MOST_ROUNDS; round++) {
		changed = false;
		for (unsigned int i = 0; i < kernels->len; i++)
			changed |= drop_safe_markers(
				probes, ((const struct kernel *)kernels->pdata[i])->item);
		if (changed)
			target_run_passes(probes->target, probes->module,
					  "function(simplifycfg,sroa<preserve-cfg>)");
	}
}

static LLVMValueRef call_primitive(LLVMBuilderRef b, const char *name, LLVMTypeRef result,
				   LLVMValueRef *args, unsigned int count)
{
	LLVMModuleRef module = LLVMGetGlobalParent(ir_function(b));
	LLVMValueRef primitive = LLVMGetNamedFunction(module, name);
	LLVMTypeRef types[] = { ir_int(32), ir_int(32) };

	if (!primitive) {
		primitive = LLVMAddFunction(module, name,
					    LLVMFunctionType(result, types, count, false));
		ir_add_attribute(primitive, LLVMAttributeFunctionIndex, "convergent", 0);
	}
	return ir_call(b, primitive, args, count);
}

static LLVMValueRef linear_local_id(LLVMBuilderRef b)
{
	LLVMValueRef id = ir_i64(0);

	for (int i = 2; i >= 0; i--) {
		LLVMValueRef dimension = ir_i32(i);

		id = LLVMBuildMul(b, id,
				  call_primitive(b, "__mica_local_size", ir_int(64), &dimension, 1),
				  "");
		id = LLVMBuildAdd(
			b, id, call_primitive(b, "__mica_local_id", ir_int(64), &dimension, 1), "");
	}
	return LLVMBuildTrunc(b, id, ir_int(32), "");
}

static void begin_item(struct lowering *lowering)
{
	LLVMBuilderRef b = lowering->b;
	LLVMValueRef item = lowering->kernel->item, group = LLVMGetParam(item, ITEM_GROUP);
	LLVMValueRef lane_zero[2];

	ir_position_after_phis(b, LLVMGetEntryBasicBlock(item));
	lowering->group =
		ir_load(b, ir_pointer(SPACE_GLOBAL),
			ir_offset(b, group, ir_i64(offsetof(struct mica_probed_group, tool))), 8);
	item_vouch_for_origin(lowering->group);
	lowering->probe =
		ir_load(b, ir_pointer(SPACE_PRIVATE),
			ir_offset(b, group, ir_i64(offsetof(struct mica_probed_group, probe))), 8);
	lane_zero[0] = linear_local_id(b);
	lane_zero[1] = ir_i32(0);
	lowering->first_item = call_primitive(b, SHUFFLE, ir_int(32), lane_zero, 2);
	lowering->lane = LLVMBuildZExt(b, LLVMGetParam(item, ITEM_LANE), ir_int(64), "");
	lowering->prologue_end = lowering->lane;
}

static LLVMValueRef lane_place(const struct lowering *lowering, LLVMValueRef field,
			       LLVMValueRef size)
{
	LLVMBuilderRef b = lowering->b;

	return ir_offset(b, ir_offset(b, lowering->group, field),
			 LLVMBuildMul(b, lowering->lane, size, ""));
}

static void pass(const struct lowering *lowering, LLVMValueRef field, LLVMValueRef value)
{
	ir_store(lowering->b, value, lane_place(lowering, field, ir_i64(8)), 8);
}

/* Return whether the tool lets this item go ahead. */
static LLVMValueRef call_tool(const struct lowering *lowering, uint32_t site)
{
	LLVMBuilderRef b = lowering->b;
	LLVMValueRef one = ir_i32(1), lane = LLVMGetParam(lowering->kernel->item, ITEM_LANE);
	LLVMValueRef args[] = { lowering->group, ir_i32(site), lowering->first_item,
				call_primitive(b, ITEM_BALLOT, ir_int(32), &one, 1),
				lowering->probe };
	LLVMValueRef vetoed = ir_call(b, lowering->call_tool, args, G_N_ELEMENTS(args));

	return LLVMBuildIsNull(b, LLVMBuildAnd(b, vetoed, LLVMBuildShl(b, one, lane, ""), ""), "");
}

static void call_tool_if(const struct lowering *lowering, LLVMValueRef marker,
			 LLVMValueRef condition, const struct site *site, LLVMValueRef operand)
{
	LLVMBuilderRef b = lowering->b;
	LLVMBasicBlockRef before = ir_split_before(marker),
			  after = LLVMGetInstructionParent(marker);
	LLVMBasicBlockRef fault = LLVMInsertBasicBlockInContext(ir_context, after, "fault");

	LLVMPositionBuilderAtEnd(b, before);
	LLVMBuildCondBr(b, condition, fault, after);
	LLVMPositionBuilderAtEnd(b, fault);
	pass(lowering, GROUP_FIELD(operands), operand);
	call_tool(lowering, table_add_site(lowering->probes, site));
	LLVMBuildBr(b, after);
	LLVMPositionBuilderBefore(b, marker);
}

/* Only the kernel knows where it has put a local variable. */
static void publish_address(const struct lowering *lowering, LLVMValueRef variable, uint32_t object)
{
	LLVMValueRef addresses;
	SCOPED_BUILDER(b);

	LLVMPositionBuilderBefore(b, lowering->prologue_end);
	addresses = ir_load(b, ir_pointer(SPACE_GLOBAL),
			    ir_offset(b, lowering->group, GROUP_FIELD(addresses)), 8);
	item_vouch_for_origin(addresses);
	ir_store(b, LLVMConstPtrToInt(variable, ir_int(64)),
		 ir_offset(b, addresses, ir_i64(8 * (int64_t)object)), 8);
}

static uint32_t variable_object(const struct lowering *lowering, LLVMValueRef variable)
{
	uint32_t first = lowering->kernel->info.argument_count;
	unsigned int index;

	if (g_ptr_array_find(lowering->variables, variable, &index))
		return first + index;
	g_ptr_array_add(lowering->variables, variable);
	if (ir_space(variable) == SPACE_LOCAL)
		publish_address(lowering, variable, first + lowering->variables->len - 1);
	return first + lowering->variables->len - 1;
}

/* The argument that @load takes from the argument block, or MICA_TOOL_NO_OBJECT. */
static uint32_t argument_object(const struct lowering *lowering, LLVMValueRef load)
{
	const struct kernel *kernel = lowering->kernel;
	LLVMValueRef offset;

	if (!LLVMIsALoadInst(load) ||
	    ir_base_object(ir_address(load)) != LLVMGetParam(kernel->item, ITEM_ARGUMENTS))
		return MICA_TOOL_NO_OBJECT;
	offset = ir_offset_from_base(lowering->b, ir_address(load));
	for (uint32_t i = 0; i < kernel->info.argument_count; i++)
		if (offset == ir_i64(kernel->arguments[i].info.offset) &&
		    kernel->arguments[i].info.kind != MICA_ARGUMENT_VALUE)
			return i;
	return MICA_TOOL_NO_OBJECT;
}

static uint32_t object_of(const struct lowering *lowering, LLVMValueRef origin)
{
	if (LLVMIsAGlobalVariable(origin))
		return variable_object(lowering, origin);
	/* See pin_local_arguments(). */
	if (ir_opcode(origin) == LLVMFreeze && LLVMIsAGetElementPtrInst(LLVMGetOperand(origin, 0)))
		origin = LLVMGetOperand(LLVMGetOperand(origin, 0), 1);
	return argument_object(lowering, origin);
}

/* A local argument is an offset from ITEM_LOCAL. A freeze ends the search for origins there. */
static void pin_local_arguments(const struct lowering *lowering, bool pin)
{
	for_each_use(use, LLVMGetParam(lowering->kernel->item, ITEM_LOCAL)) {
		LLVMValueRef argument = LLVMGetUser(use), pinned;

		if (!pin) {
			ir_replace(LLVMGetUser(LLVMGetFirstUse(argument)), argument);
			continue;
		}
		LLVMPositionBuilderBefore(lowering->b, LLVMGetNextInstruction(argument));
		pinned = LLVMBuildFreeze(lowering->b, argument, "");
		LLVMReplaceAllUsesWith(argument, pinned);
		LLVMSetOperand(pinned, 0, argument);
	}
}

static LLVMValueRef offset_in(LLVMBuilderRef b, LLVMValueRef pointer, LLVMValueRef array)
{
	/* An array whose address is never taken as a number can still be interleaved. */
	if (ir_base_object(pointer) == array)
		return ir_offset_from_base(b, pointer);
	return LLVMBuildSub(b, LLVMBuildPtrToInt(b, pointer, ir_int(64), ""),
			    LLVMBuildPtrToInt(b, array, ir_int(64), ""), "");
}

static LLVMValueRef lower_private_access(const struct lowering *lowering, LLVMValueRef marker,
					 struct site *site, const GPtrArray *arrays)
{
	LLVMBuilderRef b = lowering->b;
	LLVMValueRef size =
		site->info.size ? ir_i64(site->info.size) : LLVMGetOperand(marker, MARKER_SIZE);
	LLVMValueRef good = truth(false), offset = NULL;

	if (!(lowering->probes->kinds & MICA_PROBE_GUARDS))
		return truth(true);
	for (unsigned int i = arrays->len; i--;) {
		LLVMValueRef room = ir_i64((int64_t)origin_size(arrays->pdata[i])), fits, odd;

		offset = offset_in(b, LLVMGetOperand(marker, MARKER_OPERAND), arrays->pdata[i]);
		offset = LLVMBuildFreeze(b, offset, "");
		fits = LLVMBuildAnd(
			b, LLVMBuildICmp(b, LLVMIntULE, size, room, ""),
			LLVMBuildICmp(b, LLVMIntULE, offset, LLVMBuildSub(b, room, size, ""), ""),
			"");
		odd = LLVMBuildAnd(b, offset, ir_i64(site->info.alignment - 1), "");
		good = LLVMBuildOr(b, good, LLVMBuildAnd(b, fits, LLVMBuildIsNull(b, odd, ""), ""),
				   "");
	}
	site->info.kind = MICA_SITE_PRIVATE_FAULT;
	site->info.space = MICA_SPACE_PRIVATE;
	site->info.flags &= ~MICA_ACCESS_HAS_VALUE;
	site->info.object = variable_object(lowering, arrays->pdata[0]);
	call_tool_if(lowering, marker, LLVMBuildNot(b, good, ""), site, offset);
	return good;
}

static LLVMValueRef lower_access(const struct lowering *lowering, LLVMValueRef marker,
				 struct site *site)
{
	LLVMValueRef pointer = LLVMGetOperand(marker, MARKER_OPERAND);
	g_autoptr(GPtrArray) origins = origin_candidates(pointer);
	bool is_private = origins->len > 0;

	site->info.space = ir_space(pointer);
	for (unsigned int i = 0; i < origins->len; i++) {
		/* A structure that is passed by value, and only read. */
		if (origins->pdata[i] == LLVMGetParam(lowering->kernel->item, ITEM_ARGUMENTS))
			return truth(true);
		is_private &= LLVMIsAAllocaInst(origins->pdata[i]) != NULL;
		if (!LLVMIsAAllocaInst(origins->pdata[i]))
			site->info.object = object_of(lowering, origins->pdata[i]);
	}
	if (is_private)
		return lower_private_access(lowering, marker, site, origins);
	if (origins->len != 1)
		site->info.object = MICA_TOOL_NO_OBJECT;
	if (site->info.object == MICA_TOOL_NO_OBJECT)
		pass(lowering, GROUP_FIELD(origins),
		     origin_at_run_time(pointer, lowering->origins));
	else
		site->info.space = ir_space(origins->pdata[0]) ?: SPACE_CONSTANT;
	if (!site->info.size)
		pass(lowering, GROUP_FIELD(values), LLVMGetOperand(marker, MARKER_SIZE));
	site->info.flags |= GPOINTER_TO_UINT(g_hash_table_lookup(lowering->handover, marker));
	pass(lowering, GROUP_FIELD(operands),
	     LLVMBuildPtrToInt(lowering->b, pointer, ir_int(64), ""));
	return call_tool(lowering, table_add_site(lowering->probes, site));
}

static LLVMValueRef lower_marker(const struct lowering *lowering, LLVMValueRef marker)
{
	LLVMValueRef operand = LLVMGetOperand(marker, MARKER_OPERAND);
	struct site site = *model_of(lowering->probes, marker);

	if (!site.function) {
		table_locate(lowering->probes, &site, marker);
		site.function = table_string(lowering->probes, lowering->kernel->name);
	}
	switch (site.info.kind) {
	case MICA_SITE_LINE:
		return call_tool(lowering, site.info.object);
	case MICA_SITE_BRANCH:
		pass(lowering, GROUP_FIELD(operands), operand);
		return call_tool(lowering, site.info.object);
	case MICA_SITE_ACCESS:
		return lower_access(lowering, marker, &site);
	case MICA_SITE_ZERO_DIVISOR:
		call_tool_if(lowering, marker, LLVMBuildIsNotNull(lowering->b, operand, ""), &site,
			     ir_i64(0));
		return truth(true);
	default:
		pass(lowering, GROUP_FIELD(operands), operand);
		return call_tool(lowering, table_add_site(lowering->probes, &site));
	}
}

/* Its address may be stored, and come back as the origin of an access. */
static void list_local_variables(const struct lowering *lowering, LLVMValueRef user)
{
	for (int i = 0; i < LLVMGetNumOperands(user); i++) {
		LLVMValueRef operand = LLVMGetOperand(user, i);

		if (LLVMIsAGlobalVariable(operand) && ir_space(operand) == SPACE_LOCAL)
			variable_object(lowering, operand);
		else if (LLVMIsAConstantExpr(operand))
			list_local_variables(lowering, operand);
	}
}

static bool is_sub_group_primitive(LLVMValueRef call)
{
	return ir_calls(call, ITEM_BALLOT) || ir_calls(call, ITEM_SUB_GROUP_BARRIER) ||
	       g_str_has_prefix(ir_callee(call), ITEM_SHUFFLE_PREFIX);
}

static void lower_kernel(struct probes *probes, struct kernel *kernel, LLVMValueRef call)
{
	g_autoptr(GPtrArray) instructions = ir_instructions(kernel->item);
	g_autoptr(GPtrArray) variables = g_ptr_array_new();
	g_autoptr(GHashTable) origins = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) handover = handover_analyse(kernel->item);
	uint32_t first_site = probes->sites->len;
	SCOPED_BUILDER(b);
	struct lowering lowering = { probes,
				     kernel,
				     b,
				     call,
				     .variables = variables,
				     .origins = origins,
				     .handover = handover };

	g_hash_table_add(probes->gained_sub_groups, kernel);
	if (probes->kinds & MICA_PROBE_ALL)
		begin_item(&lowering);
	pin_local_arguments(&lowering, true);
	for (unsigned int i = 0; i < instructions->len; i++) {
		LLVMValueRef instruction = instructions->pdata[i];

		if (probes->kinds & MICA_PROBE_ACCESSES)
			list_local_variables(&lowering, instruction);
		LLVMPositionBuilderBefore(b, instruction);
		if (is_sub_group_primitive(instruction))
			g_hash_table_remove(probes->gained_sub_groups, kernel);
		else if (is_marker(instruction))
			ir_replace(instruction, lower_marker(&lowering, instruction));
		else if (ir_calls(instruction, VALUE_MARKER))
			ir_replace(instruction, lane_place(&lowering, GROUP_FIELD(values),
							   LLVMGetOperand(instruction, 0)));
	}
	pin_local_arguments(&lowering, false);
	table_add_kernel(probes, kernel, variables, first_site);
}

/* A mica_tool_probe that takes the number of a site, and the real one as its last argument. */
static LLVMValueRef declare_call_tool(LLVMModuleRef module)
{
	LLVMTypeRef types[] = { ir_pointer(SPACE_GLOBAL), ir_int(32), ir_int(32), ir_int(32),
				ir_pointer(SPACE_PRIVATE) };
	LLVMValueRef function = LLVMAddFunction(
		module, CALL_TOOL, LLVMFunctionType(ir_int(32), types, G_N_ELEMENTS(types), false));

	ir_add_attribute(function, LLVMAttributeFunctionIndex, "noinline", 0);
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "convergent", 0);
	/* Unrolling a loop with probes gains nothing, and can make a build take minutes. */
	ir_add_attribute(function, LLVMAttributeFunctionIndex, "noduplicate", 0);
	return function;
}

static void define_call_tool(LLVMValueRef function, LLVMValueRef sites)
{
	LLVMValueRef args[5], result;
	LLVMTypeRef types[4];
	SCOPED_BUILDER(b);

	LLVMSetLinkage(function, LLVMInternalLinkage);
	LLVMGetParams(function, args);
	LLVMPositionBuilderAtEnd(b, LLVMAppendBasicBlockInContext(ir_context, function, ""));
	args[1] = ir_offset(b, sites,
			    LLVMBuildMul(b, LLVMBuildZExt(b, args[1], ir_int(64), ""),
					 ir_i64(sizeof(struct mica_tool_site)), ""));
	for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
		types[i] = LLVMTypeOf(args[i]);
	result = LLVMBuildCall2(b, LLVMFunctionType(ir_int(32), types, G_N_ELEMENTS(types), false),
				args[4], args, G_N_ELEMENTS(types), "");
	LLVMSetTailCall(result, true);
	LLVMBuildRet(b, result);
}

void probes_lower(struct probes *probes, const GPtrArray *kernels)
{
	LLVMValueRef call;

	if (!probes)
		return;
	free_private_variables(probes, kernels);
	call = declare_call_tool(probes->module);
	for (unsigned int i = 0; i < kernels->len; i++)
		lower_kernel(probes, kernels->pdata[i], call);
	define_call_tool(call, table_finish(probes));
	debug_info_strip_unless_requested(probes->module);
}

void probes_choose_lanes(struct probes *probes, struct kernel *kernel)
{
	if (!probes)
		return;
	kernel->has_probes = probes->kinds & MICA_PROBE_ALL;
	kernel->info.flags &= ~MICA_KERNEL_IGNORES_GROUPS;
	if (!kernel->polls || !g_hash_table_contains(probes->gained_sub_groups, kernel))
		return;
	kernel->uses_sub_groups = false;
	for_each_block(block, kernel->item)
		for_each_instruction(call, block)
			if (is_sub_group_primitive(call))
				ir_replace(call, LLVMGetOperand(call, 0));
}
