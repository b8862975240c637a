import cv2
import numpy as np
import pytest
from flat_worlds import Cards, projection, texture, warped

from fixseg_ros.errors import InputError
from fixseg_ros.stereo_flow.stage import StereoFlow, measure

WALL = texture(0, grain=3)
INSIDE = np.s_[25:-25, 30:-30]
SECOND = 10**9


def length(vectors):
    return np.linalg.norm(vectors, axis=-1)


def with_patch(wall, x, y, size=80):
    picture = wall.copy()
    picture[y : y + size, x : x + size] = 255 - texture(9, grain=3)[:size, :size]
    return picture


@pytest.mark.parametrize("shift", [(0, 0), (0.7, -1.3), (10, 6), (-61.5, 33), (100, 0)])
def test_vectors_lead_to_where_each_point_was(shift):
    flow = measure(WALL, previous=warped(WALL, np.column_stack([np.eye(2), shift]))).flow
    assert np.percentile(length(flow.vectors - shift)[INSIDE], 90) < 0.5
    assert np.median(flow.confidence[INSIDE]) > 0.6 and np.percentile(flow.moving[INSIDE], 95) < 1


def test_a_small_fast_thing_keeps_its_motion_and_its_outline():
    flow = measure(with_patch(WALL, 300, 200), previous=with_patch(np.roll(WALL, 5, axis=0), 245, 225)).flow
    truth = np.zeros((120, 160), bool)
    truth[50:70, 75:95] = True
    follows = length(flow.vectors - (-55, 25)) < 2
    assert (follows & truth).sum() / (follows | truth).sum() > 0.8
    assert np.median(flow.moving[truth]) > 50 and np.median(flow.moving[~truth]) < 0.5


def test_a_change_of_exposure_is_no_motion():
    assert np.percentile(length(measure(WALL, previous=cv2.convertScaleAbs(WALL, alpha=0.8)).flow.vectors), 99) < 0.6


def test_a_blank_picture_has_no_motion_and_no_confidence():
    blank = np.full((480, 640), 90, np.uint8)
    flow = measure(blank, previous=blank).flow
    assert np.abs(flow.vectors).max() < 0.01 and np.median(flow.confidence) < 0.1


@pytest.mark.parametrize("with_depth", [False, True])
def test_a_turning_head_lights_up_nothing(with_depth):
    camera = projection()[:, :3]
    turn = camera @ cv2.Rodrigues(np.array([0.02, 0.08, 0.01]))[0] @ np.linalg.inv(camera)
    given = {"projection": projection(), "depth": np.full((480, 640), 2.0)} if with_depth else {}
    flow = measure(WALL, previous=cv2.warpPerspective(WALL, turn, (640, 480), borderMode=2), **given).flow
    assert np.median(length(flow.vectors)) > 35
    assert np.percentile(flow.moving[INSIDE], 95) < 1 and np.percentile(length(flow.residual)[INSIDE], 95) < 3


@pytest.mark.parametrize("with_depth", [False, True])
def test_parallax_is_told_from_a_thing_that_moves(with_depth):
    cards = Cards(4, [(1.0, (30, 30, 190, 180)), (1.3, (450, 40, 610, 190)), (0.8, (430, 300, 600, 450))])
    given = {"projection": projection(), "depth": cards.depth} if with_depth else {}
    now, before = cards.seen_by(projection()), cards.seen_by(projection(0.03))
    flow = measure(with_patch(now, 240, 240), previous=with_patch(before, 236, 256), **given).flow
    card, mover = np.s_[12:40, 14:42], np.s_[64:76, 64:76]
    assert np.median(length(flow.residual[card])) > 10 and np.median(flow.moving[card]) < 1
    assert np.median(flow.moving[mover]) > 14


def test_a_stream_gives_the_flow_of_two_frames_alone():
    stage, buffer, later = StereoFlow(), WALL.copy(), np.roll(WALL, 7, axis=1)
    first = stage.step(buffer, 5)
    buffer[:] = later
    with pytest.raises(InputError):
        stage.step(None, 6)
    flow = stage.step(buffer, 7).flow
    assert first.flow is None and np.array_equal(first.image, WALL) and flow.previous_stamp == 5
    assert np.array_equal(flow.vectors, measure(later, previous=WALL).flow.vectors)


@pytest.mark.parametrize(("stamp", "image"), [(10, WALL), (12, WALL), (20, WALL), (12.1, WALL[:400])])
def test_going_back_a_long_gap_or_a_new_size_voids_one_flow(stamp, image):
    stage = StereoFlow()
    stage.step(WALL, 12 * SECOND)
    assert stage.step(image, int(stamp * SECOND)).flow is None
    assert stage.step(image, int(stamp * SECOND) + 1).flow is not None
    stage.reset()
    assert stage.step(image, int(stamp * SECOND) + 2).flow is None
