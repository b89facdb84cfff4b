#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Count the vectorised kernels in a program cache, and give the reasons for the others.

Run a suite with an empty XDG_CACHE_HOME, then: vectorised_share.py MICA_CC THAT_DIRECTORY
"""
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

# The end of struct mica_binary_trailer, and what is needed of the records of abi/binary.h.
MAGIC = b"MICAPROG"
TRAILER = struct.Struct("<16xQ24x8s")
PROGRAM = struct.Struct("<12xIII")
KERNEL = struct.Struct("<40xI")


def binary_in(entry: bytes) -> bytes:
    """A cache entry starts with the binary."""
    return entry[: entry.rindex(MAGIC) + len(MAGIC)]


def lanes_of_kernels(binary: bytes) -> list[int]:
    metadata, _ = TRAILER.unpack_from(binary, len(binary) - TRAILER.size)
    count, first, stride = PROGRAM.unpack_from(binary, metadata)
    return [KERNEL.unpack_from(binary, metadata + first + i * stride)[0] for i in range(count)]


def reasons(compiler: str, binary: bytes) -> list[str]:
    with tempfile.NamedTemporaryFile() as file:
        file.write(binary)
        file.flush()
        report = subprocess.check_output([compiler, "--report", file.name], text=True)
    return [line.split(": ", 2)[2] for line in report.splitlines() if "not vectorised" in line]


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    kernels = 0
    causes: Counter[str] = Counter()
    for path in Path(sys.argv[2]).glob("mica/?/*.so"):
        binary = binary_in(path.read_bytes())
        lanes = lanes_of_kernels(binary)
        kernels += len(lanes)
        if 1 in lanes:
            causes.update(reasons(sys.argv[1], binary))
    if not kernels:
        sys.exit(f"no kernel is cached under {sys.argv[2]}")
    scalar = causes.total()
    print(f"{kernels - scalar} of {kernels} kernels are vectorised: {1 - scalar / kernels:.1%}")
    for cause, count in causes.most_common():
        print(f"{count:6} {cause}")


if __name__ == "__main__":
    main()
