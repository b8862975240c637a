"""Maps stored as one table of cells at several scales, so that any set of points is read in one pass.

Level n has cells 2ⁿ working cells wide. The coarsest level comes first, so a table that lacks level 0 has the same
row numbers as one that has it.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit

from fixseg_ros.arrays import Array

LEVELS = 5


@dataclass(frozen=True, eq=False)
class Taps:
    """For each point, the four table rows around it and their bilinear weights."""

    rows: Array  # int32 (n, 4)
    weights: Array  # float32 (n, 4)

    def read(self, table: Array) -> Array:
        """The table's values at the points, as (channels, n)."""
        return _read(table, self.rows, self.weights)


@lru_cache(maxsize=16)
def _starts(shape: tuple[int, int]) -> Array:
    cells = np.array([(shape[0] >> level) * (shape[1] >> level) for level in range(LEVELS)])
    return np.cumsum(cells[::-1])[::-1] - cells


def new_table(shape: tuple[int, int], level: int, channels: int) -> tuple[Array, Array]:
    """An unfilled table whose finest level is `level`, and that level as a (rows, columns, channels) view."""
    rows, columns, start = shape[0] >> level, shape[1] >> level, _starts(shape)[level]
    table = np.empty((start + rows * columns, channels), np.float32)
    return table, table[start:].reshape(rows, columns, channels)


def fill_coarser(table: Array, shape: tuple[int, int], level: int, gain: Array | None = None) -> Array:
    """Average `level` into all coarser ones, multiplying each channel by its `gain` at every step."""
    factor = np.full(table.shape[1], 0.25, np.float32) * (1 if gain is None else gain)
    _halve(table, _starts(shape), shape[0], shape[1], level, factor)
    return table


def taps_at(x: Array, y: Array, levels: Array, shape: tuple[int, int]) -> Taps:
    """Taps for flat float32 working-grid coordinates, each on its own level. Points outside read the border."""
    return Taps(*_taps(x, y, levels, _starts(shape), shape[0], shape[1]))


@njit(cache=True, nogil=True, fastmath=True)
def _halve(table: Array, starts: Array, rows: int, columns: int, finest: int, factor: Array) -> None:
    for level in range(finest + 1, LEVELS):
        width = columns >> level
        source, target = table[starts[level - 1] :], table[starts[level] : starts[level - 1]]
        for row in range(rows >> level):
            for column in range(width):
                a = np.uint64(4 * row * width + 2 * column)
                b, one, cell = a + np.uint64(2 * width), np.uint64(1), np.uint64(row * width + column)
                for k in range(len(factor)):
                    target[cell, k] = factor[k] * (
                        source[a, k] + source[a + one, k] + source[b, k] + source[b + one, k]
                    )


@njit(cache=True, nogil=True, fastmath=True)
def _taps(x: Array, y: Array, levels: Array, starts: Array, rows: int, columns: int) -> tuple[Array, Array]:
    index, weights = np.empty((len(x), 4), np.int32), np.empty((len(x), 4), np.float32)
    for i in range(len(x)):
        level = levels[i]
        width, shrink = columns >> level, 1 / (1 << level)
        u = min(max((x[i] + 0.5) * shrink - 0.5, 0.0), width - 1.001)
        v = min(max((y[i] + 0.5) * shrink - 0.5, 0.0), (rows >> level) - 1.001)
        first, du, dv = starts[level] + int(v) * width + int(u), u - int(u), v - int(v)
        index[i, 0], index[i, 1], index[i, 2], index[i, 3] = first, first + 1, first + width, first + width + 1
        weights[i, 0], weights[i, 1] = (1 - du) * (1 - dv), du * (1 - dv)
        weights[i, 2], weights[i, 3] = (1 - du) * dv, du * dv
    return index, weights


@njit(cache=True, nogil=True, fastmath=True)
def _read(table: Array, rows: Array, weights: Array) -> Array:
    values = np.empty((table.shape[1], len(rows)), np.float32)
    for i in range(len(rows)):
        a, b, c, d = np.uint32(rows[i, 0]), np.uint32(rows[i, 1]), np.uint32(rows[i, 2]), np.uint32(rows[i, 3])
        wa, wb, wc, wd = weights[i, 0], weights[i, 1], weights[i, 2], weights[i, 3]
        for k in range(table.shape[1]):
            values[k, i] = wa * table[a, k] + wb * table[b, k] + wc * table[c, k] + wd * table[d, k]
    return values
