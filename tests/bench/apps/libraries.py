# SPDX-License-Identifier: MIT
"""pyFAI, silx and OpenMM are Python libraries: each row runs a script from programs/."""

import subprocess
from functools import cache, partial
from pathlib import Path

import numpy as np

from drivers import prefixes
from workload import Tolerance, Trial, Values, Workload

PROGRAMS = Path(__file__).absolute().parent / "programs"

ADVICE = {
    "pyFAI": "apt-get install python3-pyfai",
    "silx": "apt-get install python3-silx",
    "openmm": "micromamba create -p PREFIX -c conda-forge openmm, and add PREFIX to BENCH_PREFIXES",
}


@cache
def python_with(module: str) -> str:
    """The system's Python or a conda environment's, whichever has the module first."""
    test = f"import importlib.util; exit(not importlib.util.find_spec('{module}'))"
    for python in (prefix / "bin/python3" for prefix in [Path("/usr"), *prefixes()]):
        if python.exists() and not subprocess.run([python, "-I", "-c", test]).returncode:
            return str(python)
    return ""


def missing(module: str) -> str:
    return "" if python_with(module) else ADVICE[module]


def run(module: str, script: str, task: str, trial: Trial) -> tuple[float, Values]:
    result = trial.home / "result.npz"
    result.unlink(missing_ok=True)
    path = "opencl" if trial.opencl else "own"
    trial.execute([python_with(module), "-B", str(PROGRAMS / script), task, path])
    with np.load(result) as saved:
        return float(saved["seconds"]), saved["values"]


def row(module: str, script: str, task: str, tolerance: float) -> Workload:
    name = f"{module.lower()}_{task}"
    runner = partial(run, module, script, task)
    return Workload(name, partial(missing, module), runner, Tolerance(tolerance))


WORKLOADS = [
    row("pyFAI", "integrate.py", "histogram", 1e-3),
    row("pyFAI", "integrate.py", "csr", 1e-4),
    row("silx", "filter_image.py", "median", 0),
    row("silx", "filter_image.py", "convolution", 1e-5),
    row("openmm", "water_box.py", "pme", 1e-4),
]
