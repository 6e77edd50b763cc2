import json
import random
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import meshkit as mk
from meshkit.client import HostUnreachable, SyncClient, _listener
from tests.adapters.real import content, of_kind, read_turns, wait_for_text
from tests.core.client.proxy import proxy_to
from tests.core.client.serving import TOKEN
from tests.core.toy import END, script
from tests.support import wait_until

pytestmark = pytest.mark.slow

LINE_BREAKS = "a\u2028b\u2029c\x85d\x0be\x0cf\x1cg\rh\ni \U0001f600"


def streams_opened(proxy):
    return sum("/stream/" in line for line in proxy.requests)


@pytest.mark.parametrize("seed", range(3))
def test_random_cuts_change_nothing_in_any_view(host, client, tmp_path, seed):
    rng, steps = random.Random(seed), []
    for number in range(40):
        steps += [{"delta": LINE_BREAKS, "id": f"m{number}"}, "time.sleep(0.002)"] * 2
        steps += [{"say": LINE_BREAKS * rng.randrange(1, 9), "id": f"m{number}"}]
    with (
        proxy_to(lambda: host.url, seed=seed, typical_bytes=4000) as proxy,
        SyncClient(proxy.url, token=TOKEN) as unlucky,
        client.connect("puppet", cwd=tmp_path) as steady,
        unlucky.connect(steady.runtime) as cut,
        ThreadPoolExecutor() as threads,
    ):
        steady.send(script(END)).wait()
        views = [cut.follow(), cut.observe(append=True), cut.observe_raw(), steady.observe_raw()]
        firsts = [next(view) for view in views]
        rests = [threads.submit(list, view) for view in views]
        turn = list(cut.send(script(*steps, END)))
        expected = steady.timeline().events
        steady.stop()
        followed, frames, raw, steady_raw = (
            [first, *rest.result()] for first, rest in zip(firsts, rests, strict=True)
        )
    timeline = mk.Timeline()
    for frame in frames:
        timeline.apply(frame)
    assert proxy.cuts >= 5
    assert followed == timeline.events == expected
    assert turn == expected[2:]
    assert [type(f) for f in frames if type(f) is not mk.Patch] == [mk.Ready, mk.Unavailable]
    assert raw == steady_raw
    assert [json.loads(f.data) for f in raw[1:-1]] == [s for s in steps if type(s) is dict]


def test_a_record_of_64_mebibytes_comes_whole_in_both_views(client, tmp_path):
    head, tail = '{"id":"m","say":"', '"}\n'
    size = 64 * 1024 * 1024 - len(head + tail)
    with client.connect("puppet", cwd=tmp_path) as agent:
        turn = agent.send(script(f"write(({head!r} + 'x' * {size} + {tail!r}).encode())", END))
        assert turn.wait().text.count("x") == size
        assert len(bytes(next(agent.observe_raw()))) == 64 * 1024 * 1024


def test_a_lost_reply_makes_no_second_session_message_branch_runtime_or_turn(
    proxy, proxied, tmp_path
):
    proxy.lose_reply_to = "POST /v1/sessions"
    session = proxied.sessions.create("only once")
    proxy.lose_reply_to = "/messages"
    proxied.sessions.post(session.id, "hello", generate=False)
    proxy.lose_reply_to = "/branch"
    proxied.sessions.branch(session.id)
    proxy.lose_reply_to = "POST /v1/mesh/sessions"
    with proxied.connect("puppet", session=session.id, cwd=tmp_path) as agent:
        proxy.lose_reply_to = "/input?"
        agent.send(script(END)).wait()
        assert len(proxied.runtimes.inputs(agent.runtime).inputs) == 1
    assert proxy.cuts == 5
    assert len(proxied.runtimes.list(session=session.id, ended=True)) == 1
    assert proxied.sessions.list(query="only once").total == 2
    assert len(proxied.sessions.messages(session.id).messages) == 1


def test_what_is_unsafe_to_repeat_is_sent_once_and_reported(proxy, proxied, tmp_path):
    with proxied.connect("demo", cwd=tmp_path) as agent:
        wait_for_text(agent.send("[[slow 600]]"))
        proxy.lose_reply_to = "/interrupt"
        with pytest.raises(HostUnreachable, match="may have carried out"):
            agent.interrupt()
    assert sum("/interrupt" in line for line in proxy.requests) == 1


def test_a_steer_whose_reply_is_lost_is_repeated_and_delivered_once(proxy, proxied, tmp_path):
    with proxied.connect("puppet", cwd=tmp_path) as agent:
        turn = agent.send(script("emit(say=read()['steer'] + read()['steer'], id='m')", END))
        proxy.lose_reply_to = "/steer"
        agent.steer("left, ")
        agent.steer("right")
        assert turn.wait().text == "left, right"
    assert sum("/steer" in line for line in proxy.requests) == 3


