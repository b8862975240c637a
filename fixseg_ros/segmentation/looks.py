"""The two views of a fixation that the networks are shown. Coordinates are working-grid cells.

The polar look covers the whole picture in log-polar cells around the fixation, where scale and rotation are shifts.
The close look is an even grid over a first guess at the region, fine enough for thin parts and for the outline.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numba import njit

from fixseg_ros.arrays import Array, Point
from fixseg_ros.segmentation.cues import COLOUR, CURVATURE, KNOWN, NEARNESS, SLOPE, Cues, squash
from fixseg_ros.segmentation.networks import probability
from fixseg_ros.segmentation.pyramid import LEVELS, Taps, taps_at

ANGLES, RADII, SEAM = 48, 48, 4  # SEAM rows are repeated at either end, so that the network sees across the join
INNER, OUTER = 1.5, 330.0
CLOSE = 96
MARGIN, LONGEST = 1.25, 2.5  # of the close look's window over the guess; its sides' largest ratio

_GROWTH = np.log(OUTER / INNER) / (RADII - 1)
_ANGLE, _STEP = np.meshgrid((np.arange(-SEAM, ANGLES + SEAM) / ANGLES - 0.25) * 2 * np.pi, range(RADII), indexing="ij")
RADIUS = (INNER * np.exp(_GROWTH * _STEP)).astype(np.float32)
_COMPASS = np.stack([np.cos(_ANGLE), np.sin(_ANGLE), 2 * _STEP / RADII - 1]).astype(np.float32).reshape(3, -1)
_POLAR_LEVELS = np.clip(np.round(np.log2(RADIUS * _GROWTH) - 0.3), 1, LEVELS - 1).astype(np.int64).ravel()
_POLE = ((_STEP < 6) / (_STEP < 6).sum()).astype(np.float32).ravel()


@dataclass(frozen=True, eq=False)
class Guess:
    """A rough region: its bounds (left, top, right, bottom) and its probability at any x and y arrays."""

    bounds: tuple[float, float, float, float]
    at: Callable[[Array, Array], Array]
    tracked: bool


@dataclass(frozen=True, eq=False)
class Look:
    """What a network is shown, less the boundary network's features, which `taps` and `reference` say how to add."""

    x: Array  # where the network's answers lie
    y: Array
    taps: Taps
    reference: Array  # (cells,) weights of the cells that stand for the object
    measured: Array  # (16, rows, columns)
    fine: Array | None = None  # (8, 2·rows, 2·columns)


def relative(features: Any, reference: Any) -> list[Any]:
    """Blocks of 16 channels from the boundary network's (16, cells), with its last 8 as differences from the object's.

    Takes NumPy arrays and, in training, tensors.
    """
    shifted = features[8:] - (features[8:] @ reference)[:, None]
    return [features[:7], abs(shifted).mean(0)[None], shifted]


def within(x: Array, y: Array, shape: tuple[int, int]) -> Array:
    return (x >= -0.5) & (x <= shape[1] - 0.5) & (y >= -0.5) & (y <= shape[0] - 0.5)


def polar_look(cues: Cues, pole: Point) -> Look:
    radius = RADIUS.ravel()
    x, y = np.float32(pole[0]) + radius * _COMPASS[0], np.float32(pole[1]) + radius * _COMPASS[1]
    taps = taps_at(x, y, _POLAR_LEVELS, cues.shape)
    measured, _ = _measure(cues, taps, _POLE, radius, within(x, y, cues.shape), _COMPASS)
    return Look(x.reshape(RADIUS.shape), y.reshape(RADIUS.shape), taps, _POLE, measured.reshape(16, *RADIUS.shape))


