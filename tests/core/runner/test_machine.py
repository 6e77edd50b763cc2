import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit._runner.machine import MAX_QUEUED_TURNS, Machine
from meshkit._runner.outputs import ApprovalAnswered, ApprovalAsked, Fault, TurnClosed, TurnOpened


class Rpc(mk.JsonRpcDriver):
    def send(self, text):
        yield self.call("start", text=text)

    def steer(self, turn, text):
        yield self.call("steer", turn=turn, text=text)

    def interrupt(self, turn):
        yield self.notify("interrupt", turn=turn)

    def on_notification(self, method, params):
        if method == "started":
            yield mk.TurnStarted(params["id"], unprompted=params.get("own", False))
        elif method == "ended":
            yield mk.TurnEnded()
        elif method == "resolved":
            yield mk.Withdraw(params["id"])

    def on_request(self, method, params):
        if method == "ask":
            answer = yield mk.AskApproval("call", "ls", outlives_turn=params.get("lasting", False))
            return {"decision": answer}
        if method == "question":
            questions = [mk.AgentQuestion(text="Which?"), mk.AgentQuestion(text="Why?")]
            return {"answers": (yield mk.AskQuestions(questions))}
        if method == "unencodable":
            yield mk.Write({"value": object()})
        return None


def started(turn, **params):
    return {"method": "started", "params": {"id": turn, **params}}


ENDED = {"method": "ended"}
ASK = {"id": 0, "method": "ask"}
QUESTION = {"id": 0, "method": "question"}


@pytest.fixture
def machine():
    return new_machine()


def new_machine():
    return Machine(Rpc(mk.Launch(provider="rpc", cwd=".")))


def of(kind, outputs):
    return [output for output in outputs if isinstance(output, kind)]


def written(machine):
    return [json.loads(write.frame) for write in of(mk.Write, machine.drain())]


@pytest.mark.parametrize("reply_at", range(3))
def test_one_start_and_one_end_wherever_the_reply_comes(machine, reply_at):
    call = machine.send("hi")
    frames = [started("t1"), ENDED]
    frames.insert(reply_at, {"id": 1, "result": {}})
    for frame in frames:
        machine.receive(frame)
    outputs = machine.drain()
    assert [o.turn for o in of(TurnOpened | TurnClosed, outputs)] == [call.turn, call.turn]
    assert machine.current is None


def test_an_early_interrupt_waits_for_the_turn_id(machine):
    machine.send("hi")
    machine.drain()
    machine.control("interrupt")
    assert machine.drain() == []
    machine.receive(started("t1"))
    assert written(machine)[0]["params"] == {"turn": "t1"}


def test_a_held_steer_is_refused_when_its_prompt_is(machine):
    send = machine.send("hi")
    steer = machine.control("steer", "more")
    machine.receive({"id": 1, "error": {"code": 7, "message": "no"}})
    assert (send.error.code, type(steer.error)) == (7, mk.NoActiveTurn)
    assert [frame["method"] for frame in written(machine)] == ["start"]


def test_a_turn_that_nobody_sent_is_not_the_answer(machine):
    call = machine.send("hi")
    for frame in (started("own", own=True), ENDED, started("real"), ENDED):
        machine.receive(frame)
    assert call.turn.id == "real"


def test_a_prompt_waits_for_the_turn_before_it(machine):
    machine.send("one")
    machine.receive(started("t1"))
    machine.drain()
    assert machine.send("two").done
    assert written(machine) == []
    machine.receive(ENDED)
    assert written(machine)[0]["params"] == {"text": "two"}


def test_a_queued_prompt_that_is_refused_ends_as_an_error(machine):
    machine.send("one")
    second = machine.send("two")
    for frame in (started("t1"), ENDED, {"id": 2, "error": {"message": "full"}}):
        machine.receive(frame)
    assert second.turn.end == mk.TurnEnded("error", "full", code="other")


def test_the_queue_is_bounded(machine):
    for _ in range(MAX_QUEUED_TURNS + 1):
        machine.send("hi")
    with pytest.raises(mk.TurnInProgress):
        machine.send("hi")


def test_an_interrupt_is_written_before_its_approvals_are_cancelled(machine):
    machine.send("hi")
    machine.receive(started("t1"))
    machine.receive(ASK)
    machine.drain()
    machine.control("interrupt")
    interrupt, answer = written(machine)
    assert (interrupt["method"], answer["result"]) == ("interrupt", {"decision": "cancel"})


