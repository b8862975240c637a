#!/usr/bin/env bash
# Run a command in the ROS test environment that `make ros` builds, with DDS kept to this machine.
root=$(cd "$(dirname "$0")/../.." && pwd)
unset PYTHONPATH COLCON_PREFIX_PATH LD_LIBRARY_PATH
export PATH=$root/.venv-ros/bin:$PATH AMENT_PREFIX_PATH=$root/.venv-ros CMAKE_PREFIX_PATH=$root/.venv-ros
export RMW_IMPLEMENTATION=rmw_fastrtps_cpp ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST ROS_LOG_DIR=$root/log/ros
if [ -f "$root/install/local_setup.sh" ]; then
    COLCON_CURRENT_PREFIX=$root/install . "$root/install/local_setup.sh"
fi
exec "$@"
