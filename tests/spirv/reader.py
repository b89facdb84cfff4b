#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""The SPIR-V reader, on small modules that are assembled or compiled here.

Run by the system's Python, for which the distribution installs PyOpenCL. What spirv-as is too old
for is written as numbers, after a '!'.
"""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent / "instrument"))
from rig import BUILD, contains, run_cases, same

warnings.simplefilter("ignore")
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)

MODULE = """
OpCapability Addresses
OpCapability Kernel
OpCapability !60000
OpExtension "SPV_unheard_of"
%std = OpExtInstImport "OpenCL.std"
{imports}
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %k "k" %ids
OpDecorate %ids BuiltIn GlobalInvocationId
{notes}
%void = OpTypeVoid
%bool = OpTypeBool
%char = OpTypeInt 8 0
%int = OpTypeInt 32 0
%long = OpTypeInt 64 0
%float = OpTypeFloat 32
%long3 = OpTypeVector %long 3
%input = OpTypePointer Input %long3
%ints = OpTypePointer CrossWorkgroup %int
%signature = OpTypeFunction %void %ints
%c1 = OpConstant %int 1
%c2 = OpConstant %int 2
%c3 = OpConstant %int 3
%f2 = OpConstant %float 2
%ids = OpVariable %input Input
{types}
%k = OpFunction %void None %signature
%out = OpFunctionParameter %ints
%entry = OpLabel
%all = OpLoad %long3 %ids
%id = OpCompositeExtract %long %all 0
%i = OpUConvert %int %id
%f = OpConvertUToF %float %i
%at = OpInBoundsPtrAccessChain %ints %out %id
{body}
OpStore %at %r
OpReturn
OpFunctionEnd
"""


def output_of(*command, given):
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def assemble(body, types="", notes="", imports=""):
    """A kernel that stores the body's %r at its global id, which %id, %i and %f hold."""
    text = MODULE.format(body=body, types=types, notes=notes, imports=imports)
    return output_of("spirv-as", "--target-env", "spv1.6", "-o", "-", "-", given=text.encode())


def raw(opcode, operands):
    """An instruction by its number. The OpNop ends the one before, which might take more operands."""
    return f"\nOpNop\n!{len(operands.split()) + 1 << 16 | opcode} {operands}\nOpNop\n"


def results(module, items=4):
    values = np.zeros(items, np.int32)
    out = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    cl.Program(context, module).build(cache_dir=False).k(queue, (items,), (items,), out)
    cl.enqueue_copy(queue, values, out)
    return values.tolist()


def compiler_log(module, *options):
    with tempfile.NamedTemporaryFile() as file:
        file.write(module)
        file.flush()
        done = subprocess.run([BUILD / "bin/mica-cc", *options, file.name], capture_output=True, text=True)
    return done.returncode, done.stderr + done.stdout


def instructions_give(_, expected, *parts):
    same(results(assemble(*parts)), expected)


def of_real(text):
    return f"{text}\n%r = OpConvertFToS %int %g"


