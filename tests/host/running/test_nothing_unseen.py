"""What the host acknowledged is done once or shown as failed, whatever breaks inside it."""

import itertools
import threading

import anyio.to_thread
import pytest

from meshkit.hosting import ProviderProcess
from meshkit_host._base.errors import StoreError
from meshkit_host._rules.runtimes import lifecycle, member_turns
from meshkit_host._running.supervisor import Supervisor
from tests.core.toy import END
from tests.host.hosting import PATIENCE, events, in_thread, refusal, said
from tests.host.teams import Team
from tests.postgres import database
from tests.support import wait_until

KEY = {"idempotency-key": "idem_000000000001"}


def failing(monkeypatch, module, name, error, times):
    real, calls = getattr(module, name), itertools.count()

    def fail_at_first(*arguments, **keywords):
        if next(calls) < times:
            raise error
        return real(*arguments, **keywords)

    monkeypatch.setattr(module, name, fail_at_first)


def take_errors(caplog):
    """The errors that were logged, which the `api` fixture then doesn't hold against the test."""
    errors = [record.getMessage() for record in caplog.records if record.levelname == "ERROR"]
    caplog.clear()
    return errors


def test_a_repeated_steer_is_delivered_once(api):
    runtime, echo = api.start(), "emit(say=read()['steer'], id=os.urandom(4).hex())"
    with runtime.events("/stream/convenience") as stream:
        runtime.send(echo, echo, END)
        tries = [runtime.request("POST", "/steer", {"input": "left"}, KEY) for _ in range(2)]
        runtime.post("/steer", {"input": "right"})
        assert said(events(stream.through("turn-end"))) == ["left", "right"]
    runtime.post("/stop")
    tries.append(runtime.request("POST", "/steer", {"input": "left"}, KEY))
    assert [reply.status_code for reply in tries] == [200] * 3
    assert ["idempotent-replayed" in reply.headers for reply in tries] == [False, True, True]


def test_a_steer_that_was_refused_does_not_reach_a_later_turn_when_repeated(api):
    runtime = api.start()
    first = runtime.request("POST", "/steer", {"input": "left"}, KEY)
    runtime.send("read()", END)
    assert refusal(runtime.request("POST", "/steer", {"input": "left"}, KEY)) == refusal(first)
    assert first.status_code == 409


def test_an_answer_that_the_records_missed_is_posted_from_the_journal(api, monkeypatch):
    team = Team(api)
    team.add("ada")
    failing(monkeypatch, member_turns, "post_answer", StoreError("the disk is full"), times=1)
    assert team.say("[[say done]]") == ["done"]
    assert [delivery["state"] for delivery in team.deliveries()] == ["consumed"]


def test_a_turn_whose_start_the_records_missed_is_completed_from_the_journal(api, monkeypatch):
    team, real_stop = Team(api), ProviderProcess.stop
    team.add("ada")

    async def stop_once_the_turn_is_over(process):
        await process.wait_until_idle()
        await real_stop(process)

    monkeypatch.setattr(ProviderProcess, "stop", stop_once_the_turn_is_over)
    failing(monkeypatch, lifecycle, "open_turn", StoreError("the disk is full"), times=1)
    assert team.say("[[say done]]") == ["done"]
    assert [delivery["state"] for delivery in team.deliveries()] == ["consumed"]


def test_a_bug_at_a_turn_s_end_fails_the_runtime_and_the_session_is_told(api, monkeypatch, caplog):
    team = Team(api)
    ada = team.add("ada")
    failing(monkeypatch, member_turns, "post_answer", KeyError("a secret"), times=2)
    [told] = team.say("[[say done]]")
    assert "may or may not have finished" in told
    ending = team.runtime(ada).view()["lifecycle"]["termination"]
    assert ending["error"]["message"] == "the host failed; look in its log"
    assert team.say("[[say again]]") == ["again"]
    assert len(take_errors(caplog)) == 2


def test_an_mcp_server_that_is_left_out_is_named_in_the_first_turn(api):
    servers = {"vault": {"command": "no-such-program"}}
    runtime = api.start(api.add_agent(provider="demo", settings={"mcpServers": servers}))
    with runtime.events("/stream/convenience") as stream:
        runtime.post("/input", {"input": "hello"})
        notices = [e["text"] for e in events(stream.through("turn-end")) if e["kind"] == "system"]
    assert any("'vault' is left out" in text for text in notices)


@pytest.mark.slow
def test_a_runtime_s_end_is_recorded_though_the_first_tries_raise(api, monkeypatch, caplog):
    runtime = api.start()
    failing(monkeypatch, lifecycle, "end", KeyError("a bug"), times=2)
    runtime.request("POST", "/stop")
    wait_until(lambda: runtime.request("POST", "/resume").is_success)
    assert runtime.run()["outcome"] == "completed"
    assert take_errors(caplog) == ["recording a runtime's end failed, and will be tried again"] * 2


def test_a_slow_first_launch_does_not_replace_a_conversation_begun_meanwhile(api, monkeypatch):
    team, real, held, go = Team(api), Supervisor.prepare, threading.Event(), threading.Event()
    ada = team.add("ada")

    async def slow_at_first(*arguments):
        if not held.is_set():
            held.set()
            await anyio.to_thread.run_sync(go.wait)
        return await real(*arguments)

    monkeypatch.setattr(Supervisor, "prepare", slow_at_first)
    message = team.post("[[say one]]")
    try:
        assert held.wait(PATIENCE)
        api.ok("POST", f"{team.path}/members/{ada}/launch", {})
        team.settle(message)
        team.runtime(ada).post("/stop")
    finally:
        go.set()
    assert team.say("[[recall one]]") == ["remembered"]
    assert len(team.runtimes()) == 1


@pytest.mark.slow
def test_each_answer_is_posted_once_wherever_the_connection_drops_in_its_write(home, monkeypatch):
    """Each turn's end loses its connection twice, a little further into the write than the last."""
    real, cuts, made = member_turns.MemberTurns.turn_ended, [], []

    def cut_short(self, tx, *arguments):
        connection = tx._connection.connection
        new_cursor, left = connection.cursor, itertools.count(cuts.pop() if cuts else -1, -1)

        def cursor_or_drop():
            """Each statement takes a cursor."""
            cursor = new_cursor()
            if (remaining := next(left)) == 0:
                made.append(remaining)
                cursor.execute("SELECT pg_terminate_backend(pg_backend_pid())")
            return cursor

        connection.cursor = cursor_or_drop
        real(self, tx, *arguments)

    monkeypatch.setattr(member_turns.MemberTurns, "turn_ended", cut_short)
    with database() as url, in_thread(home, database=url) as api:
        team = Team(api)
        team.add("ada")
        for turn in itertools.count():
            cuts[:], made[:] = [2 * turn, 2 * turn + 1], []
            assert team.say(f"[[say answer {turn}]]") == [f"answer {turn}"]
            if not made:
                break
        assert turn > 3
        assert len(team.runtimes()) == 1
