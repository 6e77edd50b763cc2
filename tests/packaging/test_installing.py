"""Each way that a user installs meshkit. These need the package index: `nox -s packaging`."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import REPOSITORY, require

pytestmark = pytest.mark.timeout(600)

RUN_COMMAND = (
    'python3 -m venv .venv && .venv/bin/pip install -q . && .venv/bin/meshkit run demo "hello"'
)
TEST_COMMAND = "python3 -m venv .venv && .venv/bin/pip install -q tox && .venv/bin/tox"
SYSTEM_PYTHON = Path("/usr/bin/python3")
PACKAGES = [
    "core/meshkit",
    "core/meshkit_host",
    "adapters/meshkit_adapters",
    "plugins/meshkit_plugins",
]
LIGHT_GROUPS = ["console_scripts", "meshkit.adapters"]
HOST_GROUPS = ["meshkit.plugins", "meshkit.commands"]
LIST_PACKAGES = "from importlib.metadata import *; print(*(d.name for d in distributions()))"
LOAD_ENTRY_POINTS = """
import importlib.metadata, importlib.util, sys
import meshkit
assert meshkit.__file__.startswith(sys.prefix), meshkit.__file__
assert importlib.util.find_spec("pytest") is None
from meshkit.testing import scripted_model
for entry in importlib.metadata.distribution("meshkit").entry_points:
    if entry.group in sys.argv[1:]:
        entry.load()
        print(entry.name)
"""


def run(*command, cwd, code=0, **variables):
    # HOME stays, for pip's configuration and cache. Only the demo provider runs here.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"MONAD_HOME": str(cwd / ".meshkit"), **variables}
    result = subprocess.run(
        command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert result.returncode == code, result.stdout + result.stderr
    return result.stderr if code else result.stdout


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree as it is now, less what git ignores."""
    folder = tmp_path_factory.mktemp("clone")
    listed = run("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=REPOSITORY)
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in ["init"], ["add", "--all"], ["commit", "--message=Snapshot"]:
        run(*git, *arguments, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    """Built from the sdist, as `build` does unless told otherwise."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--outdir", folder, clone, cwd=folder)
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request, clone, tmp_path_factory):
    """The bin folder of a new environment that has meshkit and no extra."""
    source = (
        request.getfixturevalue("wheel") if request.param == "wheel" else f"git+{clone.as_uri()}"
    )
    folder = tmp_path_factory.mktemp(request.param)
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    run(folder / "venv/bin/pip", "install", "--quiet", "--no-compile", source, cwd=folder)
    return folder / "venv/bin"


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(clone, wheel):
    expected = {f"{Path(package).name}/py.typed" for package in PACKAGES} | {
        str(file.relative_to((clone / package).parent))
        for package in PACKAGES
        for file in (clone / package).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_every_entry_point_loads_with_the_declared_dependencies(programs, tmp_path):
    loaded = run(programs / "python", "-c", LOAD_ENTRY_POINTS, *LIGHT_GROUPS, cwd=tmp_path).split()
    assert {"meshkit", "demo", "claude-code", "codex"} <= set(loaded)


def test_a_turn_runs_outside_the_checkout(programs, tmp_path):
    assert "demo" in run(programs / "meshkit", "run", "demo", "hello", cwd=tmp_path).lower()


def test_the_sdk_is_light_and_says_how_to_add_the_host(clone, tmp_path):
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    python, meshkit = tmp_path / "venv/bin/python", tmp_path / "venv/bin/meshkit"
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", clone, cwd=tmp_path)

    packages = set(run(python, "-c", LIST_PACKAGES, cwd=tmp_path).lower().split())
    packages -= {"pip", "setuptools"}
    print(len(packages), "packages")
    assert len(packages) <= 45
    assert not packages & {"alembic", "fastapi", "sqlalchemy", "starlette", "uvicorn"}
    run(python, "-c", "import meshkit.client, meshkit_host.cli", cwd=tmp_path)
    for command in [
        "--help",
        "run demo hello",
        "history demo",
        "providers demo",
        "login --help",
        "check demo",
        "record demo hello",
        "new-adapter acme",
    ]:
        run(meshkit, *command.split(), cwd=tmp_path)

    importing = [python, "-c", "from meshkit_host import HostApp"]
    refusals = [run(meshkit, name, cwd=tmp_path, code=2) for name in ("serve", "agent", "open")]
    refusals.append(run(*importing, cwd=tmp_path, code=1))
    (line,) = {refusal.splitlines()[-1] for refusal in refusals}
    run("sh", "-c", line, cwd=tmp_path)

    run(*importing, cwd=tmp_path)
    loaded = run(python, "-c", LOAD_ENTRY_POINTS, *HOST_GROUPS, cwd=tmp_path).split()
    assert {"console", "open", "webhook"} <= set(loaded)


def test_the_run_command_works_where_the_system_python_refuses_pip(clone, tmp_path):
    require(SYSTEM_PYTHON.exists(), f"there is no {SYSTEM_PYTHON}")
    where = "import sysconfig; print(sysconfig.get_path('stdlib'), end='')"
    marker = Path(run(SYSTEM_PYTHON, "-c", where, cwd=tmp_path), "EXTERNALLY-MANAGED")
    require(marker.exists(), f"{SYSTEM_PYTHON} is not externally managed (PEP 668)")
    run("git", "clone", clone, "meshkit", cwd=tmp_path)

    output = run("sh", "-c", RUN_COMMAND, cwd=tmp_path / "meshkit", PATH="/usr/bin:/bin")

    assert "demo" in output.lower()


def test_the_readme_gives_the_commands_that_are_checked():
    readme = (REPOSITORY / "README.md").read_text()
    assert RUN_COMMAND in readme
    assert TEST_COMMAND in readme
    assert TEST_COMMAND in (REPOSITORY / ".ci/run").read_text()
