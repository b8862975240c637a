"""Array type names, and the coarse grid that the stages work on.

A map of any shape covers the whole picture: its cells are the picture's pixels resized as `cv2.resize` does it.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Point = tuple[float, float]

WORKING_PIXELS = 320 * 240


def working_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """Rows and columns of the grid that a picture of this shape is analysed on, whatever its own size."""
    scale = np.sqrt(WORKING_PIXELS / (shape[0] * shape[1]))
    rows, columns = (int(np.clip(16 * round(side * scale / 16), 32, 1024)) for side in shape[:2])
    return rows, columns


def resized(array: Array, shape: tuple[int, ...], *, nearest: bool = False) -> Array:
    """The map on another grid: averaged when it shrinks, interpolated when it grows, or by the nearest cell."""
    if array.shape[:2] == shape[:2]:
        return array
    smooth = cv2.INTER_AREA if shape[0] < array.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(array, (shape[1], shape[0]), interpolation=cv2.INTER_NEAREST_EXACT if nearest else smooth)
