# SPDX-License-Identifier: MIT
"""Run one workload on every driver, in turns, and check each result."""

import math
from dataclasses import dataclass
from pathlib import Path

from drivers import OWN_CODE, Driver
from workload import Failure, Trial, Values, Workload


@dataclass
class Score:
    """One driver's times in seconds. They do not count if it has a failure."""

    driver: Driver
    warm: float = math.inf
    first_wall: float = math.nan
    first_cpu: float = math.nan
    failure: str = ""


def race(
    workload: Workload, drivers: list[Driver], rounds: int, folder: Path, layer: Path
) -> list[Score]:
    """A first run with empty caches, then so many warm ones. The own code's score comes first."""
    scores = [Score(driver) for driver in ([OWN_CODE] if workload.tolerance else []) + drivers]
    expected: Values | None = None

    for _ in range(1 + rounds):
        for index, score in enumerate(scores):
            if score.failure:
                continue
            # Two peers may have one name, and must not share a cache.
            copies = sum(other.driver.name == score.driver.name for other in scores[:index])
            home = folder / workload.name / (score.driver.name.replace(" ", "-") + "+" * copies)
            cold = not home.exists()
            home.mkdir(parents=True, exist_ok=True)
            trial = Trial(score.driver, home, layer)
            try:
                seconds, values = workload.attempt(trial)
                if not trial.opencl:
                    expected = values
                if workload.tolerance:
                    if expected is None:
                        raise Failure("not checked: the application's own code gave no result")
                    workload.tolerance.check(values, expected)
            except Failure as failure:
                score.failure = str(failure)
                continue
            if cold:
                score.first_wall, score.first_cpu = trial.wall_seconds, trial.cpu_seconds
            else:
                score.warm = min(score.warm, seconds)
    return scores
