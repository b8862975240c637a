"""Small scenes with exact answers, for the tests of segmentation, Scene and Head."""

import cv2
import numpy as np

SHAPE = (240, 320)
PROJECTION = np.array([[280.0, 0, 159.5, 0], [0, 280, 119.5, 0], [0, 0, 1, 0]])


def f_measure(a, b):
    return 2 * (a & b).sum() / max(a.sum() + b.sum(), 1)


def disc(x, y, radius, shape=SHAPE):
    return cv2.circle(np.zeros(shape, np.uint8), (x, y), radius, 1, -1) > 0


def slab(left, top, right, bottom, shape=SHAPE):
    mask = np.zeros(shape, bool)
    mask[top:bottom, max(left, 0) : max(right, 0)] = True
    return mask


def speckle(colour, seed, shape=SHAPE):
    grain = np.random.default_rng(seed).normal(0, 9, (shape[0] // 3, shape[1] // 3, 1)).astype(np.float32)
    grain = cv2.resize(grain, shape[::-1])[..., None]
    return np.clip(np.array(colour) + grain, 0, 255).astype(np.uint8)


def wall_with(*things, shape=SHAPE):
    """Picture and depth of a wall at 2 m, and of things as (mask, colour, metres[, pattern's shift]), back first."""
    image, depth = speckle((150, 160, 165), 0, shape), np.full(shape, 2, np.float32)
    for number, (mask, colour, metres, *shift) in enumerate(things, 1):
        image[mask] = np.roll(speckle(colour, number, shape), shift or 0, 1)[mask]
        depth[mask] = metres
    return image, depth
