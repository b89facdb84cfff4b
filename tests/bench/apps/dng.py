# SPDX-License-Identifier: MIT
"""Write a scene as a camera with a Bayer sensor would record it, in Adobe's DNG format."""

import struct
from pathlib import Path

import numpy as np

from workload import Values

# TIFF's types of field, and how struct packs one of their numbers.
BYTE, ASCII, SHORT, LONG, RATIONAL, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 10
FORMATS = {BYTE: "B", ASCII: "B", SHORT: "H", LONG: "I", RATIONAL: "I", SIGNED_RATIONAL: "i"}

HEADER_SIZE = 8
WHITE = 65535
RED, GREEN, BLUE = range(3)
PATTERN = [RED, GREEN, GREEN, BLUE]
# The sensor's primaries are those of sRGB. In thousandths.
XYZ_TO_SENSOR = [3240, -1537, -499, -969, 1876, 42, 56, -204, 1057]


def write_dng(path: Path, scene: Values) -> None:
    """The scene has rows, columns and three colours, with values from 0 to 1."""
    height, width, _ = scene.shape
    mosaic = np.empty((height, width), "<u2")
    for index, colour in enumerate(PATTERN):
        row, column = divmod(index, 2)
        mosaic[row::2, column::2] = scene[row::2, column::2, colour] * WHITE

    fields = [
        (254, LONG, [0]),  # the main image
        (256, LONG, [width]),
        (257, LONG, [height]),
        (258, SHORT, [16]),  # bits to a sample
        (259, SHORT, [1]),  # no compression
        (262, SHORT, [32803]),  # a colour filter array
        (271, ASCII, list(b"mica\0")),  # maker
        (272, ASCII, list(b"bench\0")),  # model
        (273, LONG, [HEADER_SIZE]),  # where the pixels start
        (277, SHORT, [1]),  # samples to a pixel
        (278, LONG, [height]),  # rows to a strip
        (279, LONG, [mosaic.nbytes]),
        (33421, SHORT, [2, 2]),  # the pattern's size
        (33422, BYTE, PATTERN),
        (50706, BYTE, [1, 4, 0, 0]),  # DNG's version
        (50708, ASCII, list(b"mica bench\0")),  # unique model
        (50717, LONG, [WHITE]),
        (50721, SIGNED_RATIONAL, [part for value in XYZ_TO_SENSOR for part in (value, 1000)]),
        (50728, RATIONAL, [1, 1] * 3),  # white balance
        (50778, SHORT, [21]),  # the matrix is for D65 light
    ]
    body, directory = mosaic.tobytes(), struct.pack("<H", len(fields))
    for tag, kind, numbers in fields:
        data = struct.pack(f"<{len(numbers)}{FORMATS[kind]}", *numbers)
        if len(data) > 4:
            # A long value lies elsewhere, at an even offset.
            offset = HEADER_SIZE + len(body)
            body += data + bytes(len(data) % 2)
            data = struct.pack("<I", offset)
        count = len(numbers) // 2 if kind in (RATIONAL, SIGNED_RATIONAL) else len(numbers)
        directory += struct.pack("<HHI4s", tag, kind, count, data)
    header = struct.pack("<2sHI", b"II", 42, HEADER_SIZE + len(body))
    path.write_bytes(header + body + directory + bytes(4))
