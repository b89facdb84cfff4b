# SPDX-License-Identifier: MIT
"""FFmpeg passes a few frames of video through a filter, or through the OpenCL filter like it."""

import re
from functools import partial

import numpy as np
from numpy.typing import NDArray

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

# From the PQ curve of HDR video to that of a display. The OpenCL filter also adapts to the brightness
# of earlier frames, which its counterpart cannot. So the picture is too dark for that to take effect.
HDR = "setparams=range=tv:color_primaries=bt2020:color_trc=smpte2084:colorspace=bt2020nc"
CURVE = "tonemap=hable:desat=0:peak=1"
TONEMAP_OPENCL = f"tonemap_opencl={CURVE}:t=bt709:p=bt709:m=bt709:r=tv:format=nv12"
TONEMAP = (
    "format=yuv420p10le,zscale=t=linear:npl=100:p=bt709,format=gbrpf32le,"
    f"tonemap={CURVE},zscale=t=bt709:m=bt709:r=tv,format=yuv420p"
)


def run_filters(chain: str, video: bytes, pixel_format: str, trial: Trial) -> tuple[float, bytes]:
    """Return the time of the quickest frame, and the video that came out."""
    (trial.home / "video.yuv").write_bytes(video)
    result = trial.home / "result.yuv"
    result.unlink(missing_ok=True)

    command = "ffmpeg -hide_banner -nostats".split()
    if trial.opencl:
        command += "-init_hw_device opencl=device:0.0 -filter_hw_device device".split()
    command += f"-f rawvideo -pix_fmt {pixel_format} -s {WIDTH}x{HEIGHT} -i video.yuv".split()
    log = trial.execute([*command, "-vf", f"bench=start,{chain},bench=stop", result.name])

    seconds = [float(figure) for figure in re.findall(r"\] t:([\d.]+)", log)]
    if len(seconds) != FRAMES:
        raise Failure(f"filtered {len(seconds)} frames, not {FRAMES}")
    return min(seconds), result.read_bytes()


def inside(planes: NDArray[np.uint8]) -> Values:
    return planes[:, MARGIN:-MARGIN, MARGIN:-MARGIN].astype(np.float64)


def filter_video(name: str, options: str, trial: Trial) -> tuple[float, Values]:
    frames = [make_scene(WIDTH, HEIGHT, seed).transpose(2, 0, 1) for seed in range(FRAMES)]
    video = (np.array(frames) * 255).astype(np.uint8).tobytes()
    chain = f"{name}={options}"
    if trial.opencl:
        chain = f"hwupload,{name}_opencl={options},hwdownload,format=yuv444p"
    seconds, result = run_filters(chain, video, "yuv444p", trial)
    shape = (WIDTH, HEIGHT) if name == "transpose" else (HEIGHT, WIDTH)
    return seconds, inside(np.frombuffer(result, np.uint8).reshape(FRAMES * 3, *shape))


def hdr_frame(seed: int) -> bytes:
    """In P010, with one tint: the two filters resample colour differently."""
    luma = 0.15 + 0.3 * make_scene(WIDTH, HEIGHT, seed)[:, :, 0]
    chroma = np.tile([500, 520], WIDTH * HEIGHT // 4)
    return (np.append(luma * 1023, chroma).astype("<u2") << 6).tobytes()


def map_tones(trial: Trial) -> tuple[float, Values]:
    """Only the luma is compared, which comes first in either format."""
    chain = f"hwupload,{TONEMAP_OPENCL},hwdownload,format=nv12" if trial.opencl else TONEMAP
    video = b"".join(map(hdr_frame, range(FRAMES)))
    seconds, result = run_filters(f"{HDR},{chain}", video, "p010le", trial)
    frames = np.frombuffer(result, np.uint8).reshape(FRAMES, HEIGHT * 3 // 2, WIDTH)
    return seconds, inside(frames[:, :HEIGHT])


missing = partial(needs_program, "ffmpeg", "ffmpeg")

WORKLOADS = [
    Workload(f"ffmpeg_{name}", missing, partial(filter_video, name, options), tolerance)
    for name, options, tolerance in FILTERS
] + [Workload("ffmpeg_tonemap", missing, map_tones, Tolerance(1))]
