"""Agents that are no program of meshkit's: a function, or a transport of the adapter's own."""

import anyio
import pytest

import meshkit as mk
from meshkit.hosting import Deadline, Program, Runtime, SqliteJournal
from tests.core.runner.transports.helpers import adapter, echo, finished
from tests.core.toy import ToyDriver

pytestmark = pytest.mark.anyio
ECHO = adapter(lambda: mk.InProcess(echo), ToyDriver)


async def test_a_function_gets_turns_interrupts_and_history(tmp_path):
    async with mk.connect(ECHO, cwd=tmp_path) as agent:
        assert (await finished(agent, "one")).text == "one"
        waiting = await agent.send("wait")
        await agent.interrupt()
        await waiting.wait()
        assert (waiting.outcome, agent.sandbox) == ("aborted", "advisory")
    events = await mk.open_history(ECHO, agent.conversation, cwd=tmp_path).events()
    assert [event.text for event in events if event.kind == "assistant-message"] == ["one"]


@pytest.mark.parametrize(
    ("prompt", "cause"), [("raise", "the agent raised KeyError"), ("leave", "ended its connection")]
)
async def test_a_function_that_ends_fails_its_turn(tmp_path, prompt, cause):
    async with mk.connect(ECHO, cwd=tmp_path) as agent:
        turn = await finished(agent, prompt)
    assert turn.outcome == "error"
    assert cause in turn.error


@pytest.mark.parametrize("limit", [{"sandbox": "require"}, {"network": ["example.org"]}])
@pytest.mark.parametrize(
    "transport", [lambda: mk.InProcess(echo), lambda: mk.RemoteHttp("http://x")]
)
def test_a_limit_that_would_not_hold_is_refused(tmp_path, transport, limit):
    with pytest.raises(mk.SandboxUnavailable, match="far doesn't run as a program"):
        Program.prepare(adapter(transport, ToyDriver), cwd=tmp_path, **limit)


def test_a_host_is_told_that_nothing_is_enforced_and_nothing_needs_installing(tmp_path):
    program = Program.prepare(ECHO, cwd=tmp_path, private_conversations=tmp_path)
    assert not program.limits().enforced
    assert program.launch.private_conversations is None
    assert program.installed
    assert mk.provider_status(ECHO).installed


async def test_a_transport_that_never_opens_times_out_and_is_closed(tmp_path):
    closed = []

    class Stuck(mk.Transport):
        async def open(self):
            await anyio.sleep_forever()

        async def close(self):
            closed.append(True)
            raise OSError

    with pytest.raises(mk.ProviderTimeout, match="check that the agent is reachable"):
        async with mk.connect(adapter(Stuck, ToyDriver), cwd=tmp_path, timeout=0.2):
            pass
    assert closed == [True]


async def test_a_deadline_cuts_off_an_agent_that_has_no_watchdog(tmp_path):
    launch = Program.prepare(ECHO, cwd=tmp_path).launch
    journal = SqliteJournal(tmp_path / "journal")
    deadline = Deadline(Deadline.now() + 1)
    process = Runtime("run", ECHO, launch, journal).next_process(deadline=deadline)
    await process.start()
    await process.wait()
    journal.close()
    assert "deadline had passed" in str(process.failure)
