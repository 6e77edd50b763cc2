"""Questions, policies, failures and controls, for a stranger's driver that yields a few effects."""

import json
from datetime import UTC, datetime

import pytest

import meshkit as mk
from tests.core.runner.strangers import connect

COLOUR = mk.AgentQuestion("Which?", options=(mk.QuestionOption("red"), mk.QuestionOption("blue")))
RESET = datetime(2030, 1, 1, tzinfo=UTC)


def ask_twice(_):
    return (yield mk.AskQuestions([COLOUR, mk.AgentQuestion("Password?", secret=True)]))


def test_a_function_answers_each_question_and_a_secret_is_not_kept(tmp_path):
    given = []

    def script(text):
        given.extend((yield from ask_twice(text)))
        yield mk.Write({"echo": json.dumps(given)})
        yield mk.Request("echo", {"reply": "echo"})
        return given

    def reply(question):
        return question.options[1].label if question.options else 'hunter"2'

    with connect(tmp_path, script, questions=reply, journal=tmp_path / "journal") as agent:
        events = list(turn := agent.send("go"))
    assert given == [("blue",), ('hunter"2',)]
    assert turn.text == "[('blue',), ('(secret)',)]"
    assert '\\"(secret)\\"' in next(agent.observe_raw()).data
    assert b"hunter" not in b"".join(file.read_bytes() for file in tmp_path.glob("journal*"))
    notices = [event.text for event in events if event.kind == "system"]
    assert notices == ["Which?", "Answered: blue", "Password?", "Answered: (secret)"]


@pytest.mark.parametrize("size", [1, 3, 7])
def test_a_secret_that_streams_back_in_pieces_is_not_kept(tmp_path, size):
    secret = "QZ-XWVJ-KYQ-Z"

    def script(_):
        yield mk.AskQuestions([mk.AgentQuestion("Password?", secret=True)])
        text = f"{secret} or {secret}, not Q"
        for start in range(0, len(text), size):
            piece = text[start : start + size]
            yield mk.Delta("echo", piece)
            yield mk.Request("piece", {"reply": "piece", "text": piece})

    with connect(tmp_path, script, questions=lambda _: secret) as agent:
        turn, streamed = agent.send("go"), ""
        events = {event.id: event.text for event in turn}
    assert events["echo"] == "(secret) or (secret), not Q"
    for batch in agent._agent._process.epoch.read(0):
        for operation in (change.operation for change in batch.changes):
            if isinstance(operation, mk.Append):
                streamed += operation.text
            elif operation.event.id == "echo" and operation.event.streaming:
                streamed = operation.event.text
    assert streamed == "(secret) or (secret), not "
    raw = "".join(json.loads(frame.data)["text"] for frame in agent.observe_raw())
    assert (set(raw) & set("XWVJKY"), raw.endswith(", not Q")) == (set(), True)


def test_a_call_made_beside_a_question_comes_with_its_approval(tmp_path):
    def script(_):
        yield from (mk.ToolCall("ask", kind="question"), mk.ToolCall("write", kind="edit"))
        yield mk.AskQuestions([COLOUR])
        yield mk.ToolResult("ask")
        yield mk.AskApproval("write", "write")

    with connect(tmp_path, script, questions="ask") as agent:
        calls = []
        for event in agent.send("go"):
            if event.question:
                assert calls == [("ask", None)]
                agent.answer(event.id, "red")
            elif event.kind == "tool-call":
                calls.append((event.id, event.approval))
    assert calls == [("ask", None), ("write", "denied")]


@pytest.mark.parametrize("questions", [None, lambda _: 7, lambda _: 1 / 0])
def test_with_no_usable_answer_the_agent_is_told_and_a_warning_says_what_it_asked(
    tmp_path, questions
):
    with connect(tmp_path, ask_twice, questions=questions) as agent:
        events = list(turn := agent.send("go"))
    assert turn.text == "[None, None]"
    assert next(event.text for event in events if event.diagnostic).endswith(": Which?")


def test_the_caller_answers_from_its_loop_though_a_call_and_a_message_are_open(tmp_path):
    def script(_):
        yield from (mk.Delta("thought", "Hm"), mk.ToolCall("c", kind="question"))
        return (yield mk.AskQuestions([COLOUR]))

    with connect(tmp_path, script, questions="ask") as agent:
        for event in (turn := agent.send("go")):
            if event.question:
                assert agent.questions() == [event.question]
                with pytest.raises(mk.InvalidOption, match="one of: red, blue"):
                    agent.answer(event.id, "green")
                agent.answer(event.id, "red")
                with pytest.raises(mk.QuestionExpired):
                    agent.answer(event.id, "red")
    assert turn.text == "[('red',)]"


def test_an_interrupt_closes_the_question(tmp_path):
    with connect(tmp_path, ask_twice, questions="ask") as agent:
        turn = agent.send("go")
        agent.interrupt()
        assert (turn.wait().outcome, agent.questions()) == ("aborted", [])


