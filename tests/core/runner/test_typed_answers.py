"""`output_type` and `output_schema`: from the provider itself, and through meshkit's tool."""

import dataclasses
import datetime
import functools
import json
import re

import jsonschema
import pydantic
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import meshkit as mk
import meshkit_adapters.demo
from meshkit._runner import json_schemas
from meshkit._runner.answer_shapes import AnswerShape, Misfit
from meshkit._schema.answers import WRAPPER
from tests.adapters.real import of_kind
from tests.core.toy import Toy


class Review(pydantic.BaseModel):
    approved: bool
    due: datetime.date | None = None

    @pydantic.field_validator("due")
    @classmethod
    def _is_no_sunday(cls, due):
        return dict.fromkeys(range(6), due)[due.weekday()]


def demo_without_structured_output():
    class Hooks:
        @mk.hookimpl
        def meshkit_provider(self):
            provider = mk.load_adapter("demo").provider
            return dataclasses.replace(provider, features=provider.features - {"output_schema"})

    for name, hook in vars(meshkit_adapters.demo).items():
        if name.startswith("meshkit_") and name != "meshkit_provider":
            setattr(Hooks, name, staticmethod(hook))
    return mk.Adapter("demo", Hooks())


def answering(*answers):
    return " ".join(f"[[call StructuredOutput {json.dumps(answer)} ]]" for answer in answers)


def test_the_output_is_an_instance_and_one_that_does_not_fit_fails_the_turn():
    with mk.connect_sync("demo", output_type=Review) as agent:
        good = agent.send('[[say {"approved": true, "due": "2030-01-01"}]]')
        end = list(good)[-1]
        wrong = agent.send('[[say {"approved": "perhaps"}]]').wait()
        raising = agent.send('[[say {"approved": true, "due": "2030-01-06"}]]').wait()
        compaction = agent.compact()
    assert good.output == Review(approved=True, due=datetime.date(2030, 1, 1))
    assert end.to_dict()["output"] == {"approved": True, "due": "2030-01-01"}
    assert (wrong.outcome, wrong.failure.code, wrong.output) == ("error", "invalid-output", None)
    assert "approved: Input should be a valid boolean" in wrong.error
    assert raising.failure.code == "invalid-output" and "KeyError" in raising.error
    assert compaction.outcome == "completed"


def test_an_answer_is_held_to_its_json_schema():
    schema = {"type": "array", "items": {"type": "integer"}}
    with mk.connect_sync("demo", output_schema=schema) as agent:
        good, bad = (agent.send(f"[[say {text} ]]").wait() for text in ("[1, 2]", '[1, "b"]'))
    assert good.output == [1, 2]
    assert bad.failure.code == "invalid-output" and "1: 'b' is not of type 'integer'" in bad.error


def test_a_provider_with_only_mcp_servers_answers_through_a_tool_and_may_retry():
    adapter = demo_without_structured_output()
    with mk.connect_sync(adapter, output_type=list[int]) as agent:
        retried = agent.send(answering({WRAPPER: ["one"]}, {WRAPPER: [1]}))
        refusal = of_kind(retried, "tool-result")[0]
        silent = agent.send("[[say done]]").wait()
        stubborn = agent.send(answering({WRAPPER: 1})).wait()
        stored = of_kind(agent.history(), "turn-end")
    assert {"output_schema", "tools"} <= agent.features
    assert refusal.tool.status == "failed" and "0: Input should be a valid integer" in refusal.text
    assert retried.output == [1]
    assert silent.failure.code == "invalid-output" and "no answer" in silent.error
    assert stubborn.failure.code == "invalid-output" and "valid array" in stubborn.error
    assert [end.output for end in stored] == [[1], None, None]


@pytest.mark.parametrize("answer", [None, 0])
def test_an_empty_answer_is_an_answer(answer):
    with mk.connect_sync(demo_without_structured_output(), output_type=int | None) as agent:
        turn = agent.send(answering({WRAPPER: answer})).wait()
    assert (turn.outcome, turn.output) == ("completed", answer)


def test_a_turn_that_the_provider_began_itself_owes_no_answer():
    class Eager(Toy):
        class driver(Toy.driver):
            def start(self):
                yield from super().start()
                yield mk.TurnStarted(unprompted=True)
                yield mk.TurnEnded()

        @mk.hookimpl
        def meshkit_provider(self):
            features = frozenset({"output_schema"})
            return dataclasses.replace(super().meshkit_provider(), features=features)

    with mk.connect_sync(mk.Adapter("eager", Eager()), output_type=Review) as agent:
        assert next(e for e in agent.events() if e.kind == "turn-end").reason == "completed"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"output_schema": {"type": "text"}}, "no valid JSON Schema: type"),
        ({"output_schema": {"items": {"$ref": "#/$defs/lost"}}}, "refers to '/\\$defs/lost'"),
        ({"output_schema": {"$ref": "other.json"}}, "nothing is fetched"),
        ({"output_schema": {"patternProperties": {}, "unevaluatedProperties": {}}}, "bounded time"),
        ({"output_schema": {"$ref": "#/a", "a": {"pattern": "("}}}, "no valid JSON Schema"),
        ({"output_schema": {}, "output_type": int}, "not both"),
        ({"output_type": Toy}, "output_type makes no JSON Schema"),
    ],
)
def test_a_shape_that_cannot_be_checked_is_refused_before_the_start(options, cause):
    with pytest.raises(mk.InvalidOption, match=cause), mk.connect_sync("demo", **options):
        pass


