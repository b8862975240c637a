"""Depth from rectified views."""

from collections.abc import Sequence

import cv2
import numpy as np

from fixseg_ros.arrays import Array, resized
from fixseg_ros.stereo_flow.inputs import as_grey
from fixseg_ros.stereo_flow.rig import Placement


def match(
    image: Array, views: Sequence[Array], placements: Sequence[Placement], nearest: float
) -> tuple[Array, Array, list[str]]:
    """Inverse depth and confidence from the first view, by semi-global matching at half size."""
    shape = image.shape[0] // 2, image.shape[1] // 2
    left, right = (resized(as_grey(picture), shape) for picture in (image, views[0]))
    shift = cv2.StereoSGBM.create(0, 48, 5, 200, 800).compute(left, right) / 8
    inverse = (shift + placements[0].offset[0]) / -placements[0].parallax[0]
    known = (shift >= 0) & (inverse > 0)
    return np.where(known, inverse, np.nan).astype(np.float32), known.astype(np.float32), []
