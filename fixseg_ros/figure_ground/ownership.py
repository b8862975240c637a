"""The local classifier: which side of each edge point is the figure."""

import numpy as np

from fixseg_ros.figure_ground.cues import SIDE_ODDS, depth_odds, depth_step, figure_side, motion_odds


def ownership(parts, frame, boundaries, fitted):
    edges = parts.edges
    step = depth_step(edges, frame)
    looks = SIDE_ODDS * figure_side(edges, boundaries) + motion_odds(edges, frame.flow, frame.image.shape)
    return np.tanh((depth_odds(step) + np.where(np.isnan(step), 1, 0.1) * looks) / 2)
