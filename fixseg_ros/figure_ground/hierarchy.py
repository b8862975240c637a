"""Merging basins into a hierarchy of regions: an ultrametric contour map."""

import heapq
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fixseg_ros.arrays import Array
from fixseg_ros.stereo_flow.lanes import kernel


class Merging(NamedTuple):
    """What holds two regions apart. The first four weigh evidence; the rest are powers that scale its sum."""

    spectral: float  # the spectral boundary along their border; the boundary map's own strength has weight 1
    colour: float  # the distance between their mean colours
    embedding: float  # the distance between their mean eigenvector entries
    floor: float
    smaller: float  # the smaller one's share of the picture
    larger: float  # the larger one's
    border: float  # their border's length over the root of the smaller one's area


@dataclass(frozen=True, eq=False)
class Graph:
    """Regions and the arcs between them. Both hold sums, so that merging is adding."""

    ends: Array  # int64 (arcs, 2)
    arcs: Array  # float64 (arcs, 3): length, boundary strength, spectral boundary
    nodes: Array  # float64 (regions, 4 or more): area, L, a, b, then any eigenvector entries


@dataclass(frozen=True, eq=False)
class Tree:
    """The merges of a graph, in order."""

    merges: Array  # int64 (n, 2): the second region joins the first
    levels: Array  # rising

    def cut(self, merges: int) -> Array:
        """Each node's region, numbered from 0, after that many merges."""
        parent = np.arange(len(self.merges) + 1)
        parent[self.merges[:merges, 1]] = self.merges[:merges, 0]
        while not np.array_equal(parent, ancestor := parent[parent]):
            parent = ancestor
        return np.unique(parent, return_inverse=True)[1].astype(np.int32)

    def joining(self, levels: Array) -> Array:
        """For every two nodes, the entry of `levels` for the merge that joins them."""
        table = np.zeros((len(self.merges) + 1,) * 2, levels.dtype)
        members = [[node] for node in range(len(table))]
        for (kept, gone), level in zip(self.merges.tolist(), levels, strict=True):
            table[np.array(members[kept])[:, None], members[gone]] = level
            members[kept] += members[gone]
        return np.maximum(table, table.T)


def merged(graph: Graph, merging: Merging) -> Tree:
    """Join the two regions that are held apart least, again and again. The graph must be in one piece."""
    return Tree(*_merge(graph.ends.copy(), graph.arcs.copy(), graph.nodes.copy(), Merging(*map(float, merging))))


@kernel
def _separation(arc: Array, a: Array, b: Array, area: float, merging: Merging) -> float:
    colour = embedding = 0.0
    for i in range(1, len(a)):
        square = (a[i] / a[0] - b[i] / b[0]) ** 2
        colour, embedding = (colour + square, embedding) if i < 4 else (colour, embedding + square)
    evidence = (arc[1] + merging.spectral * arc[2]) / arc[0] + merging.floor
    evidence += merging.colour * np.sqrt(colour) + merging.embedding * np.sqrt(embedding)
    smaller, larger = min(a[0], b[0]), max(a[0], b[0])
    power = merging.smaller * np.log(smaller / area) + merging.larger * np.log(larger / area)
    return evidence * np.exp(power + merging.border * np.log(arc[0] / np.sqrt(smaller)))  # type: ignore[no-any-return]


@kernel
def _merge(ends: Array, arcs: Array, nodes: Array, merging: Merging) -> tuple[Array, Array]:
    count, area = len(nodes), nodes[:, 0].sum()
    merges, levels = np.zeros((count - 1, 2), np.int64), np.zeros(count - 1)
    # Each region's arcs are a linked list of arc ends, numbered 2 × arc + side.
    heads, following = np.full(count, -1), np.full(2 * len(ends), -1)
    scores, alive = np.zeros(len(ends)), np.ones(len(ends), np.bool_)
    for arc in range(len(ends)):
        scores[arc] = _separation(arcs[arc], nodes[ends[arc, 0]], nodes[ends[arc, 1]], area, merging)
        for side in range(2):
            following[2 * arc + side], heads[ends[arc, side]] = heads[ends[arc, side]], 2 * arc + side
    queue = [(scores[arc], arc) for arc in range(len(ends))]
    heapq.heapify(queue)
    arc_to, met_in = np.zeros(count, np.int64), np.full(count, -1)
    done, level = 0, 0.0
    while done < count - 1:
        score, arc = heapq.heappop(queue)
        if not alive[arc] or score > scores[arc]:
            continue
        if score < scores[arc]:  # a score that rose is queued again only now
            heapq.heappush(queue, (scores[arc], arc))
            continue
        kept, gone = ends[arc, 0], ends[arc, 1]
        level = max(level, score)
        merges[done, 0], merges[done, 1], levels[done], alive[arc] = kept, gone, level, False
        for i in range(nodes.shape[1]):
            nodes[kept, i] += nodes[gone, i]
        lists, heads[kept] = (heads[kept], heads[gone]), -1
        for end in lists:
            while end >= 0:
                other, side, after = end // 2, end % 2, following[end]
                if alive[other]:
                    neighbour = ends[other, 1 - side]
                    if met_in[neighbour] == done:
                        alive[other] = False
                        for i in range(arcs.shape[1]):
                            arcs[arc_to[neighbour], i] += arcs[other, i]
                    else:
                        met_in[neighbour], arc_to[neighbour], ends[other, side] = done, other, kept
                        following[end], heads[kept] = heads[kept], end
                end = after
        end = heads[kept]
        while end >= 0:
            other = end // 2
            score = _separation(arcs[other], nodes[ends[other, 0]], nodes[ends[other, 1]], area, merging)
            if score < scores[other]:
                heapq.heappush(queue, (score, other))
            scores[other], end = score, following[end]
        done += 1
    return merges, levels