def polar_guess(look: Look, pole: Point, inside: Array, logits: Array) -> Guess:
    """The guess that a cut makes. `inside` is (ANGLES, RADII); `logits` has the seam's rows too."""
    rows = slice(SEAM, -SEAM)
    belief = ((inside + probability(logits[rows])) / 2).astype(np.float32)
    belief = np.vstack([belief, belief[:1]])

    def at(x: Array, y: Array) -> Array:
        radius, angle = cv2.cartToPolar(np.float32(pole[1]) - y, x - np.float32(pole[0]))
        step = np.log(np.maximum(radius * (1 / INNER), 1)) * float(1 / _GROWTH)
        return cv2.remap(belief, step, angle * (ANGLES / 2 / np.pi), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    x, y = look.x[rows][inside], look.y[rows][inside]
    return Guess((float(x.min()), float(y.min()), float(x.max()), float(y.max())), at, tracked=False)


def map_guess(belief: Array, *, tracked: bool) -> Guess:
    """The guess in a float32 probability map on the working grid, some of which is above one half."""
    left, top, width, height = cv2.boundingRect((belief > 0.5).view(np.uint8))

    def at(x: Array, y: Array) -> Array:
        return cv2.remap(belief, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

    return Guess((left - 0.5, top - 0.5, left + width - 0.5, top + height - 0.5), at, tracked)


def close_look(cues: Cues, pole: Point, guess: Guess) -> Look:
    low, high, limit = np.array(guess.bounds[:2]), np.array(guess.bounds[2:]), np.array(cues.shape[::-1])
    size = (high - low) * MARGIN + 8
    size = np.minimum(np.maximum(size, size.max() / LONGEST), limit)
    corner = np.clip((low + high - size) / 2, -0.5, limit - 0.5 - size)
    cell = float(np.sqrt(size.prod())) / CLOSE

    def grid(side: int, finest: int) -> tuple[Array, Array, Taps]:
        steps = (corner[:, None] + size[:, None] * (np.arange(side) + 0.5) / side).astype(np.float32)
        x, y = steps[0][None].repeat(side, 0), steps[1][:, None].repeat(side, 1)
        level = min(max(round(np.log2(cell * CLOSE / side) - 0.3), finest), LEVELS - 1)
        return x, y, taps_at(x.ravel(), y.ravel(), np.full(side * side, level), cues.shape)

    x, y, fine_taps = grid(CLOSE, 0)
    coarse_x, coarse_y, taps = grid(CLOSE // 2, 1)
    belief = guess.at(x, y)
    coarse = cv2.resize(belief, (CLOSE // 2, CLOSE // 2), interpolation=cv2.INTER_AREA).ravel()
    reference = coarse**2 + 1e-6
    reference /= reference.sum()
    reach = cell * CLOSE / 6
    near = np.exp(((coarse_x - float(pole[0])) ** 2 + (coarse_y - float(pole[1])) ** 2).ravel() * (-4 / reach**2))
    hints = np.stack([2 * coarse - 1, np.full_like(coarse, guess.tracked), near * (not guess.tracked)])
    measured, typical = _measure(cues, taps, reference, reach, 1.0, hints)

    fine = fine_taps.read(cues.still)
    fine[SLOPE] = _colour_odds(fine, belief.ravel()), 2 * belief.ravel() - 1
    fine[COLOUR] -= typical[COLOUR]
    fine[NEARNESS] = squash((fine[NEARNESS] - typical[NEARNESS]) * (1 / reach))
    fine[CURVATURE] *= 2
    return Look(x, y, taps, reference, measured.reshape(16, CLOSE // 2, -1), fine.reshape(8, CLOSE, CLOSE))


def _measure(
    cues: Cues, taps: Taps, reference: Array, reach: Array | float, seen: Array | float, hints: Array
) -> tuple[Array, Array]:
    """The measured cues as differences from the object's, and the object's own. `reach` turns depth into slope."""
    still, motion = taps.read(cues.still), taps.read(cues.motion)
    typical = (still @ reference)[:, None]
    difference, drift = still - typical, motion[:2] - (motion[:2] @ reference)[:, None]
    out = np.empty((16, len(reference)), np.float32)
    out[0:3], out[3] = difference[COLOUR], np.sqrt(np.square(difference[COLOUR]).sum(0))
    out[4], out[5] = difference[NEARNESS] / reach, difference[NEARNESS] * (1 / 30)
    out[6], out[7] = 2 * np.sqrt(np.square(drift).sum(0)), motion[2]
    out[4:8] = squash(out[4:8])
    out[8:10], out[10], out[11], out[12], out[13:] = difference[SLOPE], still[KNOWN], motion[3], seen, hints
    return out, typical


@njit(cache=True, nogil=True, fastmath=True)
def _colour_odds(still: Array, belief: Array) -> Array:
    """The paper's colour pass as a cue: from -1 to 1, how much of each cell's colour lies inside the guess."""
    bins = np.empty(len(belief), np.int32)
    inside, count = np.zeros(4096, np.float32), np.full(4096, 2, np.float32)
    for i in range(len(belief)):
        light = min(max(int(2.5 * still[0, i] + 5), 0), 15)
        red, yellow = min(max(int(4 * still[1, i] + 8.5), 0), 15), min(max(int(4 * still[2, i] + 8.5), 0), 15)
        bins[i] = light << 8 | red << 4 | yellow
        inside[bins[i]] += 2 * belief[i] - 1
        count[bins[i]] += 1
    return (inside / count)[bins]
