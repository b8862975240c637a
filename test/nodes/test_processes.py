"""Starting, stopping and configuring the nodes."""

import signal

import pytest
from fake_cameras import Rig, has_depth
from graph import START_PATIENCE, Graph

from fixseg_ros.msg import FixationArray


@pytest.mark.parametrize("signals", [[signal.SIGINT], [signal.SIGTERM, signal.SIGINT]])
def test_a_signal_ends_a_node_cleanly(ros, tmp_path, signals):
    with Graph("/stopping", tmp_path) as graph:
        process = graph.start("saliency_node")
        graph.until(lambda: "ready" in graph.log(), patience=START_PATIENCE)
        for number in signals:
            process.send_signal(number)
        assert process.wait(10) == 0
        assert "Traceback" not in graph.log()


def test_the_graph_resumes_when_a_node_comes_back(head):
    rig = Rig(head)
    rig.run_until(has_depth)
    head.processes["saliency_node"].terminate()
    head.processes["saliency_node"].wait()
    head.says("/a/fixations", "saliency_node is not running", tick=rig.send)
    head.restart("saliency_node")
    rig.run_until(has_depth)


def test_a_bad_value_at_the_start_is_one_line(ros, tmp_path):
    with Graph("/refusing", tmp_path) as graph:
        assert graph.start("saliency_node", "-p", "max_fixations:=0").wait(START_PATIENCE) == 2
        assert "max_fixations must be from 1" in graph.log()
        assert "Traceback" not in graph.log()


def test_a_misspelt_key_gets_the_nearest_name(head):
    assert "sync_tolerence is ignored; the nearest name is sync_tolerance" in head.log(whole=True)
    assert not head.set("saliency_node", max_fixation=3).successful
    head.says("the nearest name is max_fixations")


def test_an_integer_is_taken_for_a_float(head):
    assert head.set("saliency_node", inhibition_time=2).successful
    assert repr(head.get("saliency_node", "inhibition_time")) == "2.0"


@pytest.mark.parametrize(
    ("node", "name", "value", "reason"),
    [
        ("saliency_node", "inhibition_time", -1.0, "range"),
        ("segmentation_node", "method", "magic", "learned, paper"),
        ("segmentation_node", "weights", "/no/such/folder", "/no/such/folder"),
        ("stereo_flow_node", "cameras", "left camera", "not a valid ROS topic name"),
        ("stereo_flow_node", "calibration", "/no/such.yaml", "/no/such.yaml"),
    ],
)
def test_a_bad_change_is_refused_with_the_reason(head, node, name, value, reason):
    before, result = head.get(node, name), head.set(node, **{name: value})
    assert not result.successful
    assert reason in result.reason
    assert head.get(node, name) == before


def test_a_change_takes_effect(head):
    rig, fixations = Rig(head), head.watch(FixationArray, "fixations")
    rig.run_until(lambda message: len(message.fixations) > 1, fixations)
    assert head.set("saliency_node", max_fixations=1).successful
    rig.run_until(lambda message: len(message.fixations) == 1, fixations)
