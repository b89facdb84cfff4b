#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Check that includes point down the layers, and that each source names its licence."""

import re
import sys
from pathlib import Path

# Each part, and the parts right below it. It may include from any that it can reach.
BELOW: dict[str, list[str]] = {
    "uapi": [],
    "kmod": ["kmod/streamer"],
    "kmod/streamer": ["uapi"],
    "userland/base": [],
    "userland/abi": ["userland/base"],
    "userland/compiler": ["userland/abi"],
    "userland/instrument": ["userland/abi"],
    "userland/engine": ["userland/abi", "uapi"],
    "userland/device": ["userland/engine", "kmod/streamer"],
    "userland/batch": ["userland/device"],
    "userland/runtime": ["userland/batch"],
    "userland/opencl": ["userland/runtime"],
    "userland/level_zero": ["userland/runtime"],
    "userland/trace": ["userland/base"],
    "userland/trace/record": ["userland/trace"],
    "userland/trace/analysis": ["userland/trace"],
    "tools": ["userland/trace/record", "userland/trace/analysis", "userland/runtime", "userland/instrument"],
    "examples": [],
    "packaging": [],
    "tests": ["uapi"],
    "tests/fuzz": ["tests/unit"],
    "tests/reliability": ["tests/unit"],
    "tests/instrument": ["tests", "userland/abi"],
    "tests/vm": ["tests", "userland/batch"],
    "tests/unit": ["tests", "tools", "userland/compiler", "userland/opencl", "userland/level_zero"],
}
# Public headers, which applications and tests include as the driver does.
PUBLIC = {"userland/level_zero/current_abi.h", "userland/opencl/cl_perf_counters_mica.h"}
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')
LICENSED = {".c", ".h", ".cl", ".py", ".sh"}


def part_of(path: Path) -> str | None:
    return next((str(folder) for folder in path.parents if str(folder) in BELOW), None)


def reachable(part: str) -> set[str]:
    return {part}.union(*map(reachable, BELOW[part]))


def resolve(name: str, source: Path) -> Path | None:
    """The file in the tree that an include names; None for one that the build makes or finds."""
    for folder in source.parent, Path(), Path("userland"):
        if (folder / name).is_file():
            return (folder / name).resolve().relative_to(Path.cwd())
    return None


def check(source: Path) -> list[str]:
    lines = source.read_text(errors="replace").splitlines()
    faults = []
    if not any("SPDX-License-Identifier:" in line for line in lines[:2]):
        faults.append(f"{source}:1: no SPDX-License-Identifier")
    part = part_of(source)
    if part is None:
        return [*faults, f"{source}:1: its folder has no layer in {sys.argv[0]}"]
    for number, line in enumerate(lines, 1):
        match = INCLUDE.match(line)
        header = resolve(match[1], source) if match else None
        if header and str(header) not in PUBLIC and part_of(header) not in reachable(part):
            faults.append(f"{source}:{number}: {header} is not in a layer below {part}")
    return faults


def main() -> int:
    files = (path for folder in sys.argv[1:] for path in sorted(Path(folder).rglob("*")))
    faults = [fault for path in files if path.suffix in LICENSED for fault in check(path)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