INSTRUCTIONS = [
    ("fmin_common", [0, 1, 2, 2], of_real("%g = OpExtInst %float %std fmin_common %f %f2")),
    ("fmax_common", [2, 2, 2, 3], of_real("%g = OpExtInst %float %std fmax_common %f %f2")),
    ("a signed modulus", [1, 2, 0, 1], "%n = OpISub %int %i %c2\n%r = OpSMod %int %n %c3"),
    ("a real modulus", [0, 1, 0, 1], of_real("%n = OpFNegate %float %f\n%g = OpFMod %float %n %f2")),
    (
        "integers of 128 bits",
        [0, 1, 2, 3],
        """%w = OpUConvert %wide %id
        %l = OpShiftLeftLogical %wide %w %c70
        %h = OpShiftRightLogical %wide %l %c70
        %r = OpUConvert %int %h""",
        "%wide = OpTypeInt 128 0\n%c70 = OpConstant %int 70",
    ),
    (
        "bfloat16, which has eight bits and rounds to even",
        [256, 256, 258, 260],
        "%n = OpIAdd %int %i %c256\n%b = OpConvertUToF %bfloat %n\n%r = OpConvertFToS %int %b",
        "%c256 = OpConstant %int 256" + raw(22, "%bfloat !16 !0"),
    ),
    (
        "untyped pointers",
        [3, 3, 3, 3],
        raw(4418, "%untyped %v !7 %pair %both") + raw(4419, "%untyped %p %pair %v %c1") + "%r = OpLoad %int %p",
        "%pair = OpTypeStruct %int %int\n%both = OpConstantComposite %pair %c2 %c3" + raw(4417, "%untyped !7"),
    ),
    (
        "long composites",
        [3, 3, 3, 3],
        "%r = OpCompositeExtract %int %three 2",
        """%triple = OpTypeStruct %int
        OpTypeStructContinuedINTEL %int %int
        %three = OpConstantComposite %triple %c1 %c2
        OpConstantCompositeContinuedINTEL %c3""",
    ),
    (
        "a split barrier",
        [3, 2, 1, 0],
        """%own = OpAccessChain %slot %shared %i
        OpStore %own %i
        OpControlBarrierArriveINTEL %c2 %c2 %release
        %j = OpISub %int %c3 %i
        OpControlBarrierWaitINTEL %c2 %c2 %acquire
        %other = OpAccessChain %slot %shared %j
        %r = OpLoad %int %other""",
        """%c4 = OpConstant %int 4
        %release = OpConstant %int 0x104
        %acquire = OpConstant %int 0x102
        %four = OpTypeArray %int %c4
        %slots = OpTypePointer Workgroup %four
        %slot = OpTypePointer Workgroup %int
        %shared = OpVariable %slots Workgroup""",
    ),
    (
        "a constant that only the running kernel can compute",
        [0, 0, 0, 0],
        "%r = OpCopyObject %int %low",
        """%word = OpVariable %ints CrossWorkgroup %c1
        %address = OpSpecConstantOp %int ConvertPtrToU %word
        %low = OpSpecConstantOp %int BitwiseAnd %address %c3""",
    ),
    (
        "an exported function with the name of the builtin that it uses",
        [0, 1, 2, 3],
        of_real("%n = OpFNegate %float %f\n%g = OpFunctionCall %float %own %n"),
        """%unary = OpTypeFunction %float %float
        %own = OpFunction %float None %unary
        %x = OpFunctionParameter %float
        %start = OpLabel
        %y = OpExtInst %float %std fabs %x
        OpReturnValue %y
        OpFunctionEnd""",
        'OpDecorate %own LinkageAttributes "_Z4fabsf" Export',
    ),
]


def float_controls_decide_what_is_fused():
    body = "%p = OpFMul %float %f %f\n%g = OpFAdd %float %p %f2"
    for mode, is_fused in (0, False), (0x10000, True):
        notes = "OpCapability !6029" + raw(71, f"%p !40 !{mode}") + raw(71, f"%g !40 !{mode}")
        text = compiler_log(assemble(of_real(body), notes=notes), "--isa=avx2", "--print-after=contract")[1]
        same("llvm.fma" in text, is_fused)


def clangs_output_gives(_, expected, body):
    release = next(n for n in range(30, 0, -1) if shutil.which(f"llvm-spirv-{n}") and shutil.which(f"clang-{n}"))
    source = f"kernel void k(global int *o) {{ int i = get_global_id(0); {body} }}"
    code = output_of(f"clang-{release}", *"-c -emit-llvm -target spir64 -O2 -xcl - -o -".split(), given=source.encode())
    same(results(output_of(f"llvm-spirv-{release}", "-", "-o", "-", given=code)), expected)


SOURCES = [
    ("the larger of doubles", [2, 2, 2, 3], "o[i] = max((double4)(i), 2.0).x;"),
    ("one of two vectors", [1, 2, 5, 5], "int4 a = (int4)(i + 1, i, 0, 0), c = i < 2 ? a : 5; o[i] = c[o[i] & 3];"),
    (
        "cases that share a target",
        [7, 9, 7, 0],
        "int r = 7; switch (i) { case 0: case 2: case 9: break; case 1: r = 9 + o[i]; break;"
        "default: r = atomic_inc(o + i); } o[i] = r;",
    ),
]


def string(name, text):
    codes = [*text.encode(), 0]
    return "".join(f"%{name}{i} = OpConstant %char {code}\n" for i, code in enumerate(codes)) + f"""
        %{name}_length = OpConstant %int {len(codes)}
        %{name}_type = OpTypeArray %char %{name}_length
        %{name}_pointer = OpTypePointer UniformConstant %{name}_type
        %{name}_text = OpConstantComposite %{name}_type {" ".join(f"%{name}{i}" for i in range(len(codes)))}
        %{name} = OpVariable %{name}_pointer UniformConstant %{name}_text
        """


