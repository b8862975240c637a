"""Rules for every test: seeded properties, one thread, and no silent skips under CI."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")

# Last, so that an installed fixseg_ros (which has the generated messages) wins, and `training` is still found.
sys.path.append(str(Path(__file__).parents[1]))

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "distribution: needs a part of ROS that only a distribution has, as launch does")


def _fail_if_skipped(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"A skip is a failure under CI: {report.longrepr}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if not item.get_closest_marker("distribution"):
        _fail_if_skipped(report)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    _fail_if_skipped((yield).get_result())
