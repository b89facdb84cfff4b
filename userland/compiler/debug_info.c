// SPDX-License-Identifier: MIT
/*
 * The passes move code between functions, which LLVM allows only as long as those have no
 * DISubprogram. So they get one at the very end, and each kernel appears as inlined into it.
 *
 * Optimised code has lines out of order, and lacks some. So each line starts with an anchor, which
 * no pass drops or moves and which ends as one store: a breakpoint there stops when items come.
 */
#include "compiler/debug_info.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#include "compiler/cfg.h"

#define REQUEST_METADATA "mica.debug"
#define SOURCES_METADATA "mica.sources"
#define ANCHOR "llvm.sideeffect"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static char *text_of(GBytes *source)
{
	size_t size;
	const char *bytes = g_bytes_get_data(source, &size);

	return g_strndup(size ? bytes : "", size);
}

static char *name_after_first_kernel(const char *text)
{
	g_autoptr(GRegex) pattern = g_regex_new(
		"\\b(?:__)?kernel\\s+(?:__attribute__[^;{]*?)?void\\s+(?:__attribute__[^;{]*?\\)\\s+)?"
		"(?!__attribute__)(\\w+)\\s*\\(",
		G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_autofree char *kernel =
		g_regex_match(pattern, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;

	return g_strconcat(kernel ? kernel : "program", ".cl", NULL);
}

/* A debugger shows only what is on the disk. Without a cache it still has the name and the lines. */
static char *store_for_debugger(const char *name, const char *text)
{
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
	g_autofree char *folder =
		g_strdup_printf("%s/mica/sources/%.16s", g_get_user_cache_dir(), hash);
	g_autofree char *path = g_build_filename(folder, name, NULL);

	if (g_mkdir_with_parents(folder, 0700) != 0 ||
	    !g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL))
		return g_strdup(name);
	return g_steal_pointer(&path);
}

static char *name_source(const struct build_options *options, const char *path, GBytes *source)
{
	g_autofree char *text = NULL;
	g_autofree char *name = NULL;

	if (options->source_name)
		return g_strdup(options->source_name);
	if (clang_is_named_file(path))
		return g_strdup(path);
	text = text_of(source);
	name = name_after_first_kernel(text);
	return options->probes ? g_steal_pointer(&name) : store_for_debugger(name, text);
}

static GBytes *label(const char *name, GBytes *source)
{
	g_autofree char *escaped = g_strescape(name, NULL);
	GString *labelled = g_string_new(NULL);
	size_t size, skipped = strlen(BYTE_ORDER_MARK);
	const char *bytes = g_bytes_get_data(source, &size);

	if (size < skipped || memcmp(bytes, BYTE_ORDER_MARK, skipped) != 0)
		skipped = 0;
	g_string_printf(labelled, "#line 1 \"%s\"\n", escaped);
	g_string_append_len(labelled, bytes + skipped, (gssize)(size - skipped));
	return g_string_free_to_bytes(labelled);
}

GBytes *debug_info_label_source(const struct clang_job *job, const char *path, GBytes *source,
				char **name)
{
	if (!job->options->debug && !job->options->probes && !job->options->source_name)
		return g_bytes_ref(source);
	*name = name_source(job->options, path, source);
	return label(*name, source);
}

static void add_strings(LLVMModuleRef module, const char *list, const char *first,
			const char *second)
{
	LLVMMetadataRef strings[] = { LLVMMDStringInContext2(ir_context, first, strlen(first)),
				      LLVMMDStringInContext2(ir_context, second, strlen(second)) };

	LLVMAddNamedMetadataOperand(
		module, list,
		LLVMMetadataAsValue(ir_context, LLVMMDNodeInContext2(ir_context, strings, 2)));
}

void debug_info_keep_sources(LLVMModuleRef module, const struct clang_job *job, const char *name,
			     GBytes *source)
{
	g_autofree char *text = text_of(source);

	add_strings(module, SOURCES_METADATA, name, text);
	for (char **header = job->headers; header && *header; header++) {
		const char *file = strrchr(*header, '=');
		g_autofree char *header_name = g_strndup(*header, file - *header);
		g_autofree char *contents = NULL;

		if (g_file_get_contents(file + 1, &contents, NULL, NULL))
			add_strings(module, SOURCES_METADATA, header_name, contents);
	}
}

static char *string_of(LLVMValueRef node, unsigned int index)
{
	unsigned int length = 0;
	const char *text = index < LLVMGetMDNodeNumOperands(node) ?
				   LLVMGetMDString(LLVMGetOperand(node, index), &length) :
				   NULL;

	return g_strndup(text ? text : "", length);
}

/* Two objects of one program may have got the same name, and then neither text is certain. */
char *debug_info_find_source(LLVMModuleRef module, const char *name)
{
	unsigned int count = LLVMGetNamedMetadataNumOperands(module, SOURCES_METADATA);
	g_autofree LLVMValueRef *sources = g_new(LLVMValueRef, count + 1);
	LLVMValueRef found = NULL;

	LLVMGetNamedMetadataOperands(module, SOURCES_METADATA, sources);
	for (unsigned int i = 0; i < count; i++) {
		g_autofree char *candidate = string_of(sources[i], 0);

		if (strcmp(candidate, name) != 0)
			continue;
		if (found && found != sources[i])
			return NULL;
		found = sources[i];
	}
	return found ? string_of(found, 1) : NULL;
}

void debug_info_request(LLVMModuleRef module)
{
	add_strings(module, REQUEST_METADATA, "-g", "");
}

static bool is_requested(LLVMModuleRef module)
{
	return LLVMGetNamedMetadataNumOperands(module, REQUEST_METADATA) > 0;
}

void debug_info_strip_unless_requested(LLVMModuleRef module)
{
	if (!is_requested(module))
		LLVMStripModuleDebugInfo(module);
}

static void anchor_lines(LLVMBuilderRef b, LLVMBasicBlockRef block)
{
	unsigned int line = 0;

	for_each_instruction(instruction, block) {
		if (LLVMIsAPHINode(instruction) || LLVMGetDebugLocLine(instruction) <= line)
			continue;
		line = LLVMGetDebugLocLine(instruction);
		LLVMPositionBuilderBefore(b, instruction);
		LLVMSetCurrentDebugLocation2(b, LLVMInstructionGetDebugLoc(instruction));
		ir_call(b, ir_intrinsic(b, ANCHOR, NULL, 0), NULL, 0);
	}
}

void debug_info_anchor_lines(LLVMModuleRef module)
{
	SCOPED_BUILDER(b);

	if (is_requested(module))
		for_each_function(function, module)
			for_each_block(block, function)
				anchor_lines(b, block);
}

/* @location, as if its outermost function had been inlined at @root. */
static LLVMMetadataRef place_under(LLVMMetadataRef location, LLVMMetadataRef root)
{
	if (!location)
		return root;
	return LLVMDIBuilderCreateDebugLocation(
		ir_context, LLVMDILocationGetLine(location), LLVMDILocationGetColumn(location),
		LLVMDILocationGetScope(location),
		place_under(LLVMDILocationGetInlinedAt(location), root));
}

static LLVMMetadataRef first_location(LLVMValueRef function)
{
	for_each_block(block, function)
		for_each_instruction(instruction, block)
			if (LLVMInstructionGetDebugLoc(instruction))
				return LLVMInstructionGetDebugLoc(instruction);
	return NULL;
}

/* Each has a unit of its own, because a program's functions may go to several object files. */
LLVMMetadataRef debug_info_describe(LLVMValueRef function, const char *name, LLVMMetadataRef file,
				    unsigned int line)
{
	static const char version[] = "Debug Info Version";
	LLVMModuleRef module = LLVMGetGlobalParent(function);
	LLVMDIBuilderRef builder = LLVMCreateDIBuilder(module);
	LLVMMetadataRef subprogram;

	if (!LLVMGetModuleFlag(module, version, strlen(version)))
		LLVMAddModuleFlag(module, LLVMModuleFlagBehaviorWarning, version, strlen(version),
				  LLVMValueAsMetadata(ir_i32(LLVMDebugMetadataVersion())));
	LLVMDIBuilderCreateCompileUnit(builder, LLVMDWARFSourceLanguageOpenCL, file, "mica-cc",
				       strlen("mica-cc"), true, "", 0, 0, "", 0,
				       LLVMDWARFEmissionFull, 0, false, false, "", 0, "", 0);
	subprogram = LLVMDIBuilderCreateFunction(
		builder, file, name, strlen(name), "", 0, file, line,
		LLVMDIBuilderCreateSubroutineType(builder, file, NULL, 0, LLVMDIFlagZero), true,
		true, line, line ? LLVMDIFlagZero : LLVMDIFlagArtificial, true);
	LLVMDIBuilderFinalize(builder);
	LLVMDisposeDIBuilder(builder);
	LLVMSetSubprogram(function, subprogram);
	return subprogram;
}

/* Its value keeps the code generator from merging it with another line's. */
static LLVMValueRef make_instruction(LLVMValueRef anchor, LLVMValueRef slot)
{
	LLVMValueRef store;
	SCOPED_BUILDER(b);

	LLVMPositionBuilderBefore(b, anchor);
	store = LLVMBuildStore(b, ir_i32(LLVMGetDebugLocLine(anchor)), slot);
	LLVMSetVolatile(store, true);
	LLVMInstructionEraseFromParent(anchor);
	return store;
}

/*
 * gdb takes one address for a line in each inlined function, and the passes copy code. So the nth
 * copy of a line is inlined at column n. Code that has moved before its line's anchor loses the line.
 */
static void finish_instruction(LLVMValueRef instruction, LLVMMetadataRef subprogram,
			       LLVMValueRef slot, GHashTable *copies)
{
	LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction), line = NULL;
	unsigned int copy;

	if (location)
		line = LLVMDIBuilderCreateDebugLocation(ir_context, LLVMDILocationGetLine(location),
							0, LLVMDILocationGetScope(location),
							LLVMDILocationGetInlinedAt(location));
	copy = GPOINTER_TO_UINT(g_hash_table_lookup(copies, line));
	if (location && ir_calls(instruction, ANCHOR)) {
		g_hash_table_insert(copies, line, GUINT_TO_POINTER(++copy));
		instruction = make_instruction(instruction, slot);
	}
	LLVMInstructionSetDebugLoc(instruction,
				   place_under(copy ? location : NULL,
					       LLVMDIBuilderCreateDebugLocation(ir_context, 0, copy,
										subprogram, NULL)));
	/* It names the loop's lines, in their old scope. */
	LLVMSetMetadata(instruction, ir_metadata_kind("llvm.loop"), NULL);
}

static void finish_function(LLVMValueRef function)
{
	g_autoptr(GHashTable) copies = g_hash_table_new(NULL, NULL);
	LLVMMetadataRef first = first_location(function), subprogram;
	g_autoptr(GPtrArray) blocks = NULL;
	LLVMValueRef slot;
	SCOPED_BUILDER(b);

	if (!first || LLVMGetSubprogram(function))
		return;
	while (LLVMDILocationGetInlinedAt(first))
		first = LLVMDILocationGetInlinedAt(first);
	subprogram = debug_info_describe(function, ir_name(function),
					 LLVMDIScopeGetFile(LLVMDILocationGetScope(first)), 0);
	LLVMPositionBuilderAtEnd(b, LLVMGetEntryBasicBlock(function));
	slot = ir_variable(b, ir_int(32));
	blocks = cfg_blocks_in_order(function);
	for (unsigned int i = 0; i < blocks->len; i++)
		for_each_instruction(instruction, blocks->pdata[i])
			finish_instruction(instruction, subprogram, slot, copies);
}

void debug_info_finish(LLVMModuleRef module)
{
	if (is_requested(module))
		for_each_function(function, module)
			finish_function(function);
}
