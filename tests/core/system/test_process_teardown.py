import asyncio
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import psutil
import pytest

from meshkit._base.errors import ProviderNotInstalled, ProviderTimeout
from meshkit._system.process import make_scratch, probe, remove_scratch, spawn
from tests.core.system.processes import (
    host,
    in_both_modes,
    make_launch,
    on_every_loop,
    python,
    read_all,
    read_until,
    running,
    shell,
    working_in,
)
from tests.support import wait_until

pytestmark = pytest.mark.anyio
on_pipes_and_terminal = pytest.mark.parametrize("terminal", [False, True], ids=["pipes", "pty"])

# The second child has no parent, session or variable that ties it to the program.
STUBBORN_CHILDREN = """
trap '' TERM HUP
sleep 100 &
(env -i setsid sh -c ': > detached; exec sleep 100' &)
until [ -e detached ]; do sleep 0.01; done
echo ready
"""
STUBBORN = shell(f"{STUBBORN_CHILDREN} sleep 100")


@pytest.fixture
def temp_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("temp")
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@in_both_modes
@on_pipes_and_terminal
async def test_close_ends_a_tree_that_ignores_sigterm(tmp_path, confined, terminal):
    launch = make_launch(tmp_path, confined=confined)
    async with running(launch, STUBBORN, terminal=terminal) as process:
        await read_until(process, b"ready")
        assert len(working_in(tmp_path)) >= 3
        assert await process.close(grace=0.1) == -signal.SIGKILL
        assert working_in(tmp_path) == []


@in_both_modes
@on_pipes_and_terminal
def test_killing_the_parent_leaves_nothing(tmp_path, temp_folder, confined, terminal):
    protected = (tmp_path / ".toy/settings",)
    launch = make_launch(tmp_path, confined=confined, state=(tmp_path,), protected=protected)
    with host(launch, STUBBORN, terminal=terminal) as parent:
        assert parent.stdout.readline() == "ready\n"
        tree = psutil.Process(parent.pid).children(recursive=True)
        assert len(working_in(tmp_path)) >= 3
        assert list(temp_folder.glob("*/*"))
        parent.kill()
    wait_until(lambda: not working_in(tmp_path) and not list(temp_folder.glob("*/*")))
    wait_until(lambda: not any(map(is_alive, tree)))
    assert [path.name for path in tmp_path.iterdir()] == ["detached"]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@in_both_modes
async def test_children_end_with_a_program_that_exits(tmp_path, confined):
    launch = make_launch(tmp_path, confined=confined)
    async with running(launch, shell(STUBBORN_CHILDREN)) as process:
        assert await read_all(process) == b"ready\n"
        assert await process.wait() == 0
        wait_until(lambda: not working_in(tmp_path))


@in_both_modes
async def test_killing_the_watchdog_ends_the_program(tmp_path, confined):
    launch = make_launch(tmp_path, confined=confined)
    async with running(launch, shell("sleep 100 & echo ready; wait")) as process:
        await read_until(process, b"ready")
        psutil.Process(process.pid).parent().kill()
        assert await process.wait() == -signal.SIGKILL
        wait_until(lambda: not working_in(tmp_path))


@in_both_modes
@on_pipes_and_terminal
async def test_sigterm_reaches_the_program_and_its_last_words_are_kept(
    tmp_path, confined, terminal
):
    program = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGHUP})
