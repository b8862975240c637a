"""Textured cards that face the cameras, so that every view, depth and motion of them is known exactly."""

import cv2
import numpy as np

SHAPE = (480, 640)


def texture(seed, shape=SHAPE, grain=1.5):
    """Colour noise at several scales."""
    rng = np.random.default_rng(seed)
    noise = sum(
        cv2.resize(rng.standard_normal((int(shape[0] / size), int(shape[1] / size), 3), np.float32), shape[::-1])
        for size in (2 * grain, 6 * grain, 24 * grain)
    )
    return np.clip(rng.uniform(90, 160, 3) + 30 * noise, 0, 255).astype(np.uint8)


def projection(x=0.0, y=0.0, focal=500.0, centre=(320.0, 240.0)):
    """A camera `x` metres right of and `y` below the reference."""
    return np.array([[focal, 0, centre[0], -focal * x], [0, focal, centre[1], -focal * y], [0, 0, 1, 0]])


def warped(picture, matrix, shape=SHAPE):
    return cv2.warpAffine(picture, np.array(matrix, float), shape[::-1], borderMode=cv2.BORDER_REFLECT)


class Cards:
    """A wall, and cards before it, each as (depth, (left, top, right, bottom) in the reference's pixels)."""

    def __init__(self, wall=2.0, cards=()):
        self.layers = [(wall, None, texture(0)), *((*card, texture(i)) for i, card in enumerate(cards, 1))]

    @property
    def depth(self):
        depth = np.full(SHAPE, self.layers[0][0], np.float32)
        for distance, (left, top, right, bottom), _ in self.layers[1:]:
            depth[top:bottom, left:right] = distance
        return depth

    def seen_by(self, camera, shape=SHAPE):
        zoom, picture = camera[0, 0] / 500, None
        for distance, box, paint in self.layers:
            shift = camera[:2, 2] - zoom * np.array([320, 240]) + camera[:2, 3] / distance
            matrix = np.column_stack([zoom * np.eye(2), shift])
            layer = warped(paint, matrix, shape)
            if box is not None:
                mask = np.zeros(SHAPE, np.uint8)
                mask[box[1] : box[3], box[0] : box[2]] = 255
                layer = np.where(cv2.warpAffine(mask, matrix, shape[::-1])[..., None] > 127, layer, picture)
            picture = layer
        return picture

    def rig(self, *cameras):
        """`measure`'s arguments for the reference and these cameras."""
        views = [(self.seen_by(camera), camera) for camera in cameras]
        return {"image": self.seen_by(projection()), "projection": projection(), "views": views}
