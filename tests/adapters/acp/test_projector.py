import sys

from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit_adapters.acp import AcpProjector
from tests.adapters.acp.fakes import call, finish, say, texts, think
from tests.support import REPOSITORY

words, names = st.text("ab", max_size=2), st.sampled_from("xy")
updates = st.one_of(
    st.builds(say, words, messageId=st.none() | names),
    st.builds(think, words),
    st.builds(call, names),
    st.builds(finish, names),
)
conversations = st.lists(st.tuples(names, st.lists(updates, max_size=12)), max_size=4)


def project(turns):
    projector = AcpProjector("S")
    return [
        [
            *projector.begin(prompt),
            *(p for u in steps for p in projector.update(u)),
            *projector.end(),
        ]
        for prompt, steps in turns
    ]


@given(conversations)
def test_text_is_whole_and_closed_calls_pair_and_no_id_is_used_in_two_turns(turns):
    taken = set()
    for (_, steps), parts in zip(turns, project(turns), strict=True):
        deltas = [part for part in parts if isinstance(part, mk.Delta)]
        chunks = [step["content"]["text"] for step in steps if "chunk" in step["sessionUpdate"]]
        assert "".join(delta.text for delta in deltas) == "".join(chunks)
        closed = [part.id for part in parts if isinstance(part, mk.Message | mk.Reasoning)]
        assert closed == list(dict.fromkeys(delta.id for delta in deltas))
        calls = {part.id for part in parts if isinstance(part, mk.ToolCall)}
        assert calls <= {part.call for part in parts if isinstance(part, mk.ToolResult)}
        ids = {part.id for part in parts if getattr(part, "id", None)}
        assert not ids & taken
        taken |= ids


@given(conversations)
def test_a_prompt_that_the_agent_never_stores_renames_nothing(turns):
    assert project([("/help", [say("Usage")]), *turns])[1:] == project(turns)


def test_a_burst_arrives_whole_and_in_order(tmp_path):
    command = [sys.executable, REPOSITORY / "benchmarks" / "firehose.py"]
    with mk.connect_sync("acp", command=command, cwd=tmp_path, sandbox="off") as agent:
        messages = texts(agent.send("count=5000"))
    assert len(messages) == 50
    assert [int(c.split("@")[0]) for c in "".join(messages).split("#")[1:]] == list(range(5000))
