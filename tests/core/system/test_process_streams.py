import os
import signal
import socket

import anyio
import pytest

from meshkit._base.errors import InvalidOption, ProviderNotInstalled, Unsupported
from meshkit._system.process import channels, spawn
from tests.core.system.processes import (
    in_both_modes,
    make_launch,
    on_every_loop,
    python,
    read_all,
    read_until,
    running,
    shell,
)

pytestmark = pytest.mark.anyio
MIB = 1024 * 1024


@on_every_loop
@in_both_modes
async def test_large_sends_arrive_whole_and_in_order(tmp_path, confined, anyio_backend):
    pieces = [bytes([n]) * MIB for n in range(4)]
    launch = make_launch(tmp_path, confined=confined)
    async with running(launch, ["head", "-c", str(4 * MIB)]) as process:
        async with anyio.create_task_group() as tasks:
            for piece in pieces:
                tasks.start_soon(process.send, piece)
                await anyio.wait_all_tasks_blocked()
            assert await read_all(process) == b"".join(pieces)
        assert await process.wait() == 0


@on_every_loop
async def test_a_cancelled_send_is_finished_before_the_next(tmp_path, anyio_backend):
    argv = shell("until [ -e go ]; do sleep 0.02; done; head -n 1 | wc -c")
    async with running(make_launch(tmp_path), argv) as process:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(process.send, b"x" * MIB)
            await anyio.wait_all_tasks_blocked()
            tasks.cancel_scope.cancel()
        (tmp_path / "go").touch()
        await process.send(b"\n")
        assert int(await read_all(process)) == MIB + 1


@on_every_loop
async def test_a_flood_of_output_lets_other_tasks_run(tmp_path, anyio_backend):
    async with running(make_launch(tmp_path), ["yes"]) as process:
        with anyio.move_on_after(0.05) as scope:
            while await process.receive():
                pass
    assert scope.cancelled_caught


@on_every_loop
async def test_a_flood_on_stderr_blocks_nothing_and_keeps_its_end(tmp_path, anyio_backend):
    argv = shell("head -c 3000000 /dev/zero >&2; printf 'the \\377end' >&2; echo done")
    async with running(make_launch(tmp_path), argv) as process, anyio.create_task_group() as tasks:
        tasks.start_soon(process.drain_stderr)
        assert await read_all(process) == b"done\n"
    assert process.stderr_tail.endswith("the \ufffdend")
    assert len(process.stderr_tail) <= 8192


@in_both_modes
async def test_a_failed_start_gives_its_exit_code_and_stderr(tmp_path, confined):
    argv = shell("echo npm error EJSONPARSE >&2; exit 3")
    async with running(make_launch(tmp_path, confined=confined), argv) as process:
        assert await process.wait() == 3
        assert process.stderr_tail == "npm error EJSONPARSE\n"
        await process.send(b"nobody reads this" * MIB)
        assert await process.receive() == b""


@in_both_modes
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGPIPE, signal.SIGINT])
async def test_death_by_a_signal_is_a_negative_exit_code(tmp_path, confined, number):
    launch = make_launch(tmp_path, confined=confined)
    async with running(launch, shell(f"kill -{number:d} $$")) as process:
        assert await process.wait() == -number


@on_every_loop
async def test_output_ends_at_exit_though_another_holds_the_pipes(tmp_path, anyio_backend):
    ours = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    hand_over = """
import socket
s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
s.connect("holder")
socket.send_fds(s, [b"x"], [0, 1, 2])
print("bye")
"""
    with ours, pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path)
        ours.bind("holder")  # The descriptors stay open while they wait in this socket.
        async with running(make_launch(tmp_path), python(hand_over)) as process:
            assert await read_all(process) == b"bye\n"
            await process.drain_stderr()
            await process.send(b"x" * MIB)


async def test_the_program_gets_exactly_its_variables_and_descriptors(tmp_path):
    launch = make_launch(tmp_path, env={"A": "1", "odd-name": "é"})
    async with running(launch, ["env"], env={"A": "2"}) as process:
        assert await read_all(process) == "A=2\nodd-name=é\n".encode()
    async with running(launch, shell("ls /proc/$$/fd; :")) as process:
        assert await read_all(process) == b"0\n1\n2\n"


