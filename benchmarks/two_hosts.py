"""The nodes split over two network namespaces, and the traffic between them. Needs root and iproute2.

The robot has the cameras, stereo_flow_node and saliency_node, and reads `regions`. The server has the other two.
"""

import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
from ament_index_python.packages import get_package_prefix
from live_graph import LiveHead
from nodes import scene, start_cameras

PROGRAMS = Path(get_package_prefix("fixseg_ros"), "lib", "fixseg_ros")
# A host has shared memory and a machine id of its own, or Fast DDS would pass the network by.
AS_A_HOST = """mount -t tmpfs none /dev/shm && tr -d - </proc/sys/kernel/random/uuid >/dev/shm/id || exit
[ ! -e /etc/machine-id ] || mount --bind /dev/shm/id /etc/machine-id; exec "$@" """


def both(first, second):
    return ["sh", "-c", '"$0" & "$1"; wait', PROGRAMS / first, PROGRAMS / second]


def traffic():
    return np.array([int(Path(f"/sys/class/net/link0/statistics/{way}_bytes").read_text()) for way in ("tx", "rx")])


def be_the_robot(options):
    with LiveHead(command=both("stereo_flow_node", "saliency_node")) as head:
        start_cameras(head.node, scene((480, 640)), options.rate)
        head.await_results(3)
        head.results.clear()
        before = traffic()
        head.spin(options.seconds)
        out, back = traffic() - before
    count, age = len(head.results), np.percentile([age for _, age, _ in head.results], 95)
    print(f"{count / options.seconds:.1f} Hz, p95 age {1e3 * age:.0f} ms")
    for name, size in (("to the server", out), ("back", back)):
        print(f"{name}: {size / count / 1e6:.2f} MB a result, {8 * size / options.seconds / 1e6:.0f} Mbit/s")


def make_the_hosts():
    def ip(command):
        subprocess.run(["ip", *command.split()], check=True)

    def inside(host, *command):
        return ["ip", "netns", "exec", host, "sh", "-c", AS_A_HOST, "sh", *command]

    robot, server = hosts = [f"fixseg-{role}-{os.getpid()}" for role in ("robot", "server")]
    try:
        for host in hosts:
            ip(f"netns add {host}")
        ip(f"link add link0 netns {robot} type veth peer link0 netns {server}")
        for number, host in enumerate(hosts, 1):
            for step in (f"addr add 192.0.2.{number}/24 dev link0", "link set lo up", "link set link0 up"):
                ip(f"-n {host} {step}")
            ip(f"-n {host} route add 224.0.0.0/4 dev link0")
        nodes = subprocess.Popen(
            inside(server, *both("segmentation_node", "figure_ground_node")), start_new_session=True
        )
        try:
            return subprocess.call(inside(robot, sys.executable, __file__, "--robot", *sys.argv[1:]))
        finally:
            os.killpg(nodes.pid, signal.SIGINT)
            nodes.wait()
    finally:
        for host in hosts:
            subprocess.run(["ip", "netns", "delete", host], check=False)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=float, default=30, help="of the cameras, in Hz")
    parser.add_argument("--seconds", type=float, default=15)
    parser.add_argument("--robot", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET"  # each namespace reaches only the other
    return be_the_robot(options) if options.robot else make_the_hosts()


if __name__ == "__main__":
    sys.exit(main())
