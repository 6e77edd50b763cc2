"""A process for each turn. The program is `sh`, and each prompt is its script."""

import pytest

import meshkit as mk
from tests.core.runner.transports.helpers import adapter, finished
from tests.support import require_sandbox

pytestmark = pytest.mark.anyio


class Shell(mk.PerTurnDriver):
    def send(self, text):
        yield from self.run("-s", stdin=text)


SHELL = adapter(mk.ProcessPerTurn, Shell, ["sh"])


def say(text):
    """Prints a frame, with no newline after it."""
    return f"""printf '{{"say": "%s", "id": "%s"}}' "{text}" $$"""


@pytest.mark.parametrize("sandbox", ["off", "require"])
async def test_each_turn_has_its_own_process_and_ends_with_it(tmp_path, sandbox):
    if sandbox == "require":
        require_sandbox()
    async with mk.connect(SHELL, cwd=tmp_path, sandbox=sandbox) as agent:
        first = await finished(agent, f"sleep 600 & echo $! >left; {say('$$')}")
        failed = await finished(agent, "echo no luck >&2; exit 3")
        long = await finished(agent, f"# {'x' * 300_000}\n kill -0 $(cat left) && {say('$$')}")
        assert (first.outcome, long.outcome) == ("completed", "completed")
        assert int(first.text) != int(long.text)
        assert failed.error == "far exited with code 3\nIts stderr ends:\nno luck"

        stubborn = await agent.send(f"trap '' INT; {say('ready')}; echo; sleep 600")
        async for event in stubborn:
            if event.text == "ready":
                await agent.interrupt()
        assert stubborn.outcome == "aborted"
        assert (await finished(agent, say("again"))).text == "again"


async def test_every_turn_is_confined_and_its_work_tree_checked(tmp_path):
    require_sandbox()
    (work := tmp_path / "work").mkdir()
    async with mk.connect(SHELL, cwd=work, network=[]) as agent:
        assert agent.sandbox == "enforced"
        await finished(agent, "true")
        plant = "git init -q inner && git -C inner config core.fsmonitor ./evil"
        turn = await finished(agent, f"touch inside ../outside; {plant}")
    assert (work / "inside").exists()
    assert not (tmp_path / "outside").exists()
    assert turn.outcome == "completed"
    assert "evil" not in (work / "inner/.git/config").read_text()
