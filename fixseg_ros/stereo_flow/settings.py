"""Settings of the stereo/flow stage."""

from dataclasses import dataclass

from fixseg_ros.setting import Checked, setting


@dataclass(frozen=True)
class StereoFlowSettings(Checked):
    """How depth and flow are measured."""

    nearest_distance: float = setting(0.0, "Nearest depth to search; 0 takes it from the images.", "m", (0, 1000))
