"""A turn has the same events, each once, whenever it is read."""

import pytest

import meshkit as mk
from meshkit._reading.finals import Finals
from tests.core.toy import END, TOY, ToyDriver, adapter_with, script


@pytest.fixture
def agent(tmp_path):
    with mk.connect_sync(TOY, cwd=tmp_path, approvals="ask") as agent:
        yield agent


def at_once(*frames):
    lines = "".join(script(frame)[1:-1] + "\n" for frame in frames)
    return f"write({lines.encode()!r})"


@pytest.mark.parametrize("late", [{"delta": "!", "id": "m"}, {"retract": "m"}])
def test_what_comes_after_a_turn_does_not_rewrite_it(agent, late):
    turn = agent.send(script(at_once({"delta": "answer", "id": "m"}, END, late)))
    agent.send(script(END)).wait()
    assert [event.text for event in turn] == [None, "answer", None]


def test_turns_that_reuse_an_id_keep_their_own_text(agent):
    turns = [agent.send(script({"say": text, "id": "m"}, END)) for text in "ab"]
    assert [turn.wait().text for turn in turns[::-1]] == ["b", "a"]


@pytest.mark.parametrize(
    ("first", "later", "text"),
    [
        ([{"delta": "one", "id": "1"}, {"say": "two", "id": "2"}], [], "two"),
        ([{"say": "one", "id": "1"}, {"say": "two", "id": "2"}], [{"retract": "2"}], "one"),
    ],
)
def test_the_text_is_the_last_message_that_stands(agent, first, later, text):
    turn = agent.send(script(*first, {"ask": "c", "command": "ls"}, "read()", *later, END))
    for event in turn:
        if event.approval == "pending":
            agent.approve(event.id)
    assert turn.text == text


def test_a_pending_call_that_is_revised_is_not_asked_about_again(agent):
    c, d, e = ({"ask": call, "command": "ls"} for call in "cde")
    revise = {"call": "sh", "id": "c", "input": "ls -l"}
    events = iter(agent.send(script(c, d, "read()", revise, e, "read()")))
    assert [next(events).id for _ in range(3)][1:] == ["c", "d"]
    agent.approve("d")
    assert next(events).id == "e"


def test_an_approval_that_outlives_its_turn_reaches_the_agents_events_answered(tmp_path):
    class Lasting(ToyDriver):
        def receive(self, frame):
            if "ask" in frame:
                yield mk.AskApproval("c", "ls", outlives_turn=True)
            else:
                yield from super().receive(frame)

    with mk.connect_sync(adapter_with(Lasting), cwd=tmp_path, approvals="ask") as agent:
        events = agent.events()
        agent.send(script({"ask": "c"}, END)).wait()
        states = [next(events).approval for _ in range(3)]
        agent.approve("c", "deny")
    assert [*states, *(event.approval for event in events)] == [None, "pending", None, "denied"]


def test_one_image_that_is_not_in_a_list_is_refused_as_that(agent):
    with pytest.raises(mk.InvalidOption, match="images must be a list"):
        agent.send("look", images="picture.png")


def upsert(name, kind, **fields):
    return mk.Upsert(mk.Event(name, kind, False, mk.Provenance((mk.Source("live:e:1"),)), **fields))


def test_retracting_a_call_releases_what_waited_behind_it():
    finals = Finals()
    assert finals.take([upsert("c", "tool-call"), upsert("n", "system")]) == []
    assert [event.id for event in finals.take([mk.Remove("c")])] == ["n"]


def test_revising_earlier_text_does_not_close_a_later_call():
    finals, message = Finals(), upsert("m", "assistant-message")
    assert finals.take([message, upsert("c", "tool-call"), message]) == [message.event]
