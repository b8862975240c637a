"""Small bags and case folders for the tests of the command."""

import json

import cv2
from camera_messages import MS, START, box_scene, projection

from fixseg_ros.offline.writer import BagWriter

SIZE = (320, 240)


def matrix(baseline):
    return projection(baseline, SIZE, 250)


def box_bag(path, numbers=range(4), cameras=("/head/left", "/head/right"), truth=False, sign=1):
    """A bag of `box_scene`. Stamps follow the frames' numbers, which may go back; the log time runs on."""
    with BagWriter(path) as bag:
        write = bag.write
        for place, number in enumerate(numbers):
            bag.write = lambda topic, message, _, time=START + 50 * place * MS: write(topic, message, time)
            stamp = START + 50 * number * MS
            for i, name in enumerate(cameras):
                bag.write_camera(name, box_scene(number % 20, 0.1 * i)[0], matrix(0.1 * i * sign), stamp, f"eye{i}", 95)
            if truth:
                _, labels, depth = box_scene(number % 20)
                bag.write_image("/truth/labels/compressed", labels, stamp, "eye0")
                bag.write_image("/truth/depth/compressed", depth[::2, ::2], stamp, "eye0")
    return path


def box_cases(folder, **changes):
    """A case folder with one stereo case, whose entry takes the changes."""
    folder.mkdir(exist_ok=True)
    image, labels, depth = box_scene()
    pictures = {"left": image, "right": box_scene(0, 0.1)[0], "labels": labels, "before": box_scene(-2)[0]}
    for name, picture in (pictures | {"depth": (1000 * depth).astype("uint16")}).items():
        cv2.imwrite(str(folder / f"{name}.png"), picture)
    case = {
        "id": "box",
        "image": "left.png",
        "labels": "labels.png",
        "projection": matrix(0).tolist(),
        "views": [{"image": "right.png", "projection": matrix(0.1).tolist()}],
        "objects": [{"label": 1, "fixations": [[160, 120], [140, 100]]}],
    }
    (folder / "cases.json").write_text(json.dumps([case | changes], indent=1))
    return folder
