// SPDX-License-Identifier: MIT
#include "compiler/ir/debug_info.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define REQUEST_METADATA "mica.debug"

void debug_info_request(LLVMModuleRef module)
{
	ir_add_named_pair(module, REQUEST_METADATA, "-g", "");
}

bool debug_info_is_requested(LLVMModuleRef module)
{
	return LLVMGetNamedMetadataNumOperands(module, REQUEST_METADATA) > 0;
}

void debug_info_strip_unless_requested(LLVMModuleRef module)
{
	if (!debug_info_is_requested(module))
		LLVMStripModuleDebugInfo(module);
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
