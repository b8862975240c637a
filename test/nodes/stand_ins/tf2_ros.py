"""tf2_ros for machines without a ROS distribution: static transforms between a parent and its child, either way."""

import cv2
import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile

LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class TransformException(Exception):
    pass


class ExtrapolationException(TransformException):
    pass


class Buffer:
    def __init__(self):
        self.known = {}

    def clear(self):
        """Static transforms stay."""

    def lookup_transform(self, target, source, time):
        if (target, source) in self.known:
            return self.known[target, source]
        if (source, target) not in self.known:
            raise TransformException(f"{source} and {target} are not connected")
        given, inverse = self.known[source, target].transform, TransformStamped()
        q, t, out = given.rotation, given.translation, inverse.transform
        axis = -np.array([q.x, q.y, q.z])
        turn = cv2.Rodrigues(axis / (np.linalg.norm(axis) or 1) * 2 * np.arccos(q.w))[0]
        out.rotation.x, out.rotation.y, out.rotation.z, out.rotation.w = *axis.tolist(), q.w
        out.translation.x, out.translation.y, out.translation.z = (-turn @ [t.x, t.y, t.z]).tolist()
        return inverse


class TransformListener:
    def __init__(self, buffer, node):
        def keep(message):
            buffer.known[message.header.frame_id, message.child_frame_id] = message

        node.create_subscription(TransformStamped, "/tf_static", keep, LATCHED)


class StaticTransformBroadcaster:
    def __init__(self, node):
        self.sendTransform = node.create_publisher(TransformStamped, "/tf_static", LATCHED).publish
