#!/usr/bin/env python3
"""Print where the nearest object is."""

import math

import rclpy

from fixseg_ros.msg import RegionArray


def report(message):
    measured = [region for region in message.regions if math.isfinite(region.depth)]
    if measured:
        nearest = min(measured, key=lambda region: region.depth)
        at = nearest.centroid
        print(f"object {nearest.id}: ({at.x:.3f}, {at.y:.3f}, {at.z:.3f}) m in {message.header.frame_id}", flush=True)


rclpy.init()
node = rclpy.create_node("nearest_object")
node.create_subscription(RegionArray, "regions", report, 1)
rclpy.spin(node)
