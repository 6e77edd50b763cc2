import os
import signal

import anyio
import pytest

from meshkit._base.errors import LaunchError
from meshkit._system.process import Deadline, spawn, uptime
from tests.core.system.processes import in_both_modes, make_launch, read_until, shell, working_in
from tests.core.system.test_process_teardown import STUBBORN, on_pipes_and_terminal

pytestmark = pytest.mark.anyio


@in_both_modes
@on_pipes_and_terminal
async def test_the_watchdog_kills_the_tree_unasked_at_the_deadline(tmp_path, confined, terminal):
    deadline, launch = Deadline(uptime() + 600), make_launch(tmp_path, confined=confined)
    process = await spawn(launch, STUBBORN, {}, terminal=terminal, deadline=deadline)
    await read_until(process, b"ready")
    assert deadline.move(due := uptime() + 0.2)
    assert await process.wait() in (-signal.SIGKILL, -signal.SIGTERM, -signal.SIGHUP)
    assert uptime() >= due - 0.001
    while working_in(tmp_path):
        await anyio.sleep(0.01)
    assert not deadline.move(uptime() + 600)
    await process.close()


async def test_nothing_starts_after_the_deadline(tmp_path):
    with pytest.raises(LaunchError, match="deadline had passed"):
        await spawn(make_launch(tmp_path), shell(": > ran"), {}, deadline=Deadline(uptime()))
    assert not (tmp_path / "ran").exists()


async def test_the_program_does_not_inherit_the_means_to_put_it_off(tmp_path):
    deadline = Deadline(uptime() + 600)
    listing = shell("ls -lL -i /proc/$$/fd; echo listed")
    process = await spawn(make_launch(tmp_path), listing, {}, deadline=deadline)
    inodes = {line.split()[0] for line in (await read_until(process, b"listed")).splitlines()}
    await process.close()
    assert len(inodes) > 3
    assert b"%d" % os.fstat(deadline.descriptor).st_ino not in inodes
