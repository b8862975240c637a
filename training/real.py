"""Examples from real labelled pictures, videos and case folders."""

import json
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from fixseg_ros.arrays import Array
from fixseg_ros.segmentation.planes import Planes, planes_of
from fixseg_ros.stereo_flow.settings import StereoFlowSettings
from fixseg_ros.stereo_flow.stage import measure
from training.examples import UNSCORED, Example


def _planes(image: Array, **given: Array | None) -> Planes:
    return planes_of(measure(image, **given, settings=StereoFlowSettings()))


def _read(path: Path, flag: int = cv2.IMREAD_UNCHANGED) -> Array:
    return cv2.imread(str(path), flag)


def outlines(labels: Array) -> Array:
    """Both sides of every change of label, as bool."""
    return cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) > 0


def photos(data: Path, count: int) -> list[Array]:
    """Pictures to print on generated objects."""
    return [_read(path, cv2.IMREAD_COLOR) for path in sorted((data / "objects/images").glob("coco*"))[:count]]


def write_objects(data: Path, still: Path, moving: Path) -> None:
    """Each picture as it is, and with the flow from a made-up earlier frame in which its objects stood elsewhere."""
    rng = np.random.default_rng(0)
    for path in sorted((data / "objects/images").iterdir()):
        image, labels = _read(path, cv2.IMREAD_COLOR), _read(data / "objects/labels" / f"{path.stem}.png")
        complete = not path.name.startswith("cocomval")
        Example(_planes(image), labels, complete).save(still, path.stem)
        Example(_planes(image, previous=_earlier(image, labels, rng)), labels, complete).save(moving, path.stem)


def _earlier(image: Array, labels: Array, rng: Generator) -> Array:
    shape = labels.shape
    grid = np.indices(shape, np.float32)[::-1].transpose(1, 2, 0)

    def sway(cells: int, reach: float) -> Array:
        field = rng.normal(0, reach, (cells, cells, 2)).astype(np.float32)
        return cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC)

    def moved(picture: Array, field: Array) -> Array:
        return cv2.remap(picture, grid + field, None, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)

    objects = [label for label in np.unique(labels) if 0 < label < UNSCORED]
    speed = np.exp(rng.uniform(np.log(0.5), np.log(7)))
    behind = np.where(
        np.isin(labels, objects)[..., None], cv2.flip(image, 1) // 2 + cv2.blur(image, (41, 41)) // 2, image
    )
    camera = sway(1, rng.uniform(0, 4))
    earlier = moved(behind, camera + sway(3, speed * rng.uniform(0, 0.4))).astype(np.float32)
    for label in objects:
        field = camera + (sway(1, speed) + sway(int(rng.integers(4, 14)), speed * rng.uniform(0, 0.7))) * (
            rng.random() < 0.85
        )
        cover = moved((labels == label).astype(np.float32), field)[..., None]
        earlier += cover * (moved(image, field) - earlier)
    return np.clip(earlier + rng.normal(0, 2, earlier.shape), 0, 255).astype(np.uint8)


def write_videos(data: Path, folder: Path) -> None:
    """Each pair of consecutive frames, played forwards and backwards."""
    paths = sorted((data / "videos").glob("*/*.jpg"))
    for number, path in enumerate(paths):
        planes = _planes(_read(path), previous=_read(paths[number ^ 1]))
        Example(planes, _read(path.with_suffix(".png")), complete=False).save(folder, str(number))


def write_depth_scenes(data: Path, folder: Path) -> None:
    for case in json.loads((data / "osd/cases.json").read_text()):
        image, depth, labels = (_read(data / "osd" / case[key]) for key in ("image", "depth", "labels"))
        metres = np.where(depth > 0, depth / 1000, np.nan).astype(np.float32)
        planes = _planes(image, projection=np.array(case["projection"], float), depth=metres)
        Example(planes, labels, complete=True).save(folder, case["id"])


def write_boundaries(data: Path, folder: Path) -> None:
    """People's region boundaries. Every fifth picture is left out, for fitting what builds on the network."""
    for number, case in enumerate(json.loads((data / "bsds/cases.json").read_text())):
        if number % 5 == 0:
            continue
        image = _read(data / "bsds" / case["image"])
        edges = np.mean([outlines(_read(data / "bsds" / name)) for name in case["segmentations"]], 0, np.float32)
        sides = None
        if "sides" in case:
            sides = np.array([0, -1, 1], np.float32)[_read(data / "bsds" / case["sides"])]
        shape = image.shape[0] // 16 * 16, image.shape[1] // 16 * 16
        planes = planes_of(measure(image, settings=StereoFlowSettings()), shape)
        Example(planes, np.zeros(shape, np.uint8), False, edges, sides).save(folder, case["id"])
