import gc
import os
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from meshkit.testing import leave_network
from tests.isolation import isolated
from tests.postgres import HOMES
from tests.statements import share_compiled
from tests.support import TOOLS

# These need the package index. `nox -s packaging` runs them without this file.
collect_ignore = ["packaging"]

# Now, while there is one thread. xdist's workers start later and inherit the namespace.
leave_network()
share_compiled()

# A background job ignores Ctrl-C, and nohup a hang-up. The tested commands inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile(
    "quick",
    max_examples=50,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "campaign", settings.get_profile("quick"), max_examples=5000, derandomize=False, print_blob=True
)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=["sqlite", "postgresql"],
        default="sqlite",
        help="where the hosts of the tests keep their records and their journal",
    )
    parser.addoption("--on-demand", action="store_true", help="run only the tests marked on_demand")
    parser.addoption("--quick", action="store_true", help="outside CI, skip the tests marked slow")


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait for a process or a lease."""
    return (yield) + 1


def pytest_configure(config):
    HOMES.enabled = config.getoption("database") == "postgresql"
    config.addinivalue_line("markers", "on_demand: too slow for CI; `nox -s on_demand` runs it")
    config.addinivalue_line("markers", "slow: takes seconds; `--quick` skips it, except in CI")


def pytest_collection_modifyitems(config, items):
    wanted = config.getoption("on_demand")
    left_out = {item for item in items if bool(item.get_closest_marker("on_demand")) != wanted}
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]
    if config.getoption("quick") and not os.environ.get("CI"):
        for item in items:
            if item.get_closest_marker("slow"):
                item.add_marker(pytest.mark.skip("it is slow; CI runs it, as does `tox -- tests`"))


def pytest_collection_finish():
    """All that is imported by now stays for good, and every full collection would walk it again."""
    gc.collect()
    gc.freeze()


def move_home(patch, tmp_path_factory):
    home = Path(tempfile.mkdtemp(prefix="home-", dir=tmp_path_factory.getbasetemp()))
    patch.setenv("HOME", str(home))
    patch.setenv("MONAD_HOME", str(home / ".meshkit"))


@pytest.fixture(scope="session", autouse=True)
def _isolated_environment(tmp_path_factory):
    """Session-wide, so that fixtures of any scope are covered."""
    # The mirrors aren't in the temp folder, which the sandbox replaces.
    environment = isolated(os.environ, mirrors=TOOLS / "path")
    with pytest.MonkeyPatch.context() as patch:
        for name in os.environ.keys() - environment.keys():
            patch.delenv(name)
        patch.setenv("PATH", environment["PATH"])
        move_home(patch, tmp_path_factory)
        yield


@pytest.fixture(autouse=True)
def _fresh_home(tmp_path_factory):
    # Not the monkeypatch fixture: a test's own `monkeypatch.undo()` must not undo this.
    with pytest.MonkeyPatch.context() as patch, HOMES.dropping_new_ones():
        move_home(patch, tmp_path_factory)
        yield


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"
