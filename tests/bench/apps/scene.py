# SPDX-License-Identifier: MIT
"""A picture for the applications that filter images."""

import numpy as np

from workload import Values


def make_scene(width: int, height: int, seed: int = 1) -> Values:
    """Smooth waves, hard edges and noise, as rows, columns and three colours from 0 to 1."""
    y, x, colour = np.ogrid[:height, :width, :3]
    waves = np.sin(x / (40 + 9 * colour)) * np.cos(y / (55 - 7 * colour))
    squares = (x // 96 + y // 80) % 2
    noise = np.random.default_rng(seed).normal(0, 0.01, (height, width, 3))
    scene: Values = np.clip(0.3 + 0.15 * waves + 0.25 * squares + noise, 0, 1)
    return scene