def test_a_remote_reference_is_never_fetched(scripted_model):
    schema = {"properties": {"a": {"$ref": f"{scripted_model.url}/schema.json"}}}
    with pytest.raises(mk.InvalidOption, match="nothing is fetched"):
        AnswerShape.of_schema(schema)


def test_a_provider_with_neither_way_refuses_by_name():
    with pytest.raises(mk.Unsupported, match="toy doesn't support output_type"):
        mk.connect_sync(mk.Adapter("toy", Toy()), output_type=int).__enter__()


TREE = {
    "$defs": {"leaf": {"type": "integer"}},
    "anyOf": [
        {"$ref": "#/$defs/leaf"},
        {"type": "array", "items": {"$ref": "#"}},
        {"type": "object", "properties": {"const": {"$ref": "#/anyOf/1"}}, "required": ["const"]},
    ],
}
VALUES = st.recursive(
    st.integers() | st.just("text"),
    lambda inner: st.lists(inner, max_size=2) | st.fixed_dictionaries({"const": inner}),
    max_leaves=5,
)


@given(VALUES)
def test_the_schema_that_a_vendor_gets_takes_the_same_answers(value):
    shape = AnswerShape.of_schema(TREE)
    if jsonschema.Draft202012Validator(shape.object_schema).is_valid({WRAPPER: value}):
        assert shape.validate(value) == value
    else:
        with pytest.raises(Misfit):
            shape.validate(value)


SLOW, BAIT = "^(a|aa)+$", "a" * 200 + "!"
DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}


@pytest.mark.parametrize(
    ("schema", "answer"),
    [
        (DRAFT_7 | {"items": {"$ref": "#"}, "pattern": SLOW}, [BAIT]),
        ({"$ref": "#/components/A", "components": {"A": DRAFT_7 | {"pattern": SLOW}}}, BAIT),
        ({"patternProperties": {SLOW: {}}}, {BAIT: 1}),
        ({"additionalProperties": False, "patternProperties": {SLOW: {}}}, {BAIT: 1}),
        (
            {"anyOf": [{"items": {"$ref": "#"}, "type": "array"}] * 2},
            functools.reduce(lambda inner, _: [inner], range(50), 0),
        ),
    ],
)
def test_an_answer_cannot_keep_the_check_busy(schema, answer, monkeypatch):
    monkeypatch.setattr(json_schemas, "MAX_SECONDS", 0.05)
    with pytest.raises(Misfit, match="checking it took more than"):
        AnswerShape.of_schema(schema).validate(answer)


def test_many_unique_items_fit():
    answer = [{"n": number} for number in range(20_000)]
    assert AnswerShape.of_schema({"uniqueItems": True}).validate(answer) == answer


TIMED = {
    "pattern": "^a",
    "uniqueItems": True,
    "items": {"$ref": "#"},
    "properties": {"b": {"$ref": "#"}},
    "patternProperties": {"^a": {"type": "string"}},
    "additionalProperties": {"type": "boolean"},
}
WORDS = st.sampled_from(["a", "ab", "b", "ba"])


@given(
    st.recursive(
        WORDS | st.sampled_from([0, 1, 1.0, True, False, None]),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=2),
        max_leaves=5,
    )
)
def test_the_timed_keywords_judge_as_the_usual_ones_do(value):
    fits = not json_schemas.JsonSchema(TIMED).problems(value, 1)
    assert fits == jsonschema.Draft202012Validator(TIMED).is_valid(value)


PIECES = ["{", "}", "{id}", "{s}", "{e<=1}", "{2}", "{,1}", ",", "1", "a", "\\{", "\\\\", "[{]"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


@given(TEXTS, TEXTS)
@example("^/u/{id}$", "/u/{id}")
@example("^Hello {s}$", "Hello {s}")
def test_braces_in_a_pattern_mean_what_they_usually_do(pattern, text):
    assume(jsonschema.FormatChecker().conforms(pattern, "regex"))
    fits = not json_schemas.JsonSchema({"pattern": pattern}).problems(text, 1)
    assert fits == bool(re.search(pattern, text))
