# SPDX-License-Identifier: MIT
"""What the tests of `mica trace` and `mica analyze` share. They run under `mica run`."""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import traceback
from itertools import count
from pathlib import Path

BUILD = Path(os.environ["MICA_BUILD"])
MICA = BUILD / "bin/mica"
OPENCL = [BUILD / "tests/traced_opencl"]
LEVEL_ZERO = [BUILD / "tests/traced_level_zero", BUILD / "tests/spirv/trace/add.spv"]
SOLVER = BUILD / "tests/traced_solver"
SCRATCH = Path(tempfile.mkdtemp(prefix="trace-"))
atexit.register(shutil.rmtree, SCRATCH, ignore_errors=True)

# The environment that selects each OpenCL driver.
DRIVERS = {
    "mica": {},
    "pocl": {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors/pocl.icd", "OCL_ICD_FILENAMES": ""},
}

_names = count()
_results = []


def scratch_file(suffix, contents=None):
    path = SCRATCH / f"{next(_names)}{suffix}"
    if contents is not None:
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return path


def run(*command, status=0, env=None, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, errors="replace",
                          env=os.environ | (env or {}), **options)
    assert done.returncode == status, f"{command} gave {done.returncode}: {done.stderr}"
    return done


def trace(program, script="", sites=False, **options):
    path = scratch_file(".trace")
    flags = [] if sites else ["--no-call-sites"]
    run(MICA, "trace", *flags, "-o", path, *program, *script.split(), **options)
    return path


def analyze(*arguments):
    return json.loads(run(MICA, "analyze", "--json", *arguments).stdout)


def timeline(*arguments):
    """The report, and the slices that Perfetto would show."""
    path = scratch_file(".json")
    report = analyze("--perfetto", path, *arguments)
    return report, [each for each in json.loads(path.read_bytes())["traceEvents"] if each["ph"] == "X"]


def counts(groups):
    total = {}
    for group in groups:
        total[group["call"]] = total.get(group["call"], 0) + group["count"]
    return total


def same(actual, expected):
    assert actual == expected, f"expected {expected!r}, got {actual!r}"


def check(name, function, *arguments):
    try:
        function(*arguments)
        _results.append(True)
        print(f"ok {len(_results)} - {name}", flush=True)
    except Exception:
        _results.append(False)
        print(f"not ok {len(_results)} - {name}")
        print("".join(f"# {line}\n" for line in traceback.format_exc().splitlines()), end="", flush=True)


def case(function):
    check(function.__name__, function)


def on_each_driver(function):
    for name, environment in DRIVERS.items():
        check(f"{function.__name__} on {name}", function, environment)


def finish():
    print(f"1..{len(_results)}")
    sys.exit(not all(_results))
