"""Keeping one object on the camera's axis."""

import numpy as np

from fixseg_ros.arrays import Array
from fixseg_ros.gaze.aim import Aim, Glance
from fixseg_ros.gaze.kinematics import Neck
from fixseg_ros.gaze.settings import GazeSettings

_WINDOW = 0.45  # s of sightings that a velocity is fitted to
_COAST = 1.0  # s for which the head goes on after an object that it cannot see


class Follower:
    """Fits a steady angular velocity to the object's sightings, so that the head can make up for their age."""

    def __init__(self) -> None:
        self.id = 0  # the object followed; 0 while there is none
        self._asked: set[int] = set()
        self._path: list[tuple[float, Array]] = []
        self._distance = np.nan

    def step(self, glance: Glance, settings: GazeSettings) -> Aim | None:
        """Where the object is and how it moves, or None when it is lost."""
        asked = [sighting.id for sighting in glance.objects if sighting.asked and sighting.id not in self._asked]
        self._asked.update(asked)
        wanted = settings.follow_id or (asked[0] if asked else self.id)
        if wanted != self.id:
            self.id, self._path = wanted, []
        for sighting in glance.objects:
            if sighting.id == wanted:
                self._path = [(time, angles) for time, angles in self._path if 0 < glance.time - time < _WINDOW]
                self._path.append((glance.time, Neck(settings).aim(sighting.direction, glance.angles)))
                self._distance = sighting.distance
        if not self._path or glance.time - self._path[-1][0] > _COAST:
            return None
        times, places = (np.array(column) for column in zip(*self._path, strict=True))
        if len(times) == 1:
            return Aim(places[0], self._distance)
        velocity, place = np.polyfit(times - glance.time, places, 1)
        return Aim(place, self._distance, velocity)
