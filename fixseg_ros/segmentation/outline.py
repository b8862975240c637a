"""Between coarse maps of log-odds and masks at the picture's own size."""

from dataclasses import dataclass

import cv2
import numpy as np
from numba import njit

from fixseg_ros.arrays import Array, Point

SURE = 2.5  # log-odds beyond which a pixel is not snapped
COLOUR_SPREAD = 24.0  # summed over the channels


@dataclass(frozen=True, eq=False)
class Outline:
    """A mask cropped to its bounding box, which may be empty, and the overlap it is expected to have with the truth."""

    corner: tuple[int, int]
    crop: Array
    confidence: float

    def on_grid(self, image_shape: tuple[int, ...], shape: tuple[int, int]) -> Array:
        """The share of each cell that it covers, as float32."""
        if not self.crop.size:
            return np.zeros(shape, np.float32)
        scale = np.divide(shape, image_shape[:2])[::-1]
        matrix = np.column_stack([np.diag(scale), (np.add(self.corner, 0.5)) * scale - 0.5])
        return cv2.warpAffine(self.crop.view(np.uint8) * np.uint8(255), matrix, shape[::-1]) * np.float32(1 / 255)

    def holding(self, point: Point) -> "Outline":
        """The outline with the pixel at `point` added."""
        pixel = np.floor(np.add(point, 0.5)).astype(int)
        corner = np.array(self.corner) if self.crop.size else pixel
        x, y = pixel - corner
        if 0 <= y < self.crop.shape[0] and 0 <= x < self.crop.shape[1] and self.crop[y, x]:
            return self
        before, after = np.maximum(corner - pixel, 0), np.maximum(pixel + 1 - corner - self.crop.shape[::-1], 0)
        crop = np.pad(self.crop, ((before[1], after[1]), (before[0], after[0])))
        crop[y + before[1], x + before[0]] = True
        return Outline((int(corner[0] - before[0]), int(corner[1] - before[1])), crop, self.confidence)


def cropped(mask: Array, confidence: float, corner: tuple[int, int] = (0, 0)) -> Outline:
    """The outline of a bool mask whose first pixel lies at `corner`."""
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    return Outline((corner[0] + x, corner[1] + y), mask[y : y + height, x : x + width].copy(), confidence)


def snapped(logits: Array, first: Array, cell: Array, image: Array, confidence: float) -> Outline:
    """Where `logits` is positive, at the picture's size, with doubtful pixels given to the cells of their colour.

    The centre of the first cell lies at pixel `first` (x, y), and cells are `cell` pixels wide and high.
    """
    x, y, width, height = cv2.boundingRect((logits > 0).view(np.uint8))
    low = np.maximum(np.ceil(first + cell * [x - 1, y - 1]), np.maximum(np.round(first - cell / 2 + 0.5), 0))
    edge = np.minimum(np.round(first + cell * (np.array(logits.shape[::-1]) - 0.5) + 0.5), image.shape[1::-1])
    high = np.minimum(np.floor(first + cell * [x + width, y + height]) + 1, edge)
    (left, top), size = low.astype(int).tolist(), (high - low).astype(int).tolist()
    if not width or min(size) < 1:
        return Outline((0, 0), np.zeros((0, 0), bool), confidence)
    matrix = np.column_stack([np.diag(cell), first - low])
    fine = cv2.warpAffine(logits, matrix, size, None, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    if cell.max() > 1.5:
        _snap(fine, left, top, logits, first, cell, image)
    return cropped(fine > 0, confidence, (left, top))


@njit(cache=True, nogil=True, fastmath=True)
def _snap(fine: Array, left: int, top: int, logits: Array, first: Array, cell: Array, image: Array) -> None:
    """Joint bilateral upsampling over the 3×3 nearest cells, along the outline only."""
    for row in range(fine.shape[0]):
        y = row + top
        v = (y - first[1]) / cell[1]
        for column in range(fine.shape[1]):
            if abs(fine[row, column]) > SURE:
                continue
            x, total = column + left, 0.0
            u = (x - first[0]) / cell[0]
            for i in range(max(int(v - 0.5), 0), min(int(v + 2.5), logits.shape[0])):
                there_y = min(max(int(first[1] + i * cell[1] + 0.5), 0), image.shape[0] - 1)
                for j in range(max(int(u - 0.5), 0), min(int(u + 2.5), logits.shape[1])):
                    there_x, unlike = min(max(int(first[0] + j * cell[0] + 0.5), 0), image.shape[1] - 1), 0.0
                    for k in range(3):
                        unlike += abs(float(image[y, x, k]) - float(image[there_y, there_x, k]))
                    near = max(1.5 - abs(i - v), 0.0) * max(1.5 - abs(j - u), 0.0)
                    total += logits[i, j] * near / (1 + (unlike / COLOUR_SPREAD) ** 2)
            fine[row, column] = total
