"""The cost volume: how badly each cell matches the other pictures under each of a list of shifts.

A label is one shift for each picture. For depth the labels are steps of inverse depth, and for flow they are motions.
Volumes are uint8 [row, label, column], so that any shift of a run of cells is again a run of cells.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fixseg_ros.arrays import Array
from fixseg_ros.stereo_flow.lanes import LANES, gap, halfway, hamming, kernel, lanes, least, load, most, store, where
from fixseg_ros.stereo_flow.planes import LEFT, TOP, padded, padded_shape

FEATURES = 5  # two bytes of census, two gradients and brightness
PHASES = 4  # shifts are rounded to this fraction of a cell
RING = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))


class Weights(NamedTuple):
    """How a cost is made up. Each bit of the census that differs costs 2."""

    gradient: int  # the most that each gradient adds
    brightness: int  # the most that brightness adds
    unseen: int  # the cost where a shift leaves the picture: worse than a match, better than a mismatch
    dissent: int  # the most by which the second best view counts as worse than the best


def described(grey: Array, out: Array | None = None) -> Array:
    """The features of a grey grid, as a stack of planes."""
    if out is None:
        out = np.empty((FEATURES, *padded_shape(grey.shape)), np.uint8)
    _describe(padded(grey, size=out.shape[1:]), out)
    return out


def whole_cell_costs(reference: Array, other: Array, shape: tuple[int, ...], shifts: Array, weights: Weights) -> Array:
    """The volume for two described pictures from one camera, with whole-cell `shifts`, (labels, 2) as (dx, dy)."""
    table = np.zeros((len(shifts), 1, 3), np.int64)
    table[:, 0, 1:] = shifts
    return _volume(reference, other[None], table, [shape], weights)


def view_costs(reference: Array, views: Sequence[Array], shifts: Array, weights: Weights) -> Array:
    """The volume for a described reference and grey `views` at twice its resolution.

    `shifts` is (labels, views, 2) in cells, as (dx, dy). Each view is described once for each fraction of a cell that
    it is needed at.
    """
    whole, phase = np.divmod(np.rint(shifts * PHASES).astype(np.int64), PHASES)
    keys = (np.arange(len(views)) * PHASES + phase[..., 1]) * PHASES + phase[..., 0]
    needed, slots = np.unique(keys, return_inverse=True)
    shapes = [(view.shape[0] // 2, view.shape[1] // 2) for view in views]
    features = np.empty((len(needed), FEATURES, *padded_shape(tuple(np.max(shapes, axis=0)))), np.uint8)
    extended = [cv2.copyMakeBorder(view, 0, 2, 0, 2, cv2.BORDER_REPLICATE) for view in views]
    for key, out in zip(needed.tolist(), features, strict=True):
        view = key // PHASES**2
        described(_halved(extended[view], shapes[view], key // PHASES % PHASES, key % PHASES), out)
    return _volume(reference, features, np.dstack([slots.reshape(keys.shape), whole]), shapes, weights)


def _halved(view: Array, shape: tuple[int, int], down: int, right: int) -> Array:
    """The view at half size, read from `down` and `right` quarters of a cell further on."""

    def read(y: int, x: int) -> Array:
        return cv2.resize(view[y : y + 2 * shape[0], x : x + 2 * shape[1]], shape[::-1], interpolation=cv2.INTER_AREA)

    before, after = (down // 2, right // 2), ((down + 1) // 2, (right + 1) // 2)
    return read(*before) if before == after else cv2.addWeighted(read(*before), 0.5, read(*after), 0.5, 0)


def _volume(
    reference: Array, features: Array, table: Array, shapes: Sequence[tuple[int, ...]], weights: Weights
) -> Array:
    """`table` holds, for each label and view, the slot in `features` and the whole shift (dx, dy)."""
    volume = np.empty((reference.shape[1] - 2 * TOP, len(table), reference.shape[2] - 2 * LEFT), np.uint8)
    _fill(reference, features, table, np.array(shapes, np.int64), weights, volume)
    return volume


@kernel
def _describe(grey: Array, out: Array) -> None:
    for y in range(TOP, grey.shape[0] - TOP):
        for x in range(LEFT, grey.shape[1] - LEFT, LANES):
            centre = load(grey, (y, x))
            for reach in (1, 2):
                bits = lanes(0, np.uint8)
                for dy, dx in RING:
                    bits += bits
                    bits = where(load(grey, (y + reach * dy, x + reach * dx)) < centre, bits + 1, bits)
                store(out, (reach - 1, y, x), bits)
            for axis in (0, 1):
                ahead, behind = load(grey, (y + axis, x + 1 - axis)), load(grey, (y - axis, x - 1 + axis))
                store(out, (2 + axis, y, x), (ahead - behind) + 128 - (behind - ahead))
            store(out, (4, y, x), centre)


@kernel
def _fill(reference: Array, features: Array, table: Array, shapes: Array, weights: Weights, volume: Array) -> None:
    rows, labels, width = volume.shape
    flat, stride, plane = features.reshape(-1), features.shape[3], features.shape[2] * features.shape[3]
    best, second = np.empty((labels, LANES), np.uint8), np.empty((labels, LANES), np.uint8)
    lane = load(np.arange(LANES).astype(np.uint8), (0,))
    starts = ((table[:, :, 0] * FEATURES * plane) + (table[:, :, 2] + TOP) * stride + table[:, :, 1] + LEFT).T.copy()
    for y in range(rows):
        for x in range(0, width, LANES):
            at = y + TOP, x + LEFT
            near, far, grey = load(reference, (0, *at)), load(reference, (1, *at)), load(reference, (4, *at))
            across, down = load(reference, (2, *at)), load(reference, (3, *at))
            for view in range(len(shapes)):
                view_rows, view_columns = shapes[view, 0], shapes[view, 1]
                for label in range(labels):
                    column, row = x + table[label, view, 1], y + table[label, view, 2]
                    cost = lanes(weights.unseen, np.uint8)
                    if 0 <= row < view_rows and -LANES < column < view_columns:
                        start = starts[view, label] + y * stride + x
                        cost = hamming(near, load(flat, (start,))) + hamming(far, load(flat, (start + plane,)))
                        cost += cost + least(gap(across, load(flat, (start + 2 * plane,))), weights.gradient)
                        cost += least(gap(down, load(flat, (start + 3 * plane,))), weights.gradient)
                        if weights.brightness:
                            cost += least(gap(grey, load(flat, (start + 4 * plane,))), weights.brightness)
                        if column < 0:
                            cost = where(lane < -column, weights.unseen, cost)
                        if view_columns - column < LANES:
                            cost = where(lane < view_columns - column, cost, weights.unseen)
                    if view == 0:
                        store(best, (label, 0), cost)
                        store(second, (label, 0), lanes(255, np.uint8))
                    else:
                        lowest = load(best, (label, 0))
                        store(second, (label, 0), least(load(second, (label, 0)), most(lowest, cost)))
                        store(best, (label, 0), least(lowest, cost))
            # The two views that agree best decide, and the second has a limited say, as it may be occluded.
            for label in range(labels):
                cost = load(best, (label, 0))
                if len(shapes) > 1:
                    cost = halfway(cost, least(load(second, (label, 0)), cost + weights.dissent))
                store(volume, (y, label, x), cost)
