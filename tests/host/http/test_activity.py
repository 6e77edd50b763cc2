"""Members' turns in their session: as they run, and behind their answers."""

import pytest

from tests.host.hosting import events, in_thread, refusal
from tests.host.rules.audit.audited import Audited
from tests.host.teams import Team
from tests.support import wait_until


@pytest.fixture
def team(api):
    return Audited(api)


def watching(api, team):
    return api.events(f"{team.path}/ui-stream", activity=True)


def turn_frames(frames):
    return [frame["frame"] for frame in frames if frame["kind"] == "activity"]


def text_of(frames):
    """The answer that the frames have brought so far."""
    text = ""
    for operation in (op for frame in turn_frames(frames) for op in frame.get("operations", ())):
        if operation["op"] == "append":
            text += operation["text"]
        elif operation["event"]["kind"] == "assistant-message":
            text = operation["event"]["text"]
    return text


def read_up_to(stream, text):
    frames = []
    while text not in text_of(frames):
        frames.append(next(stream))
    return frames


def test_an_answer_streams_with_its_calls_and_without_a_write(api, team):
    ada = team.add("ada")
    with watching(api, team) as stream:
        team.post("[[think secretly]] [[run echo checked]] [[slow 100000]]")
        frames = read_up_to(stream, "0 1 ")
        kinds = {event["kind"] for event in events(turn_frames(frames))}
        assert kinds == {"tool-call", "tool-result", "assistant-message"}

        def records():
            return (
                team.runtime(ada).view(),
                team.messages(),
                team.sql("SELECT * FROM session_events"),
            )

        before = records()
        with watching(api, team) as late:
            assert text_of(read_up_to(late, " 8 ")).startswith("0 1 2 3 4 5 6 7 8 ")
        assert records() == before
        team.runtime(ada).post("/interrupt")
        stream.through('"unavailable"')


def test_only_a_reader_of_the_conversation_sees_a_turn_and_only_while_it_may(api, team):
    ada, grants = team.add("ada"), f"{team.path}/conversation-grants"
    team.post("[[slow 100000]]")
    with watching(api, team) as operator, team.holder("owner") as owner:
        read_up_to(operator, "0 ")
        with watching(owner, team) as stream, api.events(f"{team.path}/ui-stream") as plain:
            read_up_to(operator, " 5 ")
            team.post("first mark", generate=False)
            assert turn_frames(stream.through("first mark")) == []
            assert turn_frames(plain.through("first mark")) == []

            grant = api.ok("POST", grants, {"readerId": owner.id, "projectMemberId": ada})
            read_up_to(stream, "0 1 ")
            api.ok("DELETE", f"{grants}/{grant['id']}")
            stream.through('"unavailable"')
            team.post("second mark", generate=False)
            assert turn_frames(stream.through("second mark")) == []


def test_a_turn_whose_answer_is_not_for_the_session_stays_out_of_it(api, team):
    ada = team.add("ada")
    team.say("hello")
    with watching(api, team) as stream:
        team.runtime(ada).post("/input", {"input": "[[slow 100000]]"})
        wait_until(lambda: any("0 1 2 " in e.get("text", "") for e in live(team.runtime(ada))))
        team.post("mark", generate=False)
        assert turn_frames(stream.through('"mark"')) == []


def live(runtime):
    epoch = runtime.get("/connection")["observationEpoch"]
    return events(runtime.get("/events/convenience", before=f"live:{epoch}:999999"))


def test_an_answer_has_the_calls_of_its_own_turn_after_its_runtime_has_ended(api, team):
    ada = team.add("ada")
    team.say("[[run echo one]] [[say first]]")
    team.say("[[run echo two]] [[run echo three]] [[say second]]")
    team.say("[[say third]]")
    team.runtime(ada).post("/stop")
    paths = [f"{team.path}/messages/{message['id']}/tool-calls" for message in team.messages()]
    found = [api.ok("GET", path) for path in paths]
    commands = [
        [e["tool"]["command"] for e in one["events"] if e["kind"] == "tool-call"] for one in found
    ]
    assert commands == [[], ["echo one"], [], ["echo two", "echo three"], [], []]
    assert not any(one["partial"] for one in found)
    with team.holder("owner") as owner:
        assert refusal(owner.get(paths[1])) == (403, "FORBIDDEN")


@pytest.mark.slow
def test_a_turn_on_another_host_streams_too(home, url):
    with in_thread(home, database=url) as first:
        team = Team(first)
        team.add("ada")
        team.say("hello")
        with in_thread(home, database=url) as second, watching(second, team) as stream:
            team.post("[[slow 100000]]")
            assert text_of(read_up_to(stream, " 9 ")).startswith("0 1 2 3 4 5 6 7 8 9 ")
