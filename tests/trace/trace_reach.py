#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: MIT
"""A wait stays if the kernel can print or reach the host's memory, however its code says so."""

from bisect import bisect

from atp_writer import Atp
from harness import *

REACH = BUILD / "tests/traced_reach"
SOURCE, MODULE = Path("tests/trace/reach.cl"), BUILD / "tests/spirv/trace/reach.spv"
PARAMETERS = "(global ulong *table, ulong2 words)"

HARMLESS = ["plain", "plain=host", "moves_its_pointer", "by_value"]
VISIBLE = ["pasted_print", "traps", "by_value=host", "from_buffer", "disguised=host", "by_builtin", "by_copy"]


def judged(how, path, kernels, options="", **settings):
    """The kernels whose wait is reported, and the notes."""
    report, slices = timeline(trace([REACH, how, path, options, *kernels], **settings))
    starts = sorted(each["ts"] for each in slices if each["name"] == "clGetContextInfo")
    found = sorted(bisect(starts, each["ts"]) - 1 for each in slices if each["cat"] == "finding")
    assert not any(finding["lacks_code"] for finding in report["findings"])
    return [kernels[i] for i in found], report["notes"]


def is_kept_as_unknown(*arguments, **settings):
    found, notes = judged(*arguments, **settings)
    return not found and "does not show what that code can reach" in notes[0]


@on_each_driver
def each_kernel_of_a_source_is_judged_by_its_own_code(env):
    same(judged("source", SOURCE, HARMLESS + VISIBLE, env=env), (HARMLESS, []))


@case
def binaries_and_modules_are_judged_as_their_source_is():
    for how, path in ("binary", SOURCE), ("il", MODULE):
        same(judged(how, path, [*HARMLESS, "by_value=device", *VISIBLE]), ([*HARMLESS, "by_value=device"], []))


@case
def pointers_in_structures_and_variables_are_followed():
    source = scratch_file(".cl", f"""
        struct words {{ long n; global int *p; }};
        global int *global kept;
        global int count;
        kernel void member(global ulong *table, struct words w) {{ if (w.p) *w.p += 1; }}
        kernel void counts{PARAMETERS} {{ count++; }}
        kernel void keeps{PARAMETERS} {{ kept = (global int *)words.y; }}
        kernel void uses{PARAMETERS} {{ *kept += 1; }}""")
    kernels = ["member", "member=device", "counts", "keeps=host", "member=host", "uses"]
    same(judged("source", source, kernels, "-cl-std=CL2.0"), (kernels[:4], []))


@on_each_driver
def a_header_or_an_option_can_print(env):
    (SCRATCH / "log.h").write_text('#define LOG(x) printf("%d", x)\n')
    source = scratch_file(".cl", f"""
        #include "log.h"
        kernel void logs{PARAMETERS} {{ if (words.x) LOG(1); }}
        kernel void says{PARAMETERS} {{ if (words.x) SAY("x"); }}
        kernel void quiet{PARAMETERS} {{
        #ifdef DEBUG
            LOG(2);
        #endif
        }}""")
    same(judged("source", source, ["logs", "says", "quiet"], f"-I{SCRATCH} -DSAY=printf", env=env), (["quiet"], []))


@case
def a_linked_function_can_print():
    source = scratch_file(".cl", f"""
        void report(int n);
        kernel void reports{PARAMETERS} {{ report(words.x); }}
        kernel void quiet{PARAMETERS} {{ table[3]++; }}""")
    same(judged("linked", source, ["reports", "quiet"]), (["quiet"], []))
    assert is_kept_as_unknown("linked", source, ["reports", "quiet"], env=DRIVERS["pocl"])


@case
def what_only_another_driver_knows_keeps_its_waits():
    source = scratch_file(".cl", f"""
        kernel void k{PARAMETERS} {{
        #ifndef __SPIR__
            if (words.x) printf("x");
        #endif
        }}""")
    same(judged("source", source, ["k"]), (["k"], []))
    assert is_kept_as_unknown("source", source, ["k"], env=DRIVERS["pocl"])
    assert is_kept_as_unknown("binary", scratch_file(".cl", f"kernel void k{PARAMETERS} {{}}"), ["k"], env=DRIVERS["pocl"])


def reach_of(source, mode="--reach", options="", status=0):
    return run(BUILD / "bin/mica-cc", mode, "--options", options, "-o", "/dev/stdout",
               scratch_file(".cl", source), status=status).stdout


