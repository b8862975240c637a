"""Dense flow from the current frame back to the previous one."""

from dataclasses import dataclass

import cv2
import numpy as np

from fixseg_ros.arrays import Array, resized, working_shape
from fixseg_ros.frame import Flow
from fixseg_ros.stereo_flow.inputs import as_grey


@dataclass(frozen=True, eq=False)
class FlowPicture:
    """A frame as the flow needs it, made once and used as the current and then as the previous one."""

    stamp: int
    image_shape: tuple[int, ...]
    grey: Array

    @classmethod
    def of(cls, image: Array, stamp: int = 0) -> "FlowPicture":
        """Prepare a checked picture."""
        return cls(stamp, image.shape[:2], resized(as_grey(image), working_shape(image.shape)))


def flow_between(
    current: FlowPicture, previous: FlowPicture, projection: Array | None, inverse_depth: Array | None
) -> Flow:
    """Where each point of the current frame was."""
    vectors = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST).calc(current.grey, previous.grey, None)
    vectors = vectors * np.divide(current.image_shape, current.grey.shape, dtype=np.float32)[::-1]
    residual = vectors - np.median(vectors[::8, ::8], axis=(0, 1))
    return Flow(previous.stamp, vectors, np.ones(vectors.shape[:2], np.float32), residual, np.hypot(*residual.T).T)
