# SPDX-License-Identifier: MIT
"""What a row of the benchmark is, and how its application is run on one driver."""

import math
import resource
import shutil
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from drivers import OWN_CODE, Driver, environment

TIMEOUT_SECONDS = 1800

Values = NDArray[np.float64]


class Failure(Exception):
    """A crash, a wrong result, or work that the driver did not do."""


@dataclass
class Trial:
    """One run of an application. Runs with the same home share their caches."""

    driver: Driver
    home: Path
    layer: Path
    # Of the whole process, with the compilers that it started.
    wall_seconds: float = 0
    cpu_seconds: float = 0

    @property
    def opencl(self) -> bool:
        return self.driver is not OWN_CODE

    def execute(self, command: list[str], as_gpu: bool = False) -> str:
        """Run the application in its home, see that the driver ran kernels, and return the log."""
        device_file, log = self.home / "device", self.home / "log"
        device_file.unlink(missing_ok=True)
        settings = environment(self.driver, self.home)
        settings |= {"OPENCL_LAYERS": str(self.layer), "BENCH_DEVICE_FILE": str(device_file)}
        if as_gpu:
            settings["BENCH_AS_GPU"] = "1"

        cpu, start = children_cpu_seconds(), time.perf_counter()
        try:
            with log.open("w") as file:
                status = subprocess.run(
                    self.driver.launcher + command,
                    cwd=self.home,
                    env=settings,
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=file,
                    timeout=TIMEOUT_SECONDS,
                ).returncode
        except subprocess.TimeoutExpired:
            raise Failure(f"did not end in {TIMEOUT_SECONDS} s") from None
        self.wall_seconds = time.perf_counter() - start
        self.cpu_seconds = children_cpu_seconds() - cpu

        output = log.read_text(errors="replace")
        if status:
            cause = f"crashed: {signal.strsignal(-status)}" if status < 0 else f"status {status}"
            raise Failure("\n".join([cause, *output.strip().splitlines()[-5:]]))
        device = device_file.read_text().strip() if device_file.exists() else ""
        if device != self.driver.device:
            raise Failure(f"ran on {device}" if device else "ran no kernel on the device")
        return output


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Tolerance:
    """How far values may lie from those of the application's own code."""

    largest: float
    mean: float = math.inf

    def check(self, values: Values, expected: Values) -> None:
        if values.shape != expected.shape:
            raise Failure(f"wrong result: its shape is {values.shape}, not {expected.shape}")
        errors = np.abs(values - expected)
        # A NaN fails these comparisons too.
        if not (errors.max() <= self.largest and errors.mean() <= self.mean):
            raise Failure(f"wrong result: off by {errors.max():.3g}, mean {errors.mean():.3g}")


@dataclass
class Workload:
    name: str
    # Why the application cannot run here and what to do about it, or nothing.
    missing: Callable[[], str]
    # Returns the seconds that the work took, without start-up and builds, and its result.
    run: Callable[[Trial], tuple[float, Values]]
    # None if the application has no CPU code, and `run` checks the result itself.
    tolerance: Tolerance | None

    def attempt(self, trial: Trial) -> tuple[float, Values]:
        """As `run`, but a missing or damaged result fails only this driver, not the whole race."""
        try:
            seconds, values = self.run(trial)
        except (OSError, ValueError, LookupError) as error:
            raise Failure(f"left no readable result: {error!r}") from error
        if not seconds > 0:
            raise Failure(f"reported a time of {seconds} s")
        return seconds, values


def needs_program(program: str, package: str) -> str:
    return "" if shutil.which(program) else f"apt-get install {package}"
