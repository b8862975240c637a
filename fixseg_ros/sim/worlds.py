"""What stands in each world. The head's base is the origin, on the table's plane; x is ahead and y to the left."""

from dataclasses import dataclass

from fixseg_ros.sim.robot import AXES_HEIGHT, LENS_FORWARD
from fixseg_ros.sim.textures import Colour


@dataclass(frozen=True)
class Thing:
    """An object, or a part of the room."""

    shape: str  # "box", or one of meshes.SHAPES
    size: tuple[float, float, float]  # m
    place: tuple[float, float, float]  # m, the middle of its underside
    yaw: float  # degrees
    pattern: str
    colour: Colour
    speed: float = 0.0  # m/s along its own x axis
    turn: float = 0.0  # rad/s, which makes its path a circle


@dataclass(frozen=True)
class World:
    """A room and its objects, whose labels count from 1."""

    room: tuple[Thing, ...]
    objects: tuple[Thing, ...]
    tilt: float = 0.42  # rad, the head's at the start


def _room(table: tuple[str, Colour], floor: Colour, walls: Colour) -> tuple[Thing, ...]:
    return (
        Thing("box", (2.3, 1.45, 0.04), (0.63, 0, -0.04), 90, *table),
        *(Thing("box", (0.06, 0.06, 0.71), (x, y, -0.75), 0, "plaster", table[1]) for x in (0, 1.25) for y in (-1, 1)),
        Thing("box", (5, 5, 0.02), (0, 0, -0.77), 0, "tiles", floor),
        *(
            Thing("box", (0.02, 5, 3), (x, y, -0.75), yaw, "plaster", walls)
            for x, y, yaw in ((2.3, 0, 0), (-2.3, 0, 0), (0, 2.3, 90), (0, -2.3, 90))
        ),
    )


_RED, _ORANGE, _YELLOW, _GREEN = (200, 48, 42), (236, 132, 36), (232, 196, 56), (72, 150, 76)
_TEAL, _BLUE, _VIOLET, _WHITE, _BROWN = (44, 150, 156), (52, 92, 184), (128, 76, 156), (226, 222, 212), (150, 108, 70)

WORLDS = {
    "tidy": World(
        _room(("planks", (190, 148, 104)), (140, 144, 150), (206, 208, 200)),
        (
            Thing("box", (0.06, 0.15, 0.21), (0.98, 0.2, 0), 25, "packet", _RED),
            Thing("mug", (0.085, 0.085, 0.1), (0.66, 0.19, 0), 105, "glaze", _BLUE),
            Thing("bowl", (0.17, 0.17, 0.07), (0.68, -0.08, 0), 0, "glaze", _TEAL),
            Thing("bottle", (0.075, 0.075, 0.24), (0.95, -0.26, 0), 60, "packet", _GREEN),
            Thing("ball", (0.08, 0.08, 0.075), (1.02, -0.04, 0), 0, "peel", _ORANGE),
            Thing("can", (0.085, 0.085, 0.12), (0.55, 0.58, 0), 0, "packet", _YELLOW),
            Thing("vase", (0.12, 0.12, 0.19), (0.3, 0.86, 0), 0, "glaze", _VIOLET),
            Thing("box", (0.11, 0.16, 0.07), (0.52, -0.52, 0), -20, "tartan", _GREEN),
            Thing("cone", (0.1, 0.1, 0.15), (0.45, -0.88, 0), 0, "glaze", _RED),
            Thing("mug", (0.08, 0.08, 0.09), (0.12, -0.66, 0), 20, "glaze", _WHITE),
        ),
    ),
    "clutter": World(
        _room(("terrazzo", (176, 178, 172)), (150, 120, 96), (196, 206, 216)),
        (
            Thing("box", (0.16, 0.22, 0.07), (0.8, 0.13, 0), 15, "packet", _BLUE),
            Thing("box", (0.11, 0.15, 0.06), (0.81, 0.14, 0.07), -20, "tartan", _RED),
            Thing("ball", (0.07, 0.07, 0.068), (0.81, 0.14, 0.13), 0, "peel", _YELLOW),
            Thing("box", (0.07, 0.17, 0.25), (1.03, 0.03, 0), -15, "packet", _ORANGE),
            Thing("mug", (0.085, 0.085, 0.1), (0.63, 0.02, 0), -75, "glaze", _WHITE),
            Thing("bottle", (0.075, 0.075, 0.25), (0.78, -0.17, 0), 40, "packet", _GREEN),
            Thing("box", (0.12, 0.18, 0.14), (0.93, -0.28, 0), 30, "packet", _VIOLET),
            Thing("bowl", (0.16, 0.16, 0.065), (0.6, -0.24, 0), 0, "glaze", _ORANGE),
            Thing("vase", (0.13, 0.13, 0.22), (0.95, 0.38, 0), 0, "glaze", _TEAL),
            Thing("can", (0.08, 0.08, 0.11), (0.74, 0.35, 0), 20, "packet", _RED),
            Thing("can", (0.1, 0.1, 0.09), (0.42, 0.66, 0), 0, "packet", _TEAL),
            Thing("can", (0.075, 0.075, 0.08), (0.42, 0.66, 0.088), 70, "packet", _YELLOW),
            Thing("box", (0.08, 0.2, 0.19), (0.43, 0.87, 0), 50, "packet", _BROWN),
            Thing("ball", (0.085, 0.085, 0.08), (0.27, 0.58, 0), 0, "peel", _RED),
            Thing("box", (0.17, 0.13, 0.09), (0.36, -0.74, 0), -40, "tartan", _BLUE),
            Thing("cone", (0.09, 0.09, 0.12), (0.36, -0.74, 0.09), 0, "glaze", _YELLOW),
            Thing("mug", (0.08, 0.08, 0.1), (0.23, -0.6, 0), 200, "glaze", _GREEN),
        ),
    ),
    "moving": World(
        _room(("planks", (150, 112, 84)), (168, 164, 150), (214, 204, 186)),
        (
            Thing("box", (0.12, 0.08, 0.09), (0.52, 0, 0), -90, "packet", _YELLOW, speed=0.25, turn=0.25 / 0.34),
            Thing("ball", (0.09, 0.09, 0.09), (0.42, 0.55, 0), 0, "tartan", _BLUE, speed=0.15, turn=1.0),
            Thing("bottle", (0.07, 0.07, 0.24), (0.9, 0.07, 0), 0, "packet", _GREEN),
            Thing("mug", (0.085, 0.085, 0.1), (0.76, -0.12, 0), -80, "glaze", _WHITE),
            Thing("vase", (0.12, 0.12, 0.2), (0.95, -0.55, 0), 0, "glaze", _RED),
            Thing("box", (0.07, 0.16, 0.2), (1.05, 0.52, 0), 35, "packet", _TEAL),
        ),
    ),
    # A box whose face is 1 m from the cameras' plane, to check the calibration against.
    "gauge": World(
        _room(("planks", (190, 148, 104)), (140, 144, 150), (206, 208, 200)),
        (Thing("box", (0.2, 0.3, 0.3), (LENS_FORWARD + 1.1, 0, AXES_HEIGHT - 0.15), 0, "packet", _BLUE),),
        tilt=0.0,
    ),
}