def test_a_form_is_asked_field_by_field_and_answered_in_its_types(tmp_path):
    fields = {
        "age": {"type": "integer"},
        "sure": {"type": "boolean"},
        "tags": {"type": "array", "items": {"anyOf": [{"const": "a", "title": "A"}]}},
        "note": {"type": "string"},
    }
    replies = {"age": "7", "sure": "No", "tags": ["A"], "note": None}

    def script(required):
        return (yield from mk.ask_form("Tell", {"properties": fields, "required": [required]}))

    with connect(tmp_path, script, questions=lambda question: replies[question.header]) as agent:
        content = {"age": 7, "sure": False, "tags": ["a"]}
        assert agent.send("age").wait().text == repr({"action": "accept", "content": content})
        assert agent.send("note").wait().text == repr({"action": "decline"})


def test_a_form_asks_again_for_a_number_and_then_says_why_it_is_declined(tmp_path):
    replies = iter(["NaN", "07", "many", "lots"])

    def script(_):
        return (yield from mk.ask_form("Tell", {"properties": {"age": {"type": "number"}}}))

    with connect(tmp_path, script, questions=lambda _: next(replies)) as agent:
        assert agent.send("go").wait().text == repr({"action": "accept", "content": {"age": 7}})
        turn = agent.send("go")
        (warning,) = (event.text for event in turn if event.diagnostic)
    assert turn.text == repr({"action": "decline"})
    assert warning == "The form is declined, since age must be a number"


CALLS = {
    "read": {"kind": "read", "paths": ["/etc/hosts"]},
    "edit": {"kind": "edit", "paths": ["a"]},
    "escape": {"kind": "edit", "paths": ["../a"]},
    "move out": {"kind": "move", "changes": [mk.FileChange("a", "move", "../a")]},
    "unknown": {"kind": "edit"},
    "run": {"kind": "execute", "command": "ls", "paths": ["a"]},
    "run other": {"kind": "execute", "command": "rm a"},
}


def call_each(text):
    allowed = []
    for name, fields in CALLS.items():
        yield mk.ToolCall(f"{text}:{name}", "tool", {"which": name}, **fields)
        if (yield mk.AskApproval(f"{text}:{name}", name, writes=name != "read")) == "allow":
            allowed.append(name)
    return allowed


@pytest.mark.parametrize(("policy", "allowed"), [("reads", ["read"]), ("edits", ["read", "edit"])])
def test_named_policies(tmp_path, policy, allowed):
    with connect(tmp_path, call_each, approvals=policy) as agent:
        assert agent.send("go").wait().text == repr(allowed)


def test_a_remembered_yes_covers_the_same_call_and_no_other(tmp_path):
    asked = []

    def policy(approval):
        asked.append(approval.summary)
        return mk.Answer("allow", remember=True) if approval.summary in ("edit", "run") else False

    with connect(tmp_path, call_each, approvals=policy) as agent:
        agent.send("first").wait()
        asked.clear()
        events = list(turn := agent.send("second"))
    assert turn.text == repr(["edit", "run"])
    assert asked == [name for name in CALLS if name not in ("edit", "run")]
    assert [e.id for e in events if e.approval == "allowed"] == ["second:edit", "second:run"]


def test_a_remembered_command_gets_no_wider_permissions_unasked(tmp_path):
    def script(_):
        yield mk.ToolCall("c", kind="execute", command="make")
        first = yield mk.AskApproval("c", "make")
        return [first, (yield mk.AskApproval("c", "make\nNetwork access to example.com"))]

    def policy(approval):
        return approval.summary == "make" and mk.Answer("allow", remember=True)

    with connect(tmp_path, script, approvals=policy) as agent:
        assert agent.send("go").wait().text == repr(["allow", "deny"])


def test_a_failure_keeps_its_code_and_what_the_turn_had_spent(tmp_path):
    def script(_):
        yield from (mk.Spending(mk.Usage(3, 2, 1), "m"), mk.ContextUse(3, 100), mk.ContextUse(5))
        yield mk.AskQuestions([COLOUR])
        raise mk.TurnFailed("slow down", code="rate-limited", retry_at=RESET)

    with connect(tmp_path, script, questions="ask") as agent:
        turn = agent.send("go")
        assert (agent.usage().total, agent.context()) == (3, mk.ContextUse(5, 100))
        agent.answer(agent.questions()[0].id, None)
        with pytest.raises(mk.TurnFailed, match="slow down") as raised:
            turn.raise_for_outcome()
        assert (agent.usage().total, turn.usage.total, turn.model) == (3, 3, "m")
    assert (raised.value.code, raised.value.retry_at) == ("rate-limited", RESET)
    assert (turn.failure.code, turn.failure.retry_at) == ("rate-limited", RESET)


def test_settings_given_during_a_turn_wait_for_the_next(tmp_path):
    def script(text):
        if text == "wait":
            yield mk.AskQuestions([COLOUR])

    with connect(tmp_path, script, questions="ask") as agent:
        assert agent.models() == [mk.Model("m", "M", ("low",))]
        first = agent.send("wait")
        agent.configure(model="m")
        agent.answer(agent.questions()[0].id, None)
        assert (first.wait().text, agent.send("go").wait().text) == ("{}", "{'model': 'm'}")
        with pytest.raises(mk.TurnFailed, match="no such model"):
            agent.configure(model="missing")
        for lacking in (lambda: agent.configure(mode="plan"), agent.compact, agent.commands):
            with pytest.raises(mk.Unsupported, match="doesn't support"):
                lacking()