@pytest.mark.parametrize(
    ("wait", "result"), [(ASK, {"decision": "cancel"}), (QUESTION, {"answers": [None, None]})]
)
def test_an_interrupted_turn_opens_no_wait_and_the_next_does(machine, wait, result):
    machine.send("one")
    machine.receive(started("t1"))
    machine.control("interrupt")
    machine.drain()
    machine.receive(wait)
    assert [answer["result"] for answer in written(machine)] == [result]
    for frame in (ENDED, started("t2"), wait):
        machine.receive(frame)
    assert len(machine.approvals.waiting + machine.questions.waiting) == 1


def test_a_turn_whose_interrupt_was_refused_may_ask_again(machine, monkeypatch):
    def interrupt(self, turn):
        yield self.call("interrupt")

    monkeypatch.setattr(Rpc, "interrupt", interrupt)
    machine.send("one")
    machine.receive(started("t1"))
    machine.drain()
    call = machine.control("interrupt")
    [request] = written(machine)
    machine.receive({"id": request["id"], "error": {"code": 1, "message": "not now"}})
    machine.receive(ASK)
    assert isinstance(call.error, mk.ProviderRejected)
    assert len(machine.approvals.waiting) == 1


def test_a_withdrawn_approval_is_never_answered(machine):
    machine.receive(ASK)
    machine.receive({"method": "resolved", "params": {"id": 0}})
    with pytest.raises(mk.ApprovalExpired):
        machine.approve("call", mk.Answer("allow"))
    assert written(machine) == []


def test_a_lasting_approval_is_answered_after_its_turn(machine):
    for frame in (started("t1"), ASK | {"params": {"lasting": True}}, ENDED):
        machine.receive(frame)
    machine.approve("call", mk.Answer("allow"))
    assert written(machine)[0]["result"] == {"decision": "allow"}


@pytest.mark.parametrize(("method", "code"), [("made/up", -32601), ("unencodable", -32603)])
def test_every_request_gets_a_reply(machine, method, code):
    machine.receive({"id": "x", "method": method})
    assert [(frame["id"], frame["error"]["code"]) for frame in written(machine)] == [("x", code)]


@pytest.mark.parametrize("frame", [{"id": [], "result": 1}, {"method": "started", "params": 3}])
def test_a_hostile_frame_is_a_fault_and_not_a_crash(machine, frame):
    machine.send("hi")
    machine.drain()
    machine.receive(frame)
    assert [type(output) for output in machine.drain()] == [Fault]


MOVES = ["send", "steer", "interrupt", "start", "own", "end", "ask", "allow", "reply", "refuse"]


@given(st.lists(st.sampled_from([*MOVES, "release"]), max_size=40), st.booleans())
def test_in_any_order_each_turn_and_approval_closes_once_and_nobody_waits(moves, holds_ends):
    machine, calls, replies = new_machine(), [], itertools.count(1)
    machine.on_hold = (lambda: None) if holds_ends else None
    for number, move in enumerate(moves):
        frames = {
            "start": started(f"t{number}"),
            "own": started(f"t{number}", own=True),
            "end": ENDED,
            "ask": ASK,
        }
        try:
            if move == "send":
                calls.append(machine.send("hi"))
            elif move in ("steer", "interrupt"):
                calls.append(machine.control(move, *["more"] * (move == "steer")))
            elif move == "allow":
                machine.approve("call", mk.Answer("allow"))
            elif move == "release":
                machine.release_end()
            elif move in frames:
                machine.receive(frames[move])
            else:
                machine.receive({"id": next(replies), "error": "no" if move == "refuse" else None})
        except (mk.NoActiveTurn, mk.ApprovalExpired):
            continue
        if machine.turn and machine.turn.interrupted:
            assert machine.approvals.waiting == []
    machine.on_hold = None
    machine.release_end()
    machine.shut_down(mk.NotRunning(), mk.TurnEnded("aborted"))
    outputs = machine.drain()

    marks = of(TurnOpened | TurnClosed, outputs)
    turns = [mark.turn for mark in marks[::2]]
    assert marks == [kind(turn) for turn in turns for kind in (TurnOpened, TurnClosed)]
    sent = [call.turn for call in calls if call.method == "send" and call.error is None]
    assert [turn for turn in turns if turn.prompted] == sent
    closed = [answered.asked.id for answered in of(ApprovalAnswered, outputs)]
    assert sorted(closed) == sorted(question.id for question in of(ApprovalAsked, outputs))
    assert all(call.done for call in calls)