def printf_takes_arrays_of_any_length_and_a_null_string():
    module = assemble(
        "%a = OpExtInst %int %std printf %short\n%r = OpExtInst %int %std printf %longer %c3 %null",
        string("short", "a\n") + string("longer", "b%d %s\n") + "%null = OpConstantNull %short_pointer",
    )
    with tempfile.TemporaryFile() as file:
        sys.stdout.flush()
        saved = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            results(module, 1)
            queue.finish()
            ctypes.CDLL(None).fflush(None)
        finally:
            os.dup2(saved, 1)
        file.seek(0)
        same(file.read()[:5], b"a\nb3 ")


def every_instruction_of_opencl_std_on_plain_numbers_builds():
    """Those with pointers, literals or other operands are reached through clang elsewhere."""
    grammar = json.loads(Path("/usr/include/spirv/unified1/extinst.opencl.std.100.grammar.json").read_bytes())
    others = "fract frexp ilogb ldexp lgamma_r modf nan pown remquo rootn sincos select upsample distance length"
    body = ["%v = OpCompositeConstruct %float4 %f %f %f2 %f", "%r = OpCopyObject %int %i"]
    for entry in grammar["instructions"]:
        name, number = entry["opname"], entry["opcode"]
        if name.endswith(tuple(others.split())) or 171 <= number <= 185:
            continue
        kind, value = ("%int", " %i") if 141 <= number <= 170 or number > 200 else ("%float4", " %v")
        body.append(f"%x{number} = OpExtInst {kind} %std {name}{value * len(entry['operands'])}")
    same(compiler_log(assemble("\n".join(body), "%float4 = OpTypeVector %float 4"), "--defer=1"), (0, ""))


def lines_come_from_non_semantic_debug_information(_, scope):
    module = assemble(
        f"""%in = OpExtInst %void %debug {scope}
        %line = OpExtInst %void %debug 103 %source %c42 %c42 %c3 %c3
        %r = OpIAdd %int %i %c1""",
        """%c42 = OpConstant %int 42
        %source = OpExtInst %void %debug 35 %path
        %function = OpExtInst %void %debug 20 %name %void %source %c2 %c1 %source %name %c1 %c2""",
        '%path = OpString "app.cpp"\n%name = OpString "lambda"',
        '%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.200"',
    )
    text = compiler_log(module, "--options=-g", "--print-after=limits")[1]
    contains(text, 'filename: "app.cpp"', 'name: "lambda"', "line: 42, column: 3")


def a_lacking_instruction_is_named_if_a_kernel_reaches_it():
    lacking, types = "%queue = OpGetDefaultQueue %queue_type\n", "%queue_type = OpTypeQueue\n"
    status, log = compiler_log(assemble(lacking + "%r = OpCopyObject %int %i", types))
    same(status, 1)
    contains(log, "mica lacks the SPIR-V instruction OpGetDefaultQueue")
    unused = f"%plain = OpTypeFunction %void\n%u = OpFunction %void None %plain\n%l = OpLabel\n{lacking}OpReturn\nOpFunctionEnd"
    same(results(assemble("%r = OpCopyObject %int %i", types + unused)), [0, 1, 2, 3])


def fault_is_named(words, *parts):
    status, log = compiler_log(assemble(*parts))
    same(status, 3)
    contains(log, words)


FAULTS = [
    ("is not of the result's type", "%r = OpIAdd %int %i %f"),
    ("is not defined", "%r = OpIAdd %int %i %nowhere"),
    ("has no member 3", "%r = OpCompositeExtract %int %all 3"),
    ("contains itself", "%r = OpCopyObject %int %loop", "%loop = OpSpecConstantOp %int IAdd %loop %c1"),
    ("nests too deeply", "%s = OpLoad %self %at\n%r = OpCopyObject %int %i", "%self = OpTypeStruct %self"),
]

run_cases(
    *((instructions_give, *case) for case in INSTRUCTIONS),
    float_controls_decide_what_is_fused,
    *((clangs_output_gives, *case) for case in SOURCES),
    printf_takes_arrays_of_any_length_and_a_null_string,
    every_instruction_of_opencl_std_on_plain_numbers_builds,
    (lines_come_from_non_semantic_debug_information, "in a scope", "23 %function"),
    (lines_come_from_non_semantic_debug_information, "before any scope", "101 %function %k"),
    (lines_come_from_non_semantic_debug_information, "after one", "23 %function\n%no = OpExtInst %void %debug 24"),
    a_lacking_instruction_is_named_if_a_kernel_reaches_it,
    *((fault_is_named, *case) for case in FAULTS),
)
