"""Splitting flow into the head's turn, the parallax of its travel, and things that move."""

from functools import lru_cache

import cv2
import numpy as np

from fixseg_ros.arrays import Array, resized

SAMPLE_STRIDE = 7  # cells
TRIALS = 32
TOLERANCE = 0.25  # cells by which a still point may miss the model


def separate(
    vectors: Array, confidence: Array, image_shape: tuple[int, ...], projection: Array | None, inverse: Array | None
) -> tuple[Array, Array]:
    """`Flow.residual` and `Flow.moving`.

    With depth and a calibration, the head's motion is a rigid one. Otherwise the turn is the homography that most of
    the picture follows, and motion is parallax only if things all over the picture share one epipole.
    """
    now = _centres(vectors.shape[:2], tuple(image_shape))
    before = now + vectors
    tolerance = TOLERANCE * image_shape[1] / vectors.shape[1]
    sampled = np.s_[SAMPLE_STRIDE // 2 :: SAMPLE_STRIDE, SAMPLE_STRIDE // 2 :: SAMPLE_STRIDE]
    weights = confidence[sampled].ravel() + 1e-3
    pairs = now[sampled].reshape(-1, 2), before[sampled].reshape(-1, 2)
    if projection is not None and inverse is not None:
        inverse = resized(inverse, vectors.shape, nearest=True)
        known = inverse[sampled].ravel() > 0
        if known.mean() > 0.25:
            seen = (values[known] for values in (*pairs, inverse[sampled].ravel(), weights))
            turn, travel = _rigid(*seen, projection[:, :3], tolerance)  # type: ignore[call-arg]
            residual = before - cv2.perspectiveTransform(now, turn)
            still = cv2.merge([now, np.fmax(inverse, np.float32(0))])
            moving = _length(before - cv2.perspectiveTransform(still, np.insert(turn, 2, travel, axis=1)))
            if np.isnan(inverse).any() and np.abs(travel).max() * np.nanmean(inverse) > tolerance:
                moving = np.where(inverse > 0, moving, _across(residual, before, travel))
            return residual, moving
    residual = before - cv2.perspectiveTransform(now, _homography(*pairs, weights, image_shape, tolerance))
    epipole = _epipole(residual[sampled].reshape(-1, 2), pairs[1], weights, image_shape, tolerance)
    return residual, _length(residual) if epipole is None else _across(residual, before, epipole)


@lru_cache(maxsize=4)
def _centres(shape: tuple[int, ...], image_shape: tuple[int, ...]) -> Array:
    """The pixel (x, y) at the centre of each cell."""
    y, x = ((np.arange(cells) + 0.5) * pixels / cells - 0.5 for cells, pixels in zip(shape, image_shape, strict=True))
    return np.dstack(np.meshgrid(x, y)).astype(np.float32)


def _length(vectors: Array) -> Array:
    return np.abs(vectors.view(np.complex64)[..., 0])


def _across(residual: Array, points: Array, epipole: Array) -> Array:
    """The size of each residual across the line from its point to the homogeneous `epipole`."""
    x, y, w = epipole.astype(np.float32)
    dx, dy = x - w * points[..., 0], y - w * points[..., 1]
    cross = np.abs(residual[..., 0] * dy - residual[..., 1] * dx)
    return np.asarray(cross / np.sqrt(dx * dx + dy * dy + np.float32(1e-20)))


def _robust_fit(design: Array, target: Array, weights: Array, tolerance: float, ridge: Array) -> Array:
    """The parameters for which `design` (n, 2, p) gives `target` (n, 2) for the most weight. Seeded, so it repeats."""
    count, _, size = design.shape
    rows, values = design.reshape(-1, size), target.ravel()

    def misfit(parameters: Array) -> Array:
        squares = np.square(parameters @ rows.T - values)
        return np.asarray((squares[..., ::2] + squares[..., 1::2]) / tolerance**2)

    draws = np.random.default_rng(0).random((TRIALS, size // 2 + 1))
    picks = np.searchsorted(np.cumsum(weights), draws * weights.sum()).clip(max=count - 1)
    a, b = design[picks].reshape(TRIALS, -1, size), target[picks].reshape(TRIALS, -1, 1)
    trials = np.linalg.solve(a.swapaxes(1, 2) @ a + np.diag(ridge), a.swapaxes(1, 2) @ b)[..., 0]
    trials = np.vstack([np.zeros(size), trials])
    errors = misfit(trials)
    best = trials[((errors / (errors + 2)) @ weights).argmin()]
    for _ in range(4):
        weighted = rows.T * np.repeat(weights / (1 + misfit(best) / 2) ** 2, 2)
        best = np.linalg.solve(weighted @ rows + np.diag(ridge), weighted @ values)
    return np.asarray(best)


def _rigid(
    now: Array, before: Array, inverse: Array, weights: Array, camera: Array, tolerance: float
) -> tuple[Array, Array]:
    """The homography H and epipole e for which a still pixel p at inverse depth q was at H p + q e."""
    to_rays = np.linalg.inv(camera)
    rays, (u, v, _) = (to_rays @ np.vstack([points.T, np.ones(len(points))]) for points in (now, before))
    q, zero, rotation = inverse / inverse.mean(), np.zeros(len(now)), np.eye(3)
    for _ in range(2):  # the equations are linear in a small turn, so the second round fits what the first has left
        x, y, z = rotation @ rays
        design = np.array([[-u * y, z + u * x, -y, q, zero, -u * q], [-z - v * y, v * x, x, zero, q, -v * q]])
        target = np.stack([u * z - x, v * z - y], axis=1)
        ridge = np.repeat([1e-9, 1e-3], 3)
        fit = _robust_fit(design.transpose(2, 0, 1), target, weights, tolerance / camera[0, 0], ridge)
        rotation = cv2.Rodrigues(fit[:3])[0] @ rotation
        if np.abs(fit[:3]).max() < 0.01:
            break
    return camera @ rotation @ to_rays, camera @ fit[3:] / inverse.mean()


def _homography(now: Array, before: Array, weights: Array, image_shape: tuple[int, ...], tolerance: float) -> Array:
    size = max(image_shape)
    centre = np.array(image_shape[::-1]) / 2
    (x, y), (u, v) = (((points - centre) / size).T for points in (now, before))
    one, zero = np.ones(len(now)), np.zeros(len(now))
    design = np.array([[x, y, one, zero, zero, zero, -u * x, -u * y], [zero, zero, zero, x, y, one, -v * x, -v * y]])
    ridge = np.array([1e-4, 1e-4, 1e-9] * 2 + [1e-3] * 2)
    fit = _robust_fit(design.transpose(2, 0, 1), np.stack([u - x, v - y], axis=1), weights, tolerance / size, ridge)
    to_pixels = np.array([[size, 0, centre[0]], [0, size, centre[1]], [0, 0, 1]])
    return np.asarray(to_pixels @ (np.eye(3) + np.append(fit, 0).reshape(3, 3)) @ np.linalg.inv(to_pixels))


def _epipole(
    residual: Array, points: Array, weights: Array, image_shape: tuple[int, ...], tolerance: float
) -> Array | None:
    """The point that most residuals aim at or away from, if those lie too far apart to be one moving thing."""
    off = (_length(residual) > 3 * tolerance) & (weights > 0.3)
    if np.count_nonzero(off) < max(0.08 * len(off), 8):
        return None
    residual, points = residual[off], points[off]
    lines = np.stack(
        [-residual[:, 1], residual[:, 0], residual[:, 1] * points[:, 0] - residual[:, 0] * points[:, 1]], 1
    )
    trials = np.cross(*lines[np.random.default_rng(0).integers(0, len(lines), (2, TRIALS))].astype(float))
    norms = np.linalg.norm(trials, axis=1)
    trials = trials[norms > 0] / norms[norms > 0, None]
    if not len(trials):
        return None
    agree = _across(residual, points, trials.T[..., None]) < tolerance + 0.1 * _length(residual)
    best = agree.sum(axis=1).argmax()
    if agree[best].mean() < 0.7:
        return None
    lower, upper = np.percentile(points[agree[best]], (25, 75), axis=0) / image_shape[::-1]
    return trials[best] if np.hypot(*(upper - lower)) > 0.45 else None
