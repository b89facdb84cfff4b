# SPDX-License-Identifier: MIT
"""darktable exports a raw photograph with denoising, bloom and local contrast."""

import re
import struct
from functools import partial

import numpy as np

from dng import write_dng
from scene import make_scene
from workload import Failure, Tolerance, Trial, Values, Workload, needs_program

WIDTH, HEIGHT = 1200, 800
# darktable's two paths treat the picture's edges differently.
MARGIN = 100

# Each module's name, the version of its parameters, and those as its C structure holds them.
HISTORY = [
    ("nlmeans", 2, struct.pack("<4f", 2, 50, 0.5, 1)),  # patch size, strength, luma, chroma
    ("bloom", 1, struct.pack("<3f", 10, 80, 25)),  # size, threshold, strength
    ("bilat", 3, struct.pack("<i4f", 1, 0.5, 0.5, 0.25, 0.5)),  # local Laplacian, and its sliders
]
# What the log calls them.
TITLES = ["astrophoto denoise", "bloom", "local contrast"]

# darktable turns PoCL off when it first meets it, unless the device has settings. These are its
# defaults, with a score that spares every driver darktable's own benchmark.
DEVICE_SETTINGS = "0 250 0 16 16 128 0 0 1.0 0.0"

SETTINGS = [
    "opencl_scheduling_profile=very fast GPU",
    "plugins/darkroom/workflow=scene-referred",
    "write_sidecar_files=never",
]


def sidecar() -> str:
    steps = "".join(
        f'<rdf:li darktable:num="{number}" darktable:operation="{name}" darktable:enabled="1"'
        f' darktable:modversion="{version}" darktable:params="{parameters.hex()}"'
        ' darktable:multi_name="" darktable:multi_priority="0"/>'
        for number, (name, version, parameters) in enumerate(HISTORY)
    )
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description rdf:about="" xmlns:darktable="http://darktable.sf.net/"'
        ' darktable:xmp_version="4" darktable:auto_presets_applied="0"'
        f' darktable:iop_order_version="2" darktable:history_end="{len(HISTORY)}">'
        f"<darktable:history><rdf:Seq>{steps}</rdf:Seq></darktable:history>"
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    )


def export(trial: Trial) -> tuple[float, Values]:
    write_dng(trial.home / "photo.dng", make_scene(WIDTH, HEIGHT) ** 2)
    (trial.home / "edits.xmp").write_text(sidecar())
    result = trial.home / "result.pfm"
    result.unlink(missing_ok=True)

    command = "darktable-cli photo.dng edits.xmp result.pfm --core -d opencl -d perf".split()
    device = re.sub(r"[^a-z0-9]", "", trial.driver.device.lower())
    # Unless OpenCL is asked for, darktable turns it off for a device that it finds slow.
    on_device = ["opencl=TRUE", f"cldevice_v4_{device}={DEVICE_SETTINGS}"]
    for setting in SETTINGS + (on_device if trial.opencl else ["opencl=FALSE"]):
        command += ["--conf", setting]
    log = trial.execute(command, as_gpu=True)

    # After an error, darktable runs one module or all of them again on the CPU.
    places = dict(re.findall(r"processed `(.+?)' on (CPU|GPU)", log))
    for name in TITLES:
        if name not in places:
            raise Failure(f"did not run {name}")
    on_cpu = [name for name in places if places[name] == "CPU"]
    if trial.opencl and on_cpu:
        raise Failure(f"fell back to its CPU code for {', '.join(on_cpu)}")
    took = re.search(r"pixel pipeline processing took ([\d.]+) secs", log)
    if not took or not result.exists():
        raise Failure("exported nothing")

    # The pixels are the end of the file.
    pixels = np.frombuffer(result.read_bytes()[-WIDTH * HEIGHT * 12 :], "<f4")
    inside = pixels.reshape(HEIGHT, WIDTH, 3)[MARGIN:-MARGIN, MARGIN:-MARGIN]
    return float(took[1]), inside.astype(np.float64)


WORKLOADS = [
    Workload(
        "darktable",
        partial(needs_program, "darktable-cli", "darktable"),
        export,
        Tolerance(0.02, mean=5e-4),
    )
]
