# SPDX-License-Identifier: MIT
"""pyFAI averages a picture of diffraction rings around their centre."""

import sys

import numpy as np
from numpy.typing import ArrayLike
from pyFAI.azimuthalIntegrator import AzimuthalIntegrator

from measure import OPENCL, TASK, measure

SIDE, PIXEL_METRES, BINS = 1024, 1e-4, 500
CENTRE = (400.3, 450.7)

y, x = np.ogrid[:SIDE, :SIDE]
rings = 1 + 0.5 * np.cos(np.hypot(y - CENTRE[0], x - CENTRE[1]) / 20)
picture = (rings + np.random.default_rng(1).normal(0, 0.02, rings.shape)).astype(np.float32)
integrator = AzimuthalIntegrator(
    dist=0.2,
    poni1=CENTRE[0] * PIXEL_METRES,
    poni2=CENTRE[1] * PIXEL_METRES,
    pixel1=PIXEL_METRES,
    pixel2=PIXEL_METRES,
    wavelength=1e-10,
)
method = ("bbox" if TASK == "csr" else "no", TASK, "opencl" if OPENCL else "cython")


def integrate() -> ArrayLike:
    result = integrator.integrate1d(picture, BINS, method=method, unit="2th_deg")
    # Without a word, pyFAI takes another method when the one that we ask for is not to be had.
    used = result.method
    if (used.split_lower, used.algo_lower, used.impl_lower) != method:
        sys.exit(f"pyFAI fell back to {used}")
    return np.asarray(result.intensity)


measure(integrate)
