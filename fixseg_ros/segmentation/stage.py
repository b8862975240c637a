"""The segmentation stage: it follows the objects that it knows and spends the remaining cuts on new ones."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from fixseg_ros.arrays import Array, Point, rescaled
from fixseg_ros.boundaries import Boundaries
from fixseg_ros.frame import Flow, Frame
from fixseg_ros.limits import check_fixation_count
from fixseg_ros.region import Fixation, Region, Status, failed
from fixseg_ros.segmentation.cutter import Cutter
from fixseg_ros.segmentation.discovery import Find, Search, find_at, objectness
from fixseg_ros.segmentation.outline import snapped
from fixseg_ros.segmentation.settings import SegmentationSettings
from fixseg_ros.segmentation.tracks import Motion, Track, appearance, middle, overlap

MOST_TRACKS = 128
FRESH_VIEW = 3  # times the usual cuts, for a frame into which no flow carries anything
SAME_OBJECT = 0.5  # overlap
SAME_COLOURS, OTHER_COLOURS = 0.75, 0.55  # likeness that recognises a lost object, and that loses a followed one
FORGET_TRIED = 0.93  # a frame: a place whose cut found no object is tried again after about 15


class Segmentation:
    """Turns frames and fixations into regions whose ids last."""

    def __init__(self, settings: SegmentationSettings | None = None) -> None:
        self.settings = settings or SegmentationSettings()
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        """Forget every object. Ids are not given out again."""
        self._cutter: Cutter | None = None
        self._motion: Motion | None = None
        self._tracks: list[Track] = []
        self._tried: Array | None = None

    def skip(self, flow: Flow) -> None:
        """Take the flow of a frame that will not be segmented, so that tracks survive it."""
        if self._motion is not None:
            self._motion.add(flow)

    def step(
        self, frame: Frame, fixations: Sequence[Fixation], asked: Sequence[Point] = ()
    ) -> tuple[list[Region], Boundaries]:
        """One region for each asked point, then every other object in sight; and the frame's boundaries."""
        check_fixation_count(len(asked))
        cutter = self._advance(frame)
        due = sorted(self._visible(), key=lambda track: (not track.asked, track.seen))
        budget = self.settings.cuts_per_frame * (1 if frame.flow is not None else FRESH_VIEW)
        first = max(budget - max(budget // 3, budget > 1), sum(track.asked for track in due[:budget]))
        for track in due[:first]:
            self._follow(cutter, track)
        answers = [self.ask(point) for point in asked]
        spare = budget - len(due[:first])
        spare -= self._explore(cutter, fixations, spare)
        for track in [track for track in due[first:] if track.outline is None][:spare]:
            self._follow(cutter, track)

        answered = {region.id for region in answers}
        self._merge_duplicates(answered)
        others = sorted((t for t in self._visible() if t.id not in answered), key=lambda t: (not t.asked, t.id))
        regions = [self._region(cutter, track) for track in others]
        return answers + [region for region in regions if region.crop.size], cutter.evidence.boundaries

    def ask(self, point: Point) -> Region:
        """Segment at a pixel of the last frame, and follow that object from now on."""
        cutter = self._cutter
        if cutter is None:
            return failed(point, (0, 0), Status.NO_FRAME)
        if refusal := cutter.refusal(point):
            return refusal
        find = find_at(cutter, point, cutter.cut(point))
        known = [track for track in self._visible() if overlap(track.belief, find.belief) > SAME_OBJECT]
        track = self._record(cutter, find, known[0] if known else None)
        track.asked = True
        return self._region(cutter, track)

    def _visible(self) -> list[Track]:
        return [track for track in self._tracks if track.visible]

    def _advance(self, frame: Frame) -> Cutter:
        """Carry everything remembered into the new frame."""
        last, cutter = self._cutter, Cutter(frame, self.settings)
        if last is not None and (frame.stamp < last.frame.stamp or cutter.image_shape != last.image_shape):
            self.reset()
        motion = self._motion or Motion(cutter.evidence.shape, cutter.image_shape)
        if frame.flow is not None:
            motion.add(frame.flow)
        shift = motion.shift()
        for track in self._tracks:
            track.place, track.outline = track.place + shift, None
            if track.visible:
                track.belief = motion.carry(track.belief)
                point = middle(track.belief, cutter.image_shape)
                track.point = point or track.point
                # Without flow nothing says that it is still there: it has to be found and recognised again.
                track.visible = point is not None and frame.flow is not None and not cutter.evidence.blank
        self._tried = None if self._tried is None or frame.flow is None else motion.carry(self._tried) * FORGET_TRIED
        motion.clear()
        oldest = frame.stamp - self.settings.memory * 1e9
        kept = [track for track in self._tracks if track.visible or track.seen >= oldest]
        self._tracks = sorted(kept, key=lambda track: (not track.visible, track.id))[:MOST_TRACKS]
        self._cutter, self._motion = cutter, motion
        return cutter

    def _follow(self, cutter: Cutter, track: Track) -> None:
        find = find_at(cutter, track.point, cutter.method.follow(track.point, track.belief))
        point = middle(find.belief, cutter.image_shape)
        alike = appearance(find.belief, cutter.evidence.planes.image)[0] @ track.colours > OTHER_COLOURS
        sure = find.outline.confidence > 0.7 * self.settings.min_confidence
        if point and alike and (track.asked or (sure and objectness(cutter, find) > 0.3)):
            self._record(cutter, Find(point, find.outline, find.belief), track)
        else:
            track.visible = False

    def _explore(self, cutter: Cutter, fixations: Sequence[Fixation], cuts: int) -> int:
        """Spend up to `cuts` on what nothing explains, and say how many that took."""
        taken = np.zeros(cutter.evidence.shape, np.float32)
        for track in self._visible():
            np.maximum(taken, track.belief, out=taken)
        results = list(islice(Search(cutter, fixations, taken, self._tried), cuts))
        for find, new in results:
            if new:
                self._record(cutter, find, None)
            else:
                self._tried = find.belief if self._tried is None else np.maximum(self._tried, find.belief)
        return len(results)

    def _record(self, cutter: Cutter, find: Find, track: Track | None) -> Track:
        """Note a cut under its track; without one, under the lost object that it resembles or a new id."""
        colours, place, area = appearance(find.belief, cutter.evidence.planes.image)
        track = track or self._recognise(colours, place, area)
        stamp, confidence = cutter.frame.stamp, find.outline.confidence
        if track is None:
            track = Track(self._next_id, False, find.belief, find.point, None, confidence, colours, place, area, stamp)
            self._next_id += 1
            self._tracks.append(track)
        track.belief, track.point, track.outline, track.confidence = find.belief, find.point, find.outline, confidence
        track.colours = np.sqrt(0.7 * track.colours**2 + 0.3 * colours**2)
        track.place, track.area, track.seen, track.visible = place, max(area, 0.97 * track.area), stamp, True
        return track

    def _recognise(self, colours: Array, place: Array, area: float) -> Track | None:
        def likeness(track: Track) -> float:
            distance = np.linalg.norm(place - track.place) / (np.sqrt(track.area) + 30)
            return float(colours @ track.colours - 0.06 * distance**2 - 0.2 * max(np.log(area / track.area / 2), 0))

        best = max((track for track in self._tracks if not track.visible), key=likeness, default=None)
        return best if best is not None and likeness(best) > SAME_COLOURS else None

    def _merge_duplicates(self, answered: set[int]) -> None:
        """Of two tracks that have come to cover one object, keep the one that was asked for, or else the older."""
        tracks = sorted(self._visible(), key=lambda track: (track.id not in answered, not track.asked, track.id))
        if len(tracks) < 2:
            return
        covers = np.stack([track.belief[::2, ::2].ravel() for track in tracks])
        shared = covers @ covers.T
        areas = shared.diagonal() + 1e-6
        kept: list[int] = []
        for number, track in enumerate(tracks):
            both = shared[number, kept]
            same = both / (areas[number] + areas[kept] - both) > SAME_OBJECT
            swallowed = (both / areas[number] > 0.8) & (not track.asked)
            if track.id not in answered and (same | swallowed).any():
                self._tracks.remove(track)
            else:
                kept.append(number)

    def _region(self, cutter: Cutter, track: Track) -> Region:
        outline = track.outline
        if outline is None:
            shape, image = track.belief.shape, cutter.frame.image
            first, cell = np.array(rescaled((0, 0), shape, image.shape)), np.divide(image.shape[:2], shape)[::-1]
            outline = snapped(8 * track.belief - 4, first, cell, image, track.confidence)
        return cutter.region(track.id, track.point, outline, asked=track.asked)


def warm_up(settings: SegmentationSettings) -> None:
    """Load the models and compile the kernels, so that the first frame is as quick as the rest."""
    image = np.zeros((480, 640, 3), np.uint8)
    image[100:380, 150:490] = 200
    frame = Frame(image, inverse_depth=1 + image[::2, ::2, 0].astype(np.float32) / 200)
    Cutter(frame, settings).cut((320, 240))
    snapped(np.ones((2, 2), np.float32), np.zeros(2), np.full(2, 2.0), image, 0)
