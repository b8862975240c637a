"""Cutting a known object again.

A close look from the carried region is cheap and steady, but it keeps that region's mistakes. So now and then, and
whenever more of the object may have come into view, it is cut afresh, and the better of the two is kept.
"""

from dataclasses import replace

from fixseg_ros.arrays import Array
from fixseg_ros.segmentation.cutter import Cutter
from fixseg_ros.segmentation.discovery import Find, find_at, is_object, share_within
from fixseg_ros.segmentation.tracks import Appearance, Track, middle, overlap, update

FRESH_EVERY = 4  # cuts of a track
OTHER_COLOURS = 0.5  # a region less like its track than this is something else
CARRIED_BIAS = 0.1  # by how much a region's own past flatters its confidence
MOST_DOUBTS = 2


def refixate(cutter: Cutter, track: Track, others: list[Track]) -> None:
    """Bring a track up to this frame, or mark it as out of sight."""
    fresh = None
    if track.cuts % FRESH_EVERY == 1 or track.doubts or at_the_frame(track.belief):
        fresh = find_at(cutter, track.point, cutter.cut(track.point))
        track.doubts = 0 if track.asked or is_object(cutter, fresh) else track.doubts + 1
    if fresh is not None and overlap(fresh.belief, track.belief) > 0.85:
        find = fresh
    else:
        find = find_at(cutter, track.point, cutter.method.follow(track.point, track.belief))
        if fresh is not None and _is_better(fresh, find, [other for other in others if other is not track]):
            find = fresh
    point = middle(find.belief, cutter.image_shape)
    alike = Appearance.of(find.belief, cutter.evidence.planes.image).colours @ track.appearance.colours > OTHER_COLOURS
    sound = track.asked or (track.doubts < MOST_DOUBTS + (track.cuts > 8) and is_object(cutter, find, leniency=0.6))
    if point and alike and sound:
        update(track, cutter, replace(find, point=point))
    else:
        track.visible = False


def at_the_frame(belief: Array) -> bool:
    """Whether a region reaches the picture's frame, or nearly."""
    rim = 3
    return bool(max(side.max() for side in (belief[:rim], belief[-rim:], belief[:, :rim], belief[:, -rim:])) > 0.5)


def _is_better(fresh: Find, carried: Find, others: list[Track]) -> bool:
    confidence = fresh.outline.confidence
    if any(other.confidence > confidence and share_within(other.belief, fresh.belief) > 0.5 for other in others):
        return False
    grows = share_within(carried.belief, fresh.belief) > 0.8
    return confidence + CARRIED_BIAS * grows > carried.outline.confidence
