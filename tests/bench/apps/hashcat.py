# SPDX-License-Identifier: MIT
"""hashcat searches all strings of a few digits for some whose hashes we give it."""

import ctypes
import hashlib
import json
import os
import pwd
from functools import partial
from pathlib import Path

import numpy as np

from workload import Failure, Trial, Values, Workload, needs_program

# The algorithm, hashcat's number for it, and the digits that make about a second of work.
MODES = [("md5", 0, 8), ("sha256", 1400, 8), ("sha512", 1700, 7), ("bcrypt", 3200, 3)]


def missing() -> str:
    # hashcat finds this folder through the password file, whatever HOME says.
    old_profile = Path(pwd.getpwuid(os.getuid()).pw_dir) / ".hashcat"
    if old_profile.exists():
        return f"it would write to {old_profile}; move that folder away"
    return needs_program("hashcat", "hashcat")


def digest(algorithm: str, text: str) -> str:
    if algorithm != "bcrypt":
        return hashlib.new(algorithm, text.encode()).hexdigest()
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    # With one salt for all strings, each candidate is hashed once.
    return str(crypt(text.encode(), b"$2a$05$" + b"mica" * 5 + b"..").decode())


def search(algorithm: str, mode: int, digits: int, trial: Trial) -> tuple[float, Values]:
    count = 10**digits
    # The last candidate is among them, so that the search runs to the end.
    numbers = [*np.random.default_rng(1).integers(0, count, 31), count - 1]
    texts = {f"{number:0{digits}}" for number in numbers}
    expected = {f"{digest(algorithm, text)}:{text}" for text in texts}
    hashes = sorted(line.split(":")[0] for line in expected)
    (trial.home / "hashes").write_text("\n".join(hashes) + "\n")
    found = trial.home / "found"
    found.write_text("")

    log = trial.execute(
        f"hashcat --hash-type {mode} --attack-mode 3 --optimized-kernel-enable --markov-disable"
        " --workload-profile 3 --opencl-device-types 1,2 --force --backend-ignore-cuda"
        " --backend-ignore-hip --hwmon-disable --potfile-disable --restore-disable"
        f" --quiet --status --status-json --outfile found hashes {'?d' * digits}".split()
    )
    if wrong := expected ^ set(found.read_text().split()):
        raise Failure(f"wrong result: {len(wrong)} strings are missed or false")
    reports = [line for line in log.splitlines() if line.startswith("{")]
    speed = json.loads(reports[-1])["devices"][0]["speed"] if reports else 0
    if not speed:
        raise Failure("reported no speed")
    return count / speed, np.empty(0)


WORKLOADS = [
    Workload(f"hashcat_{mode[0]}", missing, partial(search, *mode), None) for mode in MODES
]
