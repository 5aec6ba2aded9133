import os

import pytest

pytest.register_assert_rewrite("support")

from support.workspace import Workspace  # noqa: E402

LEFT_OUT = pytest.StashKey[bool]()
STATUS_SKIPPED = 77  # SKIP_RETURN_CODE in CMakeLists.txt


def pytest_collection_modifyitems(config, items):
    if not os.environ.get("FPROF_TEST_ALL"):
        large = [item for item in items if item.get_closest_marker("large")]
        config.hook.pytest_deselected(items=large)
        items[:] = [item for item in items if not item.get_closest_marker("large")]
        config.stash[LEFT_OUT] = bool(large)


def pytest_sessionfinish(session):
    """A file with no tests fails. One with only large tests tells ctest that it was skipped."""
    is_empty = session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED
    if is_empty and session.config.stash.get(LEFT_OUT, False):
        session.exitstatus = STATUS_SKIPPED


@pytest.fixture
def work(tmp_path):
    return Workspace(tmp_path)


@pytest.fixture(scope="module")
def module_work(tmp_path_factory):
    """For what is slow to build or record, and which the tests of one file only read."""
    return Workspace(tmp_path_factory.mktemp("module"))
