#!/usr/bin/python3 -B
# SPDX-License-Identifier: MIT
"""Race mica against the other OpenCL drivers, and against each application's own CPU code.

Peers are the CPU drivers in /etc/OpenCL/vendors, and in etc/OpenCL/vendors under each of the
colon-separated folders in BENCH_PREFIXES. OpenMM is looked for in those folders too.
"""

import argparse
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path

import darktable
import ffmpeg
import hashcat
import libraries
from drivers import find_mica, find_peers
from race import race
from table import print_scores

WORKLOADS = libraries.WORKLOADS + ffmpeg.WORKLOADS + hashcat.WORKLOADS + darktable.WORKLOADS


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("patterns", nargs="*", metavar="PATTERN", help="picks rows by name or by application")
    add("--peers", metavar="A,B", default="", help="only these, as in `make bench`")
    add("--rounds", metavar="N", type=int, default=2, help="warm runs for each driver (default 2)")
    add("--keep", metavar="FOLDER", type=Path, help="keep logs, results and caches there")
    add("--check", action="store_true", help="check mica's results once, and print TAP")
    add("--list", action="store_true", help="name the rows")
    add("--build", metavar="FOLDER", type=Path, default="build", help="where mica was built")
    options = parser.parse_intermixed_args()
    if options.rounds < 1:
        parser.error("--rounds takes a positive number")
    for pattern in options.patterns:
        if not any(matches(workload.name, pattern) for workload in WORKLOADS):
            parser.error(f"no row is called '{pattern}': see --list")
    return options


def matches(name: str, pattern: str) -> bool:
    return fnmatch(name, pattern) or name.startswith(f"{pattern}_")


def run(options: argparse.Namespace, folder: Path) -> bool:
    """Return whether mica passed."""
    patterns = options.patterns or ["*"]
    chosen = [w for w in WORKLOADS if any(matches(w.name, pattern) for pattern in patterns)]
    if options.list:
        print("\n".join(workload.name for workload in chosen))
        return True

    build = options.build.absolute()
    layer = build / "tests/bench_apps_layer.so"
    # The loader skips a missing layer in silence, and then no run would seem to launch a kernel.
    if not layer.exists():
        sys.exit(f"{layer} is not built: use `make bench-apps`")
    mica = find_mica(build)
    if not mica.device:
        sys.exit(f"clinfo finds no device under {build}/bin/mica run")
    alone = options.check or options.peers == "mica"
    drivers = [mica] + ([] if alone else find_peers(mica, tuple(options.peers.split(","))))
    # Otherwise a slip of the keyboard would show only after a race of many minutes.
    for word in [] if alone else filter(None, options.peers.split(",")):
        if not any(driver.name.startswith(word) for driver in drivers):
            sys.exit(f"no peer's name starts with '{word}': is its prefix in BENCH_PREFIXES?")
    rounds = 0 if options.check else options.rounds
    failed = []

    for number, workload in enumerate(chosen, 1):
        if advice := workload.missing():
            tap = f"ok {number} - {workload.name} # SKIP {advice}"
            print(tap if options.check else f"\n{workload.name} is skipped: {advice}")
            continue
        scores = race(workload, drivers, rounds, folder, layer)
        ours = next(score for score in scores if score.driver is mica)
        if ours.failure:
            failed.append(workload.name)
        if options.check:
            print(f"{'not ok' if ours.failure else 'ok'} {number} - {workload.name}")
            for score in scores:
                for line in score.failure.splitlines():
                    print(f"# {score.driver.name}: {line}")
        else:
            print_scores(workload.name, scores, ours)
        sys.stdout.flush()

    if options.check:
        print(f"1..{len(chosen)}")
    elif failed:
        print(f"\nmica FAILED: {' '.join(failed)}")
    return not failed


if __name__ == "__main__":
    arguments = parse_options()
    with tempfile.TemporaryDirectory(prefix="mica-apps-") as scratch:
        sys.exit(0 if run(arguments, (arguments.keep or Path(scratch)).absolute()) else 1)
