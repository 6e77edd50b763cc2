"""An argument of the wrong type is refused by name, with one of meshkit's own errors."""

import pytest

import meshkit as mk
from meshkit._schema.options import Options
from tests.core.toy import END, TOY, script

WRONG = [5.5j, [5], {5: 5}, object()]
SETTINGS = ["approvals", "approval_timeout", "timeout", "journal", *Options.__annotations__]
CALLS = {
    "prompt": lambda agent, wrong: agent.send(wrong),
    "images": lambda agent, wrong: agent.send("[]", images=wrong),
    "columns": lambda agent, wrong: agent.resize(wrong, 10),
    "approval": lambda agent, wrong: agent.approve(wrong),
    "decision": lambda agent, wrong: agent.approve("c1", wrong),
    "limit": lambda agent, wrong: agent.page(limit=wrong),
    "file": lambda agent, wrong: mk.read_history(TOY, file=wrong),
}


@pytest.mark.parametrize("name", SETTINGS)
def test_an_option(name):
    for wrong in WRONG:
        with pytest.raises(mk.InvalidOption, match=name), mk.connect_sync(TOY, **{name: wrong}):
            pass


def test_an_argument_of_a_call_leaves_the_agent_working(tmp_path):
    with mk.connect_sync(TOY, cwd=tmp_path) as agent:
        for name, call in CALLS.items():
            for wrong in WRONG:
                with pytest.raises(mk.InvalidOption, match=name):
                    call(agent, wrong)
        assert agent.send(script(END)).wait().outcome == "completed"


@pytest.mark.parametrize("wrong", [*WRONG, b"provider:", None])
def test_a_cursor(wrong):
    with pytest.raises(mk.InvalidCursor):
        mk.parse_cursor(wrong)
