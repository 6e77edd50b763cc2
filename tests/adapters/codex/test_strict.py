"""Output schemas in the strict form, and answers back from it."""

from typing import Any, Literal

import jsonschema
import pydantic
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit_adapters.codex._strict import StrictSchema


class Node(pydantic.BaseModel):
    name: str = "leaf"
    note: str | None = None
    children: list["Node"]


class Cat(pydantic.BaseModel):
    kind: Literal["cat"]
    lives: int = 9


class Dog(pydantic.BaseModel):
    kind: Literal["dog"]
    lives: int | None = 1


class Home(pydantic.BaseModel):
    pet: Cat | Dog = pydantic.Field(discriminator="kind", description="The one pet")


def assert_strict(schema):
    assert not schema.keys() & {"default", "oneOf", "allOf", "prefixItems", "uniqueItems"}
    assert schema.keys() == {"$ref"} or "anyOf" in schema or "type" in schema
    if schema.get("type") == "object":
        assert schema["additionalProperties"] is False
        assert schema["required"] == list(schema["properties"])
    named = (*schema.get("properties", {}).values(), *schema.get("$defs", {}).values())
    for inner in (*named, *schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        assert_strict(inner)


@pytest.mark.parametrize(
    ("kind", "answer", "restored"),
    [
        (
            Node,
            {"name": None, "note": None, "children": [{"name": None, "note": "", "children": []}]},
            {"note": None, "children": [{"note": "", "children": []}]},
        ),
        (Home, {"pet": {"kind": "cat", "lives": None}}, {"pet": {"kind": "cat"}}),
        (Home, {"pet": {"kind": "dog", "lives": None}}, {"pet": {"kind": "dog", "lives": None}}),
        (set[int], {"value": [1]}, [1]),
        (tuple[int, str], {"value": [1, "2"]}, [1, "2"]),
        (Literal["a", 1], {"value": 1}, 1),
        (dict[str, Any], {"value": [{"key": "k", "value": '{"a": 1}'}]}, {"k": {"a": 1}}),
        (dict[str, float] | None, {"value": [{"key": "k", "value": 1}]}, {"k": 1}),
    ],
)
def test_an_answer_to_the_strict_form_comes_back_in_the_callers(kind, answer, restored):
    strict = StrictSchema(schema := pydantic.TypeAdapter(kind).json_schema())
    assert strict.sent["type"] == "object"
    assert_strict(strict.sent)
    jsonschema.validate(answer, strict.sent)
    assert strict.restore(answer) == restored
    jsonschema.validate(restored, schema)


NAMES = st.sampled_from(["a", "key", "value"])
SCHEMAS = st.recursive(
    st.sampled_from([{}, True, {"$ref": "#"}, {"type": ["string", "null"]}, {"enum": [1, None]}]),
    lambda inner: (
        st.fixed_dictionaries({"properties": st.dictionaries(NAMES, inner)})
        | st.fixed_dictionaries({"type": st.just("object"), "additionalProperties": inner})
        | st.fixed_dictionaries({"items": inner})
        | st.dictionaries(st.sampled_from(["anyOf", "allOf"]), st.lists(inner, min_size=1))
    ),
    max_leaves=6,
)


@given(st.fixed_dictionaries({"properties": st.dictionaries(NAMES, SCHEMAS)}))
def test_any_schema_has_a_strict_form(schema):
    sent = StrictSchema(schema).sent
    jsonschema.Draft202012Validator.check_schema(sent)
    assert_strict(sent)
