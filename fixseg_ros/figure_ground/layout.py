"""The whole picture's regions and their order, from one Angular Embedding (after Maire, 2010).

The nodes are a few hundred watershed superpixels, not pixels. The steps are public, so that training can fit them and
a benchmark can leave one out.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.arrays import Array, resized
from fixseg_ros.boundaries import Boundaries
from fixseg_ros.figure_ground.edges import Edges, cracks
from fixseg_ros.figure_ground.embedding import Embedding, Links, embed
from fixseg_ros.figure_ground.fitted import FITTED, Fitted
from fixseg_ros.figure_ground.hierarchy import Graph, Merging, Tree, merged
from fixseg_ros.figure_ground.links import attraction, ordering_links
from fixseg_ros.figure_ground.ownership import ownership
from fixseg_ros.figure_ground.results import Layout
from fixseg_ros.figure_ground.superpixels import watershed
from fixseg_ros.frame import Frame

CELLS = 480 * 320  # of the grid that the layout is made on
NODES = 450
EIGENVECTORS = 16
FIRST_MERGING = Merging(spectral=0, colour=0.3, embedding=0, floor=0.01, smaller=0.35, larger=0, border=0)


@dataclass(frozen=True, eq=False)
class Superpixels:
    """A picture as a graph."""

    labels: Array  # int32 on the layout's grid
    strength: Array  # float32, 0 to 1, on the same
    graph: Graph
    edges: Edges
    attraction: Links


def layout_of(frame: Frame, boundaries: Boundaries, level: float, fitted: Fitted = FITTED) -> Layout:
    """All the steps. `level`, from 0 to 1, is where the hierarchy is cut."""
    parts = superpixels_of(frame, boundaries, fitted)
    embedding = embedded(parts, ownership(parts, frame, boundaries, fitted), fitted)
    tree = merged(with_spectrum(parts.graph, embedding), fitted.merging)
    return _drawn(frame, parts, embedding.order, tree, level, fitted.default_level)


def superpixels_of(frame: Frame, boundaries: Boundaries, fitted: Fitted = FITTED) -> Superpixels:
    """The watershed of the boundary map, merged down to `NODES` along its weakest arcs."""
    rows, columns = frame.image.shape[:2]
    shape = tuple(int(np.clip(round(side * np.sqrt(CELLS / (rows * columns))), 16, 2048)) for side in (rows, columns))
    colour = cv2.resize(frame.image, shape[::-1], interpolation=cv2.INTER_LINEAR)
    strength = cv2.resize(boundaries.strength * np.float32(1 / 255), shape[::-1], interpolation=cv2.INTER_CUBIC)
    strength = np.clip(strength, 0, 1)
    lab = cv2.cvtColor(colour, cv2.COLOR_BGR2Lab)
    basins, count = watershed(cv2.GaussianBlur(strength, (0, 0), 1.0))
    flat = basins.ravel()
    sums = [np.bincount(flat, minlength=count), *(np.bincount(flat, c.ravel(), count) / 255 for c in cv2.split(lab))]
    one, other = cracks(basins)
    along = np.maximum(strength.ravel()[one], strength.ravel()[other])
    arcs = np.stack([np.ones(len(one)), along, np.zeros(len(one))], axis=1)
    graph = _grouped(Graph(np.stack([flat[one], flat[other]], axis=1), arcs, np.stack(sums, axis=1)), np.arange(count))
    groups = merged(graph, FIRST_MERGING).cut(max(count - NODES, 0))
    labels, graph = groups[basins], _grouped(graph, groups)
    return Superpixels(labels, strength, graph, Edges.of(labels, 3), attraction(labels, strength, fitted.rho))


def embedded(parts: Superpixels, owner: Array, fitted: Fitted = FITTED, count: int = EIGENVECTORS) -> Embedding:
    """Solve the eigenproblem, given for each edge point how surely, from −1 to 1, its first side is the figure."""
    ordering = ordering_links(parts.edges, owner, parts.strength, fitted)
    return embed(len(parts.graph.nodes), Links.joined(parts.attraction, ordering), count)


def with_spectrum(graph: Graph, embedding: Embedding) -> Graph:
    """The graph with the spectral boundary on its arcs: the eigenvectors' steps across them, weighted by λ^(−1/4)."""
    weights = (np.sqrt(embedding.values[1:]) + 1e-4) ** -0.5
    vectors = embedding.vectors[:, 1:] * weights / max(np.linalg.norm(weights), 1e-9)
    steps = np.linalg.norm(vectors[graph.ends[:, 0]] - vectors[graph.ends[:, 1]], axis=1)
    arcs = np.column_stack([graph.arcs[:, :2], np.tanh(steps) * graph.arcs[:, 0]])
    return Graph(
        graph.ends, arcs, np.hstack([graph.nodes, np.hstack([vectors.real, vectors.imag]) * graph.nodes[:, :1]])
    )


def _grouped(graph: Graph, groups: Array) -> Graph:
    """The graph with its nodes pooled by group, and one arc for each pair of groups."""
    count = int(groups.max()) + 1
    a, b = groups[graph.ends].astype(np.int64).T
    between = a != b
    keys, index = np.unique((np.minimum(a, b) * count + np.maximum(a, b))[between], return_inverse=True)
    arcs = np.stack([np.bincount(index, column[between], len(keys)) for column in graph.arcs.T], axis=1)
    nodes = np.stack([np.bincount(groups, column, count) for column in graph.nodes.T], axis=1)
    return Graph(np.stack(np.divmod(keys, count), axis=1), arcs.astype(float), nodes)


def _drawn(frame: Frame, parts: Superpixels, angles: Array, tree: Tree, level: float, default_level: float) -> Layout:
    """The maps at the picture's size."""
    nodes = resized(parts.labels, frame.image.shape, nearest=True)
    levels = (tree.levels / (tree.levels + default_level)).astype(np.float32)
    regions = tree.cut(int(np.searchsorted(levels, np.float32(level), side="right")))
    present = np.bincount(regions[nodes].ravel()) > 0 if nodes.size < parts.labels.size else np.ones(len(regions), bool)
    regions = (np.cumsum(present, dtype=np.int32) - 1).take(regions, mode="clip")
    order = ((angles - angles.min()) / max(np.ptp(angles), 1e-6)).astype(np.float32)

    one, other = cracks(nodes)
    a, b = nodes.ravel()[one], nodes.ravel()[other]
    hierarchy, owner = np.zeros(nodes.size, np.float32), np.zeros(nodes.size, np.int8)
    np.maximum.at(hierarchy, one, tree.joining(levels)[a, b])
    # A border between two regions has one owner all along, so that it does not flicker from arc to arc.
    apart = regions[a] != regions[b]
    one, other, a, b = one[apart], other[apart], a[apart], b[apart]
    lead = np.zeros((regions.max() + 1,) * 2)
    np.add.at(lead, (regions[a], regions[b]), order[a] - order[b])
    sign = np.sign(lead - lead.T)[regions[a], regions[b]]
    owner[one], owner[other] = sign, -sign
    monocular = frame.inverse_depth is None or not (frame.inverse_depth > 0).any()
    return Layout(regions[nodes], order[nodes], hierarchy.reshape(nodes.shape), owner.reshape(nodes.shape), monocular)