def test_it_gives_up_on_a_host_that_stays_away_and_can_be_asked_again(proxy, tmp_path):
    with (
        SyncClient(proxy.url, token=TOKEN, patience=0.3) as client,
        client.connect("demo", cwd=tmp_path, approvals="allow") as agent,
    ):
        events = agent.follow()
        first = list(agent.send("[[say one]]"))
        assert read_turns(events, 1) == first
        with proxy.outage():
            for attempt in (lambda: next(events), agent.usage, lambda: next(events)):
                with pytest.raises(HostUnreachable, match=r"stayed away for 0\.3 s"):
                    attempt()
        second = list(agent.send("[[run true]]"))
        assert read_turns(events, 1) == second
        assert of_kind(second, "tool-call")[0].approval == "allowed"


def test_a_silent_connection_is_replaced(proxy, proxied, tmp_path, monkeypatch):
    monkeypatch.setattr(_listener, "SILENCE", 0.05)
    with proxied.connect("puppet", cwd=tmp_path, approvals="ask") as agent:
        frames = agent.observe()
        assert isinstance(next(frames), mk.Ready)
        wait_until(lambda: streams_opened(proxy) >= 3)
        monkeypatch.undo()
        agent.send(script(END))
        assert next(frames).operations[0].event.kind == "turn-start"


def test_a_stream_that_was_left_hangs_up_and_resumes_when_read(host, tmp_path, monkeypatch):
    monkeypatch.setattr(_listener, "LINGER", 0.05)
    with host.client() as client, client.connect("puppet", cwd=tmp_path, approvals="ask") as agent:
        frames = agent.observe_raw()
        agent.send(script({"n": 1}, END)).wait()
        assert json.loads(next(frames).data) == {"n": 1}
        wait_until(lambda: host.subscribers() == 0)
        agent.send(script({"n": 2}, END)).wait()
        assert [json.loads(next(frames).data) for _ in range(2)] == [END, {"n": 2}]


def test_following_joins_history_and_goes_on_across_epochs(client, tmp_path):
    many = "".join(f"[[notice {number}]]" for number in range(120))
    with client.connect("demo", cwd=tmp_path) as agent:
        expected = list(agent.send(f"{many} [[say stored]]"))
        client.runtimes.restart(agent.runtime)
        expected += agent.send(f"{many} [[say earlier]]")
        events = agent.follow()
        followed = read_turns(events, 2)
        for text in ("missed", "new"):
            expected += agent.send(f"[[say {text}]]")
            client.runtimes.restart(agent.runtime)
        followed += read_turns(events, 2)
    assert list(events) == []
    assert list(map(content, followed)) == list(map(content, expected))
    assert list(map(content, client.runtimes.follow(agent.runtime))) == list(map(content, expected))


@pytest.mark.parametrize(
    ("how", "outcome"), [(signal.SIGTERM, "aborted"), (signal.SIGKILL, "error")]
)
def test_a_conversation_goes_on_across_a_restart(host, tmp_path, monkeypatch, how, outcome):
    monkeypatch.setenv("MONAD_HOME", str(host.home))
    with SyncClient(token=TOKEN) as client, client.connect("demo", cwd=tmp_path) as agent:
        events = agent.follow()
        running, queued = agent.send("[[say early]] [[slow 600]]"), agent.send("[[recall early]]")
        followed = [next(events) for _ in range(3)]
        host.restart(how)
        assert running.wait().outcome == outcome
        assert queued.wait().text == "remembered"
        last = list(agent.send("[[run true]]"))
        assert of_kind(last, "tool-call")[0].approval == "denied"
        agent.stop()
        followed += events
    assert len({event.id for event in followed}) == len(followed)
    assert len(of_kind(followed, "turn-start")) == 3
    assert list(map(content, followed[-len(last) :])) == list(map(content, last))


def test_a_turn_read_only_after_a_crash_and_a_resume_still_ends(host, proxied, tmp_path):
    with proxied.connect("demo", cwd=tmp_path) as agent:
        done, lost = agent.send("[[say done]]"), agent.send("[[slow 600]]")
        wait_for_text(lost)
        with proxied.connect(agent.runtime) as other:
            host.restart(signal.SIGKILL)
            assert other.send("[[say next]]").wait().text == "next"
        assert (done.wait().outcome, done.text) == ("completed", "done")
        assert [event.kind for event in lost].count("turn-end") == 1
        assert lost.outcome == "error"


def test_streams_stop_waiting_for_a_resume_once_the_runtime_is_stopped(host, proxied, tmp_path):
    with proxied.connect("demo", cwd=tmp_path) as agent:
        frames = agent.observe()
        next(frames)
        host.restart(signal.SIGTERM)
    assert isinstance(list(frames)[-1], mk.Unavailable)
    with pytest.raises(mk.NotRunning):
        agent.send("hello")


@pytest.mark.parametrize("ending", ["restart", "stop"])
def test_epochs_that_were_missed_come_with_what_no_provider_stores(
    client, proxy, proxied, tmp_path, ending
):
    with client.connect("demo", cwd=tmp_path, approvals="allow") as agent:
        events = proxied.runtimes.follow(agent.runtime)
        expected = list(agent.send("[[say seen]]"))
        followed = read_turns(events, 1)
        with proxy.outage():
            for step in ("restart", ending):
                expected += agent.send("[[run true]]")
                getattr(client.runtimes, step)(agent.runtime)
        followed += read_turns(events, 2)
    assert [call.approval for call in of_kind(followed, "tool-call")] == ["allowed"] * 2
    assert followed == expected
