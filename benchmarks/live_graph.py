"""A head under `ros2 launch`, watched from outside. Needs a sourced workspace with the package built."""

import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import rclpy
from ament_index_python.packages import get_package_share_directory
from rclpy.executors import SingleThreadedExecutor

from fixseg_ros.msg import RegionArray

# Before rclpy starts: the sender needs the profile too, and a benchmark's traffic stays on this machine.
_LIBRARY = "FASTRTPS" if os.environ.get("ROS_DISTRO") == "jazzy" else "FASTDDS"
os.environ[f"{_LIBRARY}_DEFAULT_PROFILES_FILE"] = f"{get_package_share_directory('fixseg_ros')}/config/fastdds.xml"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


class LiveHead:
    """Use it in a `with` statement. `results` holds each RegionArray's arrival (steady s), age (s) and regions."""

    def __init__(self, *arguments, command=("ros2", "launch", "fixseg_ros", "head.launch.py")):
        if not rclpy.ok():
            rclpy.init(args=[])  # the command line has launch arguments, which rcl would take for remappings
        self.node = rclpy.create_node("benchmark", start_parameter_services=False)
        self.results = []
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.node.create_subscription(RegionArray, "regions", self._on_regions, 10)
        self._log = tempfile.NamedTemporaryFile(prefix="fixseg_benchmark_")  # noqa: SIM115 (closed on exit)
        self._launch = subprocess.Popen(
            [*command, *arguments], stdout=self._log, stderr=self._log, start_new_session=True
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        os.killpg(self._launch.pid, signal.SIGINT)
        self._launch.wait()
        self._log.close()
        self._executor.shutdown()
        self.node.destroy_node()

    def spin(self, seconds, until=lambda: False):
        end = time.monotonic() + seconds
        while time.monotonic() < end and not until():
            self._executor.spin_once(0.1)

    def await_results(self, count=10):
        self.spin(400, until=lambda: len(self.results) >= count)
        if len(self.results) < count:
            raise SystemExit(f"The head gave no results. It said:\n{self.log()}")

    def log(self):
        return Path(self._log.name).read_text()

    def processes(self):
        """The nodes' process ids, by executable."""
        found = {}
        for children in Path(f"/proc/{self._launch.pid}/task").glob("*/children"):
            for pid in children.read_text().split():
                words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
                found |= {Path(word).name: int(pid) for word in words[:2] if "/lib/fixseg_ros/" in word}
        return found

    def megabytes(self, measure):
        """Each node's "Rss", or its "Pss", which counts a shared page once in all."""
        sizes = {}
        for name, pid in self.processes().items():
            lines = dict(line.split()[:2] for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines())
            sizes[name] = int(lines[f"{measure}:"]) / 1024
        return sizes

    def cpu_seconds(self):
        """Each node's CPU time so far."""
        stats = {name: Path(f"/proc/{pid}/stat").read_text().split() for name, pid in self.processes().items()}
        return {name: (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK") for name, stat in stats.items()}

    def _on_regions(self, message):
        age = time.time() - message.header.stamp.sec - message.header.stamp.nanosec / 1e9
        self.results.append((time.monotonic(), age, len(message.regions)))