@case
def code_under_a_drivers_macro_is_not_portable():
    (SCRATCH / "vendor.h").write_text("#if defined(__NV_CL_C_VERSION)\n#define SAY printf\n#endif\n")
    for status, options, text in [
        (1, "", "#ifdef cl_khr_fp64\ntypedef double real;\n#endif"),
        (1, "", "#if 0\n#elif __OPENCL_VERSION__ < 200\n#else\ntypedef int n;\n#endif"),
        (1, "", "#define NEW (__OPENCL_C_VERSION__ > 120)\n#if /* a\n */ 1 && \\\n NEW\n#define X\n#endif"),
        (1, "", "#define HAS(x) cl_##x\n#if HAS(khr_fp16)\n#if 1\n#endif\n#define X\n#endif"),
        (1, "", 'constant char s[] = "\\"/*";\n#ifdef __AMD__\n#define X\n#endif // */'),
        (1, "-DCPU=__x86_64__", "#if CPU\n#define X\n#endif"),
        (1, f"-I{SCRATCH}", '#include "vendor.h"'),
        (0, "", "#if __OPENCL_VERSION__ < 120\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\ntypedef int n;"),
        (0, "", "#ifndef _MINE_H\n#define _MINE_H\ntypedef int n;\n#endif // __cplusplus"),
        (0, "", "#ifdef __OPENCL_VERSION__\ntypedef int n;\n#endif"),
        (0, "-DWIDTH=4", "#if WIDTH > 2 /* as on __AMD__ */\ntypedef int n;\n#endif"),
    ]:
        same(reach_of(f"{text}\nkernel void k() {{}}", "--portable-reach", options, status), "" if status else "0 =k\n")


@case
def the_compiler_names_the_words_that_are_addresses():
    for text, expected in [
        ("kernel void k(int n, global int *unused, local int *l, constant int *c) { l[n] = *c; }", "0 3.0"),
        ("kernel void k(write_only image2d_t i) { write_imagef(i, (int2)0, (float4)1); }", "0 0.0"),
        ("global int n; kernel void k() { n++; }", "2"),
        ("kernel void k() { *(global int *)0x12340000 = 1; }", "4"),
        ("kernel void k(ulong at) { ((global char *)0)[at] = 1; }", "4"),
        ("struct __attribute__((packed)) s { char c; ulong p; }; kernel void k(struct s s) { *(global int *)s.p = 1; }", "4"),
        ("struct s { global int *p[4]; }; kernel void k(struct s s, int i) { *s.p[i] = 1; }", "4"),
    ]:
        same(reach_of(text, options="-cl-std=CL2.0"), f"{expected} =k\n")
    reach_of("void elsewhere(void); kernel void k() { elsewhere(); }", status=1)


def is_reported_in_atp(create, options="", value="4;[0x1]", before=()):
    atp = Atp()
    atp.queue("0x10")
    for call in [*before, (*create, "0x20"), ("clBuildProgram", f'0x20;0;NULL;"{options}";NULL;NULL'),
                 ("clCreateKernel", '0x20;"step";NULL', "0x30"), ("clSetKernelArg", f"0x30;0;{value}")]:
        atp.call(*call)
    atp.launch("0x10")
    atp.call("clFinish", "0x10")
    atp.launch("0x10")
    findings = analyze(scratch_file(".atp", str(atp)))["findings"]
    assert all(finding["lacks_code"] for finding in findings)
    return bool(findings)


@case
def an_atp_file_gets_advice_only_for_plain_source():
    def source(text):
        return "clCreateProgramWithSource", f'0x1;1;["{text}"];NULL;NULL'

    plain = source("kernel void step")
    assert is_reported_in_atp(plain, "-cl-std=CL1.2 -DN=4")
    for text in "printf(", "#include <log.h>", "#define P(a, b) a##b":
        assert not is_reported_in_atp(source(text)), text
    for options in "-I.", "-DLOG=printf", "-cl-std=CL2.0":
        assert not is_reported_in_atp(plain, options), options
    assert not is_reported_in_atp(("clCreateProgramWithBinary", "0x1;1;[0x2];[64];[0x5000];NULL;NULL"))
    assert not is_reported_in_atp(("clCreateProgramWithIL", "0x1;0x5000;64;NULL"))
    for value in "16;[0x1]", "16;0x7FFD0010", "8;[0x55550010]":
        assert not is_reported_in_atp(plain, value=value), value
    assert is_reported_in_atp(plain, value="256;NULL")
    assert not is_reported_in_atp(plain, before=[("clSVMAlloc", "0x1;0;64;0", "0x9000")])


@case
def a_trace_of_version_1_gets_advice_only_for_plain_source():
    # Five runs of reach.c: a plain kernel, then one that is given a host address, prints through a
    # header, comes from a binary, and comes from SPIR-V. The first is called plain.
    path = "tests/data/trace-v1-reach.bin"
    report = analyze(path)
    same([(f["before"], f["count"], f["lacks_code"]) for f in report["findings"]], [("plain", 1, True)])
    same(report["commands"], 10)
    assert "keep it if a kernel prints" in run(MICA, "analyze", path).stdout


finish()
