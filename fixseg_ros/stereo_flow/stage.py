"""The stereo/flow stage: the cameras' pictures in, a `Frame` with depth and flow out."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from fixseg_ros.arrays import Array
from fixseg_ros.errors import InputError
from fixseg_ros.frame import Frame
from fixseg_ros.limits import check_camera_count
from fixseg_ros.stereo_flow.flow import FlowPicture, flow_between
from fixseg_ros.stereo_flow.inputs import as_colour, checked_image, inverse_of
from fixseg_ros.stereo_flow.matcher import match
from fixseg_ros.stereo_flow.rig import check_rig, checked_projection
from fixseg_ros.stereo_flow.settings import StereoFlowSettings

Views = Sequence[tuple[Array, ArrayLike | None]]  # each other camera's rectified picture and projection
DEFAULTS = StereoFlowSettings()


def measure(
    image: Array,
    *,
    stamp: int = 0,
    projection: ArrayLike | None = None,
    views: Views = (),
    depth: Array | None = None,
    previous: Array | None = None,
    previous_stamp: int = 0,
    settings: StereoFlowSettings = DEFAULTS,
) -> Frame:
    """One frame with no memory. A depth image, where there is one, is used in place of the views."""
    colour = as_colour(checked_image(image))
    matrix = _projection(projection, colour.shape, settings)
    inverse, confidence, _ = _depth(colour, matrix, _checked_views(views), depth, settings)
    flow = None
    if previous is not None:
        previous = checked_image(previous, "previous")
        if previous.shape[:2] != colour.shape[:2]:
            sizes = (f"{picture.shape[1]}x{picture.shape[0]}" for picture in (previous, colour))
            raise InputError("previous is {} but the image is {}".format(*sizes))
        flow = flow_between(FlowPicture.of(colour), FlowPicture.of(previous, previous_stamp), matrix, inverse)
    return Frame(colour, stamp, matrix, inverse, confidence, flow)


class StereoFlow:
    """The stage on a stream. A fault of the rig costs the depth, not the frame, and is told in `warnings`."""

    def __init__(self, settings: StereoFlowSettings = DEFAULTS) -> None:
        self.settings = settings
        self.warnings: list[str] = []
        self._previous: FlowPicture | None = None

    def reset(self) -> None:
        """Forget the previous frame."""
        self.warnings = []
        self._previous = None

    def step(
        self,
        image: Array,
        stamp: int,
        projection: ArrayLike | None = None,
        views: Views = (),
        depth: Array | None = None,
    ) -> Frame:
        """The next frame. Only a picture that cannot be used raises `InputError`, and it leaves the memory as it was."""
        colour, views = as_colour(checked_image(image)), _checked_views(views)
        matrix = inverse = confidence = flow = None
        self.warnings = []
        try:
            matrix = _projection(projection, colour.shape, self.settings)
        except InputError as error:
            self.warnings.append(f"{error}; going on without geometry")
        if depth is not None or not self.warnings:
            try:
                inverse, confidence, complaints = _depth(colour, matrix, views, depth, self.settings)
                self.warnings += complaints
            except InputError as error:
                self.warnings.append(f"{error}; going on without depth")
        current, previous = FlowPicture.of(colour, stamp), self._previous
        if (
            previous is not None
            and previous.image_shape == current.image_shape
            and 0 < stamp - previous.stamp <= self.settings.max_flow_gap * 1e9
        ):
            flow = flow_between(current, previous, matrix, inverse)
        self._previous = current
        return Frame(colour, stamp, matrix, inverse, confidence, flow)


def warm_up(settings: StereoFlowSettings = DEFAULTS) -> None:
    """Compile the kernels, or load them from the cache, so that the first real frame is as quick as the rest."""
    image = np.random.default_rng(0).integers(0, 256, (96, 128), np.uint8)
    left, right = (np.array([[100, 0, 64, shift], [0, 100, 48, 0], [0, 0, 1, 0]]) for shift in (0, -10))
    measure(image, projection=left, views=[(np.roll(image, -4, axis=1), right)], previous=image)


def _projection(projection: ArrayLike | None, shape: tuple[int, ...], settings: StereoFlowSettings) -> Array | None:
    if projection is None and not settings.focal_length:
        return None
    return checked_projection(projection, shape, settings.focal_length)


def _checked_views(views: Views) -> Views:
    check_camera_count(len(views) + 1)
    if not all(isinstance(view, tuple | list) and len(view) == 2 for view in views):
        raise InputError("views must be a list of (picture, projection) pairs")
    return [(checked_image(image, f"camera {i}'s picture"), matrix) for i, (image, matrix) in enumerate(views, 1)]


def _depth(
    image: Array, projection: Array | None, views: Views, depth: Array | None, settings: StereoFlowSettings
) -> tuple[Array | None, Array | None, list[str]]:
    """Inverse depth, its confidence, and what seems wrong with the rig."""
    if depth is not None:
        inverse = inverse_of(depth, image.shape)
        return inverse, (inverse > 0).astype(np.float32), []
    if not views:
        return None, None, []
    if projection is None:
        raise InputError("views need the reference camera's projection; give it, or set focal_length and baseline")
    matrices = [checked_projection(p, view.shape, settings.focal_length, i) for i, (view, p) in enumerate(views, 1)]
    placements = check_rig(projection, matrices, settings.baseline)
    return match(image, [view for view, _ in views], placements, settings.nearest_distance)
