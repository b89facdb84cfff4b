#!/usr/bin/env -S python3 -B
# SPDX-License-Identifier: MIT
"""What tracing and analysis cost, and what the advice gains."""

import time

from harness import *

OVERHEAD = BUILD / "tests/traced_overhead"
LOOPS = {"argument": "clSetKernelArg", "launch": "OpenCL launch and clFinish",
         "fill": "Level Zero fill, wait and reset"}
TURNS = 5
TRACE = scratch_file(".trace")
QUICK = [MICA, "trace", "--no-call-sites", "-o", TRACE]


def best_of_turns(commands, field=0):
    turns = [[float(run(*command).stdout.split()[field]) for command in commands] for _ in range(TURNS)]
    return map(min, zip(*turns))


def cost_of_analysis(*flags):
    start = time.monotonic()
    process = subprocess.Popen([MICA, "analyze", *flags, TRACE], stdout=subprocess.DEVNULL)
    _, process.returncode, usage = os.wait4(process.pid, 0)
    same(process.returncode, 0)
    return time.monotonic() - start, usage.ru_maxrss / 1024


print(f"{'Tracing, ns a call':34}{'untraced':>10}{'added':>10}{'with sites':>12}")
for loop, name in LOOPS.items():
    program = [OVERHEAD, loop, 200000]
    plain, quick, sited = best_of_turns([program, QUICK + program, [MICA, "trace", "-o", TRACE, *program]])
    print(f"{name:34}{plain:10.0f}{quick - plain:10.0f}{sited - plain:12.0f}")

print(f"\n{'Analysis of launch and clFinish':34}{'file, MB':>10}{'seconds':>10}{'ns a call':>12}{'peak, MB':>10}")
for calls, options in (10**6, [[]]), (10**7, [[], ["--html", scratch_file(".html")]]):
    run(*QUICK, OVERHEAD, "launch", calls)
    for flags in options:
        seconds, megabytes = cost_of_analysis(*flags)
        print(f"{f'{calls:,} calls ' + ''.join(flags[:1]):34}{TRACE.stat().st_size / 2**20:10.0f}"
              f"{seconds:10.2f}{seconds / calls * 1e9:12.0f}{megabytes:10.0f}")

print(f"\n{'tests/trace/solver.c, ms':34}{'as it is':>10}{'advised':>10}{'ratio':>12}")
for driver, environment in DRIVERS.items():
    os.environ.update(environment)
    lines = [each["line"] for each in analyze(trace([SOLVER, 3, 4096], sites=True))["findings"]]
    plain, advised = best_of_turns([[SOLVER, 500, 4096], [SOLVER, 500, 4096, *lines]], field=1)
    print(f"{driver:34}{plain * 1e3:10.1f}{advised * 1e3:10.1f}{plain / advised:12.2f}")