async def test_a_terminal_is_read_at_once_even_in_a_crowd(tmp_path, monkeypatch):
    monkeypatch.setattr(channels._pace, "pause_after", lambda *_: 3600)
    pieces = []
    flood = ["head", "-c", "300000", "/dev/zero"]
    async with running(make_launch(tmp_path), flood, terminal=True) as process:
        await process.pump(pieces.append)
    assert sum(map(len, pieces)) == 300_000


async def test_a_pipe_has_no_size(tmp_path):
    async with running(make_launch(tmp_path), ["cat"]) as process:
        with pytest.raises(Unsupported, match="terminal"):
            process.resize(80, 24)


@in_both_modes
@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize(
    ("argv", "error", "remedy"),
    [
        (["no-such-program"], ProviderNotInstalled, "not on PATH; install it"),
        (["/no/such/program"], ProviderNotInstalled, "does not exist"),
        (["/etc/passwd"], ProviderNotInstalled, "not an executable"),
        (["true", "x" * 3 * MIB], InvalidOption, "too long.*shorten"),
        (["true", "a\0b"], InvalidOption, "NUL"),
        (["true", "\ud800"], InvalidOption, "broken character"),
        ([], InvalidOption, "no program"),
    ],
    ids=["unknown", "missing", "data", "long", "nul", "surrogate", "empty"],
)
async def test_a_refused_start_names_its_remedy(tmp_path, confined, terminal, argv, error, remedy):
    launch = make_launch(tmp_path, confined=confined)
    before = set(os.listdir("/proc/self/fd"))  # noqa: PTH208
    with pytest.raises(error, match=remedy):
        await spawn(launch, argv, {}, terminal=terminal)
    assert set(os.listdir("/proc/self/fd")) <= before  # noqa: PTH208


@in_both_modes
@pytest.mark.parametrize("first_line", ["#!/no/such/node", "#!/bin/sh\r"])
async def test_a_missing_interpreter_is_named(tmp_path, confined, first_line):
    script = tmp_path / "agent"
    script.write_text(f"{first_line}\n")
    script.chmod(0o755)
    with pytest.raises(ProviderNotInstalled, match="interpreter"):
        await spawn(make_launch(tmp_path, confined=confined), [str(script)], {})


async def test_a_directory_that_vanished_is_named(tmp_path):
    launch = make_launch(tmp_path)
    tmp_path.rmdir()
    with pytest.raises(InvalidOption, match="no longer exists"):
        await spawn(launch, ["true"], {})


@on_every_loop
@in_both_modes
async def test_control_c_and_resize_reach_a_terminal_program(tmp_path, confined, anyio_backend):
    program = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGWINCH, signal.SIGINT})
os.close(os.open("/dev/tty", os.O_RDWR))
print("ready")
signal.sigwait({signal.SIGWINCH})
print("size", *os.get_terminal_size())
signal.sigwait({signal.SIGINT})
print("got", input())
"""
    launch = make_launch(tmp_path, confined=confined)
    async with running(launch, python(program), terminal=True) as process:
        await read_until(process, b"ready")
        process.resize(132, 50)
        await read_until(process, b"size 132 50")
        with pytest.raises(InvalidOption):
            process.resize(0, 70_000)
        await process.send(b"\x03")
        await process.send(b"alivx\x7fe\r")
        assert b"got alive" in await read_all(process)
        assert await process.wait() == 0
    process.resize(80, 24)


@in_both_modes
@pytest.mark.parametrize(("piece", "count"), [(6000, 1), (500, 12), (200_000, 1)])
async def test_a_long_line_reaches_a_terminal_program_whole(tmp_path, confined, piece, count):
    launch = make_launch(tmp_path, confined=confined)
    argv = shell("stty -echo; echo ready; head -n 1 | wc -c")
    async with running(launch, argv, terminal=True) as process:
        await read_until(process, b"ready\r\n")
        for _ in range(count):
            await process.send(b"x" * piece)
        await process.send(b"\r")
        assert int(await read_all(process)) == piece * count + 1
