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
