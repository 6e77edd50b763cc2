"""A host's own code in a provider's process: its policy, `before_allow` and its listener."""

from contextlib import asynccontextmanager, closing

import anyio
import pytest

import meshkit as mk
from meshkit.hosting import Listener, Program, Runtime, SqliteJournal, answer_to
from tests.core.toy import END, script
from tests.host.puppet import PUPPET, say

pytestmark = pytest.mark.anyio
ASK = {"ask": "call", "command": "rm x"}
ASK_AND_TELL = script(ASK, "emit(say='{answer}: {reason}'.format(**read()), id='m')", END)


class Heard(Listener):
    def __init__(self):
        self.waiting, self.turn_over, self.over = anyio.Event(), anyio.Event(), anyio.Event()

    def approval_waiting(self, approval):
        self.waiting.set()

    def turn_ended(self, turn):
        self.turn_over.set()

    def ended(self):
        self.over.set()


@asynccontextmanager
async def running(folder, **hooks):
    program = Program.prepare(PUPPET, cwd=folder, sandbox="off")
    with closing(SqliteJournal()) as journal, anyio.fail_after(30):
        runtime = Runtime("runtime", program.adapter, program.launch, journal)
        try:
            await runtime.next_process(**hooks).start()
            yield runtime
        finally:
            await runtime.stop()


@pytest.mark.parametrize("policy", ["allow", lambda _: True, "ask", lambda _: "ask"])
async def test_before_allow_can_refuse_a_yes_whoever_gave_it(tmp_path, policy):
    heard, asks = Heard(), (policy(None) if callable(policy) else policy) == "ask"
    hooks = {"approvals": policy, "before_allow": lambda approval: f"no {approval.summary}"}
    async with running(tmp_path, listener=heard, **hooks) as runtime:
        turn = await runtime.process.send(ASK_AND_TELL)
        if asks:
            await heard.waiting.wait()
            assert runtime.process.approve("call", "allow") == "deny"
        await heard.turn_over.wait()
        assert answer_to(runtime.process.epoch, turn.id) == "deny: no rm x"
        assert heard.waiting.is_set() == asks


async def test_a_call_that_is_known_only_from_its_approval_is_heard_of_first(tmp_path):
    heard, steps = Heard(), []
    heard.tool_event = lambda event: steps.append((event.kind, event.id, event.approval))
    heard.approval_closed = lambda approval, answer: steps.append(answer)
    async with running(tmp_path, listener=heard, approvals="allow") as runtime:
        await runtime.process.send(ASK_AND_TELL)
        await heard.turn_over.wait()
    assert steps == [("tool-call", "call", "pending"), "allow"]


@pytest.mark.parametrize("hook", ["turn_started", "tool_event", "approval_waiting", "before_allow"])
async def test_an_error_in_the_host_s_code_fails_the_process_and_allows_nothing(tmp_path, hook):
    def broken(_):
        raise KeyError("a secret")

    heard, ran = Heard(), tmp_path / "ran"
    setattr(heard, hook, broken)
    hooks = {"before_allow": broken} if hook == "before_allow" else {}
    policy = "ask" if hook == "approval_waiting" else "allow"
    call = {"call": "sh", "id": "call"}
    steps = call, ASK, "if read()['answer'] == 'allow': open('ran', 'w')"
    async with running(tmp_path, listener=heard, approvals=policy, **hooks) as runtime:
        turn = await runtime.process.send(script(*steps, "time.sleep(60)"))
        await heard.over.wait()
        assert str(runtime.process.failure) == "the code that hosts this provider raised KeyError"
        assert (turn.outcome, ran.exists()) == ("error", False)
        assert answer_to(runtime.process.epoch, turn.id) is None


async def test_one_stream_follows_a_conversation_into_its_next_process(tmp_path):
    heard = Heard()
    async with running(tmp_path, listener=heard) as runtime:
        first, frames = runtime.process, runtime.feed.observe_raw()
        await first.send(script(say("one"), END))
        await heard.turn_over.wait()
        assert "one" in (await anext(frames)).data
        with pytest.raises(mk.ControlError):
            runtime.next_process()
        await runtime.retire_process()
        await (second := runtime.next_process()).start()
        await second.send(script(say("two"), END))
        while "two" not in (frame := await anext(frames)).data:
            pass
        assert mk.parse_cursor(frame.cursor).epoch == second.epoch.id
        assert second.conversation == first.conversation
