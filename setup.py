"""For `pip install`, without ROS. Everything is declared in setup.cfg; colcon builds from CMakeLists.txt."""

from setuptools import setup

setup()
