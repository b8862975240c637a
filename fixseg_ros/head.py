"""A stream of frames through all four stages, in one process."""

import math
import time
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from fixseg_ros.arrays import Array, Point, as_point
from fixseg_ros.boundaries import Boundaries
from fixseg_ros.errors import InputError
from fixseg_ros.figure_ground.results import Ordering
from fixseg_ros.figure_ground.stage import order_regions
from fixseg_ros.frame import Frame
from fixseg_ros.region import Fixation, Region
from fixseg_ros.saliency.stage import Saliency
from fixseg_ros.segmentation.stage import Segmentation
from fixseg_ros.settings import Settings, with_method
from fixseg_ros.stereo_flow.stage import StereoFlow, Views
from fixseg_ros.threads import one_thread


@dataclass(frozen=True, eq=False)
class Result:
    """What each stage made of one frame."""

    frame: Frame
    fixations: list[Fixation]
    boundaries: Boundaries
    ordering: Ordering
    seconds: dict[str, float]  # CPU time of the calling thread, by stage


class Head:
    """The four stages with their memory. It gives what the four nodes give."""

    def __init__(self, settings: Settings | None = None, *, method: str | None = None) -> None:
        self.settings = with_method(settings, method)
        self.stereo_flow = StereoFlow(self.settings.stereo_flow)
        self.saliency = Saliency(self.settings.saliency)
        self.segmentation = Segmentation(self.settings.segmentation)

    def step(
        self,
        image: Array,
        stamp: float,
        *,
        fixations: Sequence[Point] = (),
        projection: ArrayLike | None = None,
        views: Views = (),
        depth: Array | None = None,
    ) -> list[Region]:
        """One region for each of `fixations`, then every other object in sight.

        `stamp` is in seconds, and the other arguments are `Scene`'s. A fault of the rig gives a `RuntimeWarning`.
        """
        if not math.isfinite(stamp):
            raise InputError(f"stamp must be a time in seconds, not {stamp}")
        nanoseconds = round(stamp * 1e9)
        result = self.process(image, nanoseconds, projection=projection, views=views, depth=depth, fixations=fixations)
        for text in self.stereo_flow.warnings:
            warnings.warn(text, RuntimeWarning, stacklevel=2)
        return list(result.ordering.regions)

    @one_thread()
    def process(
        self,
        image: Array,
        stamp: int,
        *,
        fixations: Sequence[Point] = (),
        projection: ArrayLike | None = None,
        views: Views = (),
        depth: Array | None = None,
    ) -> Result:
        """As `step`, with the stamp in nanoseconds and every stage's result."""
        start = time.thread_time()
        frame = self.stereo_flow.step(image, stamp, projection, views, depth)
        spent = time.thread_time() - start
        result = self.interpret(frame, fixations)
        return replace(result, seconds={"stereo_flow": spent, **result.seconds})

    @one_thread()
    def interpret(self, frame: Frame, fixations: Sequence[Point] = ()) -> Result:
        """The three stages after stereo/flow, for callers that run that one ahead."""
        asked = [as_point(point) for point in fixations]
        times = [time.thread_time()]
        proposed = self.saliency.step(frame)
        times.append(time.thread_time())
        regions, boundaries = self.segmentation.step(frame, proposed, asked)
        times.append(time.thread_time())
        ordering = order_regions(frame, regions, boundaries, self.settings.figure_ground)
        times.append(time.thread_time())
        stages = "saliency", "segmentation", "figure_ground"
        seconds = {stage: times[number + 1] - times[number] for number, stage in enumerate(stages)}
        return Result(frame, proposed, boundaries, ordering, seconds)
