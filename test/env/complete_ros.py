"""Finish the ROS test environment whose Python runs this: link Debian's libraries in, and mend the wheels' paths."""

import re
import sys
import sysconfig
from pathlib import Path

import numpy as np

DEBIAN = Path("/usr/lib/python3/dist-packages")

# Only these two: the same folder holds ROS 1's sensor_msgs and another NumPy.
for source in [DEBIAN / "cv_bridge", *DEBIAN.glob("cv2*.so")]:
    link = Path(sysconfig.get_path("purelib")) / source.name
    link.unlink(missing_ok=True)
    link.symlink_to(source)

# The message wheels name include folders of the machine that built them.
for path in Path(sys.prefix, "share").glob("*/cmake/*generator_pyExport.cmake"):
    path.write_text(re.sub(r'/opt/python/[^;"]*', np.get_include(), path.read_text()))
