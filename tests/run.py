#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Run test programs under `mica run` and count their results.

A program reports its cases in TAP, as cmocka and kselftest do. One that prints no TAP is a single
case, judged by its exit status, where 77 means skipped. A program that crashes, hangs or stops
short of its plan fails, whatever it printed.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

DEFAULT_TIMEOUT_S = 300
EXIT_SKIPPED = 77
TAP_CASE = re.compile(r"^(not )?ok \d+\b(.*)$", re.MULTILINE)
TAP_PLAN = re.compile(r"^1\.\.(\d+)", re.MULTILINE)
TAP_SKIP = re.compile(r"#\s*SKIP", re.IGNORECASE)


@dataclass(frozen=True)
class Program:
    path: Path
    timeout_s: float

    @staticmethod
    def parse(argument: str) -> "Program":
        match = re.fullmatch(r"(.+)@([0-9.]+)", argument)
        if match:
            return Program(Path(match[1]), float(match[2]))
        return Program(Path(argument), DEFAULT_TIMEOUT_S)


@dataclass
class Result:
    program: Program
    counts: Counter[str]
    trouble: str
    output: str
    seconds: float


def summary(counts: Counter[str]) -> str:
    line = f"{counts['passed']} passed, {counts['failed']} failed"
    return f"{line}, {counts['skipped']} skipped" if counts["skipped"] else line


def judge(output: str, status: int | None) -> tuple[Counter[str], str]:
    """Count the cases, and name what else went wrong. A status of None is a timeout."""
    counts = Counter(
        "skipped" if TAP_SKIP.search(rest) else "failed" if negated else "passed"
        for negated, rest in TAP_CASE.findall(output)
    )
    planned = sum(map(int, TAP_PLAN.findall(output)))
    trouble = ""
    if status is None:
        trouble = "timed out"
    elif status < 0:
        trouble = f"killed by signal {-status} ({signal.strsignal(-status)})"
    elif counts.total() < planned:
        trouble = f"stopped after {counts.total()} of {planned} cases"
    elif not counts and status in (0, EXIT_SKIPPED):
        counts["skipped" if status else "passed"] += 1
    elif status and not counts["failed"]:
        trouble = f"exit status {status}"
    if trouble:
        counts["failed"] += 1
    return counts, trouble


def kill_group(leader: int) -> None:
    try:
        os.killpg(leader, signal.SIGKILL)
    except ProcessLookupError:
        pass


class Runner:
    def __init__(self, build: Path, scratch: Path) -> None:
        self.mica = build.resolve() / "bin" / "mica"
        self.running: set[int] = set()
        self.environment = os.environ | {
            "CMOCKA_MESSAGE_OUTPUT": "TAP",
            "MICA_BUILD": str(build.resolve()),
            "MICA_CHECK_PASSES": "1",
            "MICA_ENGINES": os.environ.get("MICA_ENGINES", "cpu"),
            "TMPDIR": str(scratch),
            "XDG_CACHE_HOME": str(scratch / "cache"),
        }

    def run(self, program: Program) -> Result:
        start = time.monotonic()
        # A file, because a stray child would hold a pipe open.
        with tempfile.TemporaryFile() as log:
            process = subprocess.Popen(
                [self.mica, "run", program.path.resolve()],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.environment,
                start_new_session=True,
            )
            self.running.add(process.pid)
            status: int | None
            try:
                status = process.wait(program.timeout_s)
            except subprocess.TimeoutExpired:
                status = None
            kill_group(process.pid)
            process.wait()
            self.running.remove(process.pid)
            log.seek(0)
            output = log.read().decode(errors="replace")
        counts, trouble = judge(output, status)
        return Result(program, counts, trouble, output, time.monotonic() - start)

    def stop(self) -> None:
        for leader in list(self.running):
            kill_group(leader)


def report(result: Result, verbose: bool) -> None:
    failed = result.counts["failed"]
    for line in result.output.splitlines():
        if failed or verbose or TAP_SKIP.search(line):
            print("    " + line)
    trouble = f": {result.trouble}" if result.trouble else ""
    print(
        f"{'FAIL' if failed else 'ok':4} {result.program.path.stem:28} "
        f"{result.counts.total():5} cases {result.seconds:6.1f} s{trouble}",
        flush=True,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--verbose", action="store_true", help="show what passing tests print")
    parser.add_argument("programs", nargs="+", type=Program.parse, metavar="PATH[@TIMEOUT_S]")
    arguments = parser.parse_args()

    total: Counter[str] = Counter()
    failures = []
    with tempfile.TemporaryDirectory(prefix="mica-test-") as scratch:
        runner = Runner(arguments.build, Path(scratch))
        pool = ThreadPoolExecutor(arguments.jobs)
        # The slowest start first, so that the others fill the time beside them.
        programs = sorted(arguments.programs, key=attrgetter("timeout_s"), reverse=True)
        try:
            for future in as_completed([pool.submit(runner.run, each) for each in programs]):
                result = future.result()
                report(result, arguments.verbose)
                total += result.counts
                if result.counts["failed"]:
                    failures.append(result.program.path.stem)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop()
            pool.shutdown()
    if failures:
        print("Failures in:", *sorted(failures))
    print(summary(total))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
