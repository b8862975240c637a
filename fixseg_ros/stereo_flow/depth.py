"""A frame's depth at the picture's own size."""

from fixseg_ros.arrays import Array, resized
from fixseg_ros.frame import Frame


def full_inverse_depth(frame: Frame) -> Array | None:
    """Float32 1/m for each pixel, NaN where unknown; None without a source."""
    return None if frame.inverse_depth is None else resized(frame.inverse_depth, frame.image.shape, nearest=True)


def full_depth(frame: Frame) -> Array | None:
    """Float32 metres for each pixel, NaN where unknown; None without a source."""
    inverse = full_inverse_depth(frame)
    return None if inverse is None else 1 / inverse


def full_confidence(frame: Frame) -> Array | None:
    """Float32, 0 to 1, for each pixel of `full_depth`."""
    return None if frame.depth_confidence is None else resized(frame.depth_confidence, frame.image.shape, nearest=True)
