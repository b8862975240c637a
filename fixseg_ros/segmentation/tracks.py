"""What is remembered of an object between frames, and how the flow carries it."""

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.arrays import Array, Point, rescaled, resized
from fixseg_ros.frame import Flow
from fixseg_ros.segmentation.discovery import room_in
from fixseg_ros.segmentation.outline import Outline

FEWEST_CELLS = 6  # of the working grid; with fewer an object is out of sight


@dataclass(eq=False)
class Track:
    """One identity. Places and areas are in working-grid cells."""

    id: int
    asked: bool
    belief: Array  # where it is now, as a probability map
    point: Point  # px, its fixation
    outline: Outline | None  # this frame's cut, if it had one
    confidence: float
    colours: Array  # the square root of a histogram that follows it slowly
    place: Array  # (x, y); while it is out of sight, where the view's motion has taken that
    area: float  # the largest that it has lately been
    seen: int  # the stamp of its last cut
    visible: bool = True


class Motion:
    """The flow composed since the last segmented frame, on the working grid."""

    def __init__(self, shape: tuple[int, int], image_shape: tuple[int, int]) -> None:
        self._scale = np.diag(np.divide(shape, image_shape)[::-1])
        self._grid = np.ascontiguousarray(np.indices(shape, np.float32)[::-1].transpose(1, 2, 0))
        self._source: Array | None = None  # where each cell was

    def add(self, flow: Flow) -> None:
        source = self._grid + resized(cv2.transform(flow.vectors, self._scale), self._grid.shape)
        if self._source is not None:
            source = cv2.remap(self._source, source, None, cv2.INTER_LINEAR, None, cv2.BORDER_CONSTANT, (-1e4, -1e4))
        self._source = source

    def clear(self) -> None:
        self._source = None

    def carry(self, belief: Array) -> Array:
        return belief if self._source is None else cv2.remap(belief, self._source, None, cv2.INTER_LINEAR)

    def shift(self) -> Array:
        """How far most of the view has moved, as (dx, dy)."""
        if self._source is None:
            return np.zeros(2)
        return np.median((self._grid[8::16, 8::16] - self._source[8::16, 8::16]).reshape(-1, 2), 0)


def middle(belief: Array, image_shape: tuple[int, int]) -> Point | None:
    """The pixel that lies deepest within a belief, or None if too little of it is left."""
    inside = belief > 0.5
    if np.count_nonzero(inside) < FEWEST_CELLS:
        return None
    left, top, width, height = cv2.boundingRect(inside.view(np.uint8))
    x, y = cv2.minMaxLoc(room_in(inside[top : top + height, left : left + width]))[3]
    return rescaled((left + x, top + y), belief.shape, image_shape)


def appearance(belief: Array, image: Array) -> tuple[Array, Array, float]:
    """A region's colours (unit length, so that a dot product compares two), centre and area."""
    inside = (belief > 0.5).view(np.uint8)
    counts = cv2.calcHist([image], [0, 1, 2], inside, [6, 6, 6], [0, 256] * 3).ravel()
    moments = cv2.moments(inside, True)
    area = max(moments["m00"], 1)
    return np.sqrt(counts / area), np.array([moments["m10"], moments["m01"]]) / area, area


def overlap(a: Array, b: Array) -> float:
    """Intersection over union of two beliefs."""
    both = float(np.vdot(a, b))
    return both / max(float(np.vdot(a, a) + np.vdot(b, b)) - both, 1e-6)
