"""Typed answers, handover and `tools`, through a host."""

import pydantic
import pytest

import meshkit as mk
from tests.adapters.real import of_kind


class Count(pydantic.BaseModel):
    count: int

    @pydantic.field_validator("count")
    @classmethod
    def _is_even(cls, count):
        assert count % 2 == 0, "it is odd"
        return count


def test_the_host_checks_the_schema_and_the_client_the_rest_of_the_type(client, tmp_path):
    with client.connect("demo", cwd=tmp_path, output_type=list[Count]) as agent:
        good, wrong, odd = (
            agent.send(f'[[say [{{"count": {count}}}] ]]').wait() for count in (2, '"two"', 3)
        )
    assert good.output == [Count(count=2)]
    assert wrong.failure.code == "invalid-output" and "0.count: 'two' is not" in wrong.error
    assert (odd.outcome, odd.failure.code, odd.output) == ("error", "invalid-output", None)
    assert "it is odd" in odd.error and list(odd)[-1].reason == "error"


def test_a_host_hands_over_a_conversation_that_it_keeps(client, tmp_path):
    with client.connect("demo", cwd=tmp_path) as old:
        old.send("[[say walnut]]").wait()
    with client.connect("demo", cwd=tmp_path, handover=("demo", old.conversation)) as agent:
        first = list(agent.send("[[say one]]"))
        assert agent.send("[[recall walnut]]").wait().text == "remembered"
    assert old.conversation in of_kind(first, "system")[0].text
    assert of_kind(first, "user-message")[0].text == "[[say one]]"


def test_tools_are_refused_by_name_and_not_on_offer(client, tmp_path):
    with pytest.raises(mk.Unsupported, match="can't call tools in this process"):
        client.connect("demo", tools=[print]).__enter__()
    with client.connect("demo", cwd=tmp_path) as agent:
        assert "tools" not in agent.features
