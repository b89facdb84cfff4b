#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Run piglit's cl profile, or with SCOPE=quick its API tests and a sample of the rest."""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
import zlib
from pathlib import Path

QUICK_SHARE = 10
TIMEOUT_S = 600
ENVIRONMENT = {
    "PIGLIT_COMPRESSION": "none",
    # There is no such platform. Otherwise ocl-icd would put ours in place of a null one, which a
    # test expects to be refused.
    "OCL_ICD_DEFAULT_PLATFORM": "99",
}


def chosen_tests():
    listing = subprocess.check_output(["piglit", "print-cmd", "--format", "{name}", "cl"], text=True)
    return [
        name
        for name in listing.splitlines()
        if os.environ.get("SCOPE") == "full"
        or not name.startswith("program@")
        or zlib.crc32(name.encode()) % QUICK_SHARE == 0
    ]


def run(names):
    with tempfile.TemporaryDirectory() as folder:
        test_list, results = Path(folder, "tests.txt"), Path(folder, "results")
        test_list.write_text("".join(name + "\n" for name in names))
        subprocess.run(
            ["piglit", "run", "--all-concurrent", "--log-level", "dummy", "--timeout",
             str(TIMEOUT_S), "--test-list", test_list, "cl", results],
            env=os.environ | ENVIRONMENT,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return json.loads((results / "results.json").read_text())["tests"]


def failed_parts(test):
    return {name for name, result in test["subtests"].items() if result == "fail"}


def main():
    wrong = tomllib.loads(Path(__file__).with_name("piglit_wrong.toml").read_text())
    names = chosen_tests()
    results = run(names)
    failed = False
    print(f"1..{len(names)}")
    for number, name in enumerate(names, 1):
        test = results[name]
        result, excuse = test["result"], wrong.get(name)
        if result == "pass":
            print(f"ok {number} - {name}")
        elif result == "skip":
            print(f"ok {number} - {name} # SKIP it does not apply to this device")
        elif result == "fail" and excuse and failed_parts(test) <= set(excuse.get("parts", ())):
            print(f"ok {number} - {name} # SKIP the test is wrong: see piglit_wrong.toml")
        else:
            failed = True
            print(f"not ok {number} - {name}: {result}", *sorted(failed_parts(test))[:8])
            for line in test["err"].splitlines()[-12:]:
                print("#", line[:200])
    return failed


sys.exit(main())
