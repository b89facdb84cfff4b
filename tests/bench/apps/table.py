# SPDX-License-Identifier: MIT
"""Print a workload's scores, and mica's speed against the others."""

import math

from drivers import OWN_CODE
from race import Score

HEADINGS = ("warm, ms", "first, s", "first, CPU s")


def times(score: Score) -> list[float]:
    return [score.warm * 1e3, score.first_wall, score.first_cpu]


def print_line(label: str, figures: list[float], unit: str = "", remark: str = "") -> None:
    cells = [f"{figure:.2f}{unit}" if math.isfinite(figure) else "-" for figure in figures]
    print(f"  {label:28}" + "".join(f"{cell:>14}" for cell in cells) + f"   {remark}".rstrip())


def print_lead(label: str, mica: Score, rivals: list[Score]) -> None:
    """Each column against the rival that is best in it. Above 1, mica is faster."""
    if mica.failure or not rivals:
        return
    columns = zip(*map(times, rivals))
    best = [min(filter(math.isfinite, column), default=math.nan) for column in columns]
    leads = [
        theirs / ours if math.isfinite(ours) else math.nan
        for theirs, ours in zip(best, times(mica))
    ]
    print_line(f"mica against {label}", leads, "x")


def print_scores(name: str, scores: list[Score], mica: Score) -> None:
    print(f"\n{name:30}" + "".join(f"{heading:>14}" for heading in HEADINGS) + "   ran on")
    for score in scores:
        if score.failure:
            print(f"  {score.driver.name:28}FAILED: " + score.failure.replace("\n", "\n      "))
        else:
            print_line(score.driver.name, times(score), remark=score.driver.device or "no device")
    rivals = [score for score in scores if score is not mica and not score.failure]
    print_lead("the best peer", mica, [score for score in rivals if score.driver is not OWN_CODE])
    print_lead("own code", mica, [score for score in rivals if score.driver is OWN_CODE])
