# SPDX-License-Identifier: MIT
"""Find mica and its peers, under the names that `make bench` gives them."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

QUERY_TIMEOUT_SECONDS = 60
# How the names of settings start that choose a driver, a cache or a Python module.
DROPPED = (
    *("OCL_ICD_", "OPENCL_", "PYOPENCL_", "PYTHON", "XDG_", "DBUS_", "DISPLAY", "WAYLAND_"),
    *("MICA_CACHE", "POCL_CACHE", "POCL_KERNEL_CACHE"),
)


@dataclass
class Driver:
    name: str
    environment: dict[str, str] = field(default_factory=dict)
    launcher: list[str] = field(default_factory=list)
    device: str = ""  # as CL_DEVICE_NAME has it


# The application's own CPU code, for which the loader finds no driver.
OWN_CODE = Driver("own code", {"OCL_ICD_VENDORS": "/nonexistent/"})


def prefixes() -> list[Path]:
    return [Path(p).absolute() for p in os.environ.get("BENCH_PREFIXES", "").split(":") if p]


def environment(driver: Driver, home: Path) -> dict[str, str]:
    """Ours, less every setting that could lead to another driver or to the user's files."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(DROPPED)}
    folders = {name: str(home) for name in ("HOME", "TMPDIR")}
    for kind in ("cache", "config", "data"):
        folders[f"XDG_{kind.upper()}_HOME"] = str(home / kind)
    return kept | folders | {"LC_ALL": "C.UTF-8"} | driver.environment


def query(driver: Driver, name: str) -> str:
    """One property of the driver's first device, or nothing if it has none or hangs."""
    with tempfile.TemporaryDirectory() as home:
        command = [*driver.launcher, "clinfo", "--raw", "--device", "0:0", "--prop", name]
        try:
            output = subprocess.run(
                command,
                env=environment(driver, Path(home)),
                capture_output=True,
                text=True,
                timeout=QUERY_TIMEOUT_SECONDS,
            ).stdout
        except subprocess.TimeoutExpired:
            return ""
    found = re.search(rf"\b{name} +(.*)", output)
    return found[1].strip() if found else ""


def find_mica(build: Path) -> Driver:
    mica = Driver("mica", {"MICA_ENGINES": "cpu"}, [str(build / "bin/mica"), "run"])
    mica.device = query(mica, "CL_DEVICE_NAME")
    return mica


def find_peers(mica: Driver, wanted: tuple[str, ...]) -> list[Driver]:
    """The CPU drivers whose names start with one of the wanted words."""
    peers = []
    if "one-thread" in wanted:
        settings = mica.environment | {"MICA_THREADS": "1"}
        peers.append(Driver("one-thread", settings, mica.launcher, mica.device))
    for prefix in [Path("/"), *prefixes()]:
        installed = prefix == Path("/")
        for file in sorted(prefix.glob("etc/OpenCL/vendors/*.icd")):
            word = re.split(r"[-_.]", file.name)[0]
            if installed and word == "mica":
                continue
            peer = Driver(word, {"OCL_ICD_VENDORS": str(file), "MICA_ENGINES": "cpu"})
            if not installed:
                # The system's C++ library may be too old for this driver.
                peer.environment["LD_LIBRARY_PATH"] = str(prefix / "lib")
            version = re.match(r"\d+\.\d+", query(peer, "CL_DRIVER_VERSION"))
            peer.name += f"-{version[0] if version else '0.0'}"
            if peer.name.startswith(wanted) and "CPU" in query(peer, "CL_DEVICE_TYPE"):
                peer.device = query(peer, "CL_DEVICE_NAME")
                # Another build of mica must be what `mica run` makes of ours.
                peer.environment["MICA_DEVICE_TYPE"] = "gpu"
                peers.append(peer)
    return peers
