# SPDX-License-Identifier: MIT
"""FFmpeg passes a few frames of video through a filter, or through the OpenCL filter like it."""

import re
from functools import partial

import numpy as np

from scene import make_scene
from workload import Failure, Tolerance, Trial, Values, Workload, needs_program

WIDTH, HEIGHT, FRAMES = 640, 360, 4
# The two kinds of filter treat the picture's edges differently.
MARGIN = 16

SHARPEN = ":".join(["0 -1 0 -1 5 -1 0 -1 0"] * 3)

# Each filter, its options, and by how many of the 256 levels its two versions may differ. Those of
# nlmeans and unsharp weigh and round differently, so only their mean tells right from wrong.
FILTERS = [
    ("avgblur", "sizeX=5", Tolerance(1)),
    ("convolution", SHARPEN, Tolerance(1)),
    ("nlmeans", "s=5:p=5:r=7", Tolerance(12, mean=0.06)),
    ("sobel", "scale=1", Tolerance(1)),
    ("transpose", "dir=clock", Tolerance(0)),
    ("unsharp", "lx=5:ly=5:la=1", Tolerance(5, mean=0.13)),
]


def filter_video(name: str, options: str, trial: Trial) -> tuple[float, Values]:
    frames = [make_scene(WIDTH, HEIGHT, seed).transpose(2, 0, 1) for seed in range(FRAMES)]
    (np.array(frames) * 255).astype(np.uint8).tofile(trial.home / "video.yuv")
    result = trial.home / "result.yuv"
    result.unlink(missing_ok=True)

    command = "ffmpeg -hide_banner -nostats".split()
    chain = f"{name}={options}"
    if trial.opencl:
        command += "-init_hw_device opencl=device:0.0 -filter_hw_device device".split()
        chain = f"hwupload,{name}_opencl={options},hwdownload,format=yuv444p"
    command += f"-f rawvideo -pix_fmt yuv444p -s {WIDTH}x{HEIGHT} -i video.yuv".split()
    log = trial.execute([*command, "-vf", f"bench=start,{chain},bench=stop", result.name])

    seconds = [float(figure) for figure in re.findall(r"\] t:([\d.]+)", log)]
    pixels = np.fromfile(result, np.uint8)
    if len(seconds) != FRAMES or pixels.size != FRAMES * 3 * WIDTH * HEIGHT:
        raise Failure(f"did not write {FRAMES} frames")
    planes = pixels.reshape(FRAMES * 3, -1, HEIGHT if name == "transpose" else WIDTH)
    return min(seconds), planes[:, MARGIN:-MARGIN, MARGIN:-MARGIN].astype(np.float64)


WORKLOADS = [
    Workload(
        f"ffmpeg_{name}",
        partial(needs_program, "ffmpeg", "ffmpeg"),
        partial(filter_video, name, options),
        tolerance,
    )
    for name, options, tolerance in FILTERS
]