print("ready")
signal.sigwait({signal.SIGTERM})
print("saved")
raise SystemExit(7)
"""
    launch = make_launch(tmp_path, confined=confined)
    async with running(launch, python(program), terminal=terminal) as process:
        await read_until(process, b"ready")
        # A close that sat out its grace would exceed the test's time limit.
        assert await process.close(grace=1000) == 7
        assert b"saved" in await read_all(process)


async def test_close_begins_with_end_of_file(tmp_path):
    argv = shell("trap '' TERM; echo ready; cat; exit 5")
    async with running(make_launch(tmp_path), argv) as process:
        await read_until(process, b"ready")
        assert await process.close(grace=1000) == 5


@on_every_loop
@on_pipes_and_terminal
async def test_close_from_several_tasks_wakes_every_waiter(tmp_path, terminal, anyio_backend):
    before = psutil.Process().num_fds()
    process = await spawn(make_launch(tmp_path), STUBBORN, {}, terminal=terminal)
    await read_until(process, b"ready")
    codes = []

    async def note(call, *args):
        codes.append(await call(*args))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(read_all, process)
        tasks.start_soon(process.drain_stderr)
        for _ in range(2):
            tasks.start_soon(process.send, b"x" * 500_000)
            tasks.start_soon(note, process.wait)
        await anyio.sleep(0)
        for _ in range(3):
            tasks.start_soon(note, process.close, 0.1)
    assert codes == [-signal.SIGKILL] * 5
    assert await process.close() == -signal.SIGKILL
    assert await process.receive() == b""
    await process.send(b"late")
    assert psutil.Process().num_fds() <= before


@on_every_loop
async def test_close_finishes_in_a_cancelled_scope(tmp_path, anyio_backend):
    process = await spawn(make_launch(tmp_path), STUBBORN, {})
    await read_until(process, b"ready")
    with anyio.CancelScope() as scope:
        scope.cancel()
        await process.close(grace=0.1)
    assert working_in(tmp_path) == []


@in_both_modes
def test_a_task_cancelled_while_spawning_leaves_nothing(tmp_path, temp_folder, confined):
    launch = make_launch(tmp_path, confined=confined)
    before = set(psutil.Process().children())

    async def main():
        task = asyncio.create_task(spawn(launch, ["sleep", "100"], {}))
        while not set(psutil.Process().children()) - before:
            await asyncio.sleep(0)
        task.cancel()
        (result,) = await asyncio.gather(task, return_exceptions=True)
        if not isinstance(result, asyncio.CancelledError):
            await result.close(grace=0)

    asyncio.run(main())
    wait_until(lambda: set(psutil.Process().children()) <= before)
    assert working_in(tmp_path) == []
    assert list(temp_folder.glob("*/*")) == []


def test_a_confined_program_outlives_the_thread_that_spawned_it(tmp_path):
    launch = make_launch(tmp_path, confined=True)
    before = set(threading.enumerate())

    async def echo(process):
        await process.send(b"alive")
        await read_until(process, b"alive")
        return process

    async def start():
        return await echo(await spawn(launch, ["cat"], {}))

    with ThreadPoolExecutor(1) as pool:
        process = pool.submit(anyio.run, start).result()
    wait_until(lambda: set(threading.enumerate()) <= before)
    anyio.run(echo, process)
    assert anyio.run(process.close, 0) is not None


def test_probe_returns_all_that_was_printed(tmp_path):
    script = "test -f /proc/$$/fd/1 && cat && pwd; echo $1 $A >&2; printf '\\377'; exit 4"
    launch = make_launch(tmp_path, command=(*shell(script), "sh"), env={"A": "b"})
    result = probe(launch, "--version")
    assert result.returncode == 4
    assert (result.stdout, result.stderr) == (f"{tmp_path}\n\ufffd", "--version b\n")


def test_probe_ends_the_tree_when_time_is_up(tmp_path):
    with pytest.raises(ProviderTimeout, match=r"within 0\.3 s"):
        probe(make_launch(tmp_path, command=STUBBORN), timeout=0.3)
    assert working_in(tmp_path) == []


def test_probe_names_a_missing_program(tmp_path):
    with pytest.raises(ProviderNotInstalled, match="no-such-program"):
        probe(make_launch(tmp_path, command=("no-such-program",)), "--version")


def test_scratch_is_private_and_its_removal_follows_no_link(tmp_path, temp_folder):
    scratch = make_scratch()
    assert scratch.stat().st_mode & 0o777 == 0o700
    (tmp_path / "kept").touch()
    tmp_path.chmod(0o750)
    (scratch / "locked/deeper").mkdir(parents=True)
    (scratch / "locked/link").symlink_to(tmp_path)
    (scratch / "locked").chmod(0)
    for _ in range(2):
        remove_scratch(scratch)
    assert not scratch.exists()
    assert (tmp_path / "kept").exists()
    assert tmp_path.stat().st_mode & 0o777 == 0o750


def test_only_the_scratch_of_dead_processes_is_swept(temp_folder):
    live = make_scratch()
    code = "from meshkit._system.process import make_scratch; print(make_scratch())"
    dead = subprocess.check_output([sys.executable, "-c", code], text=True).strip()
    assert {str(path) for path in temp_folder.glob("*/*")} == {str(live), dead}
    remove_scratch(make_scratch())
    assert list(temp_folder.glob("*/*")) == [live]
    remove_scratch(live)


def test_scratch_avoids_a_parent_folder_that_others_can_write(temp_folder):
    taken = temp_folder / f"meshkit-{os.geteuid()}"
    taken.mkdir()
    taken.chmod(0o777)
    scratch = make_scratch()
    assert scratch.parent == temp_folder
    remove_scratch(scratch)
