"""The quick way to read text must never differ from the usual one."""

import json

from hypothesis import example, given
from hypothesis import strategies as st

from meshkit_adapters.claude_code import meshkit_driver
from meshkit_adapters.claude_code._live import LiveProjector
from tests.adapters.claude_code import frames as f
from tests.core.system.processes import make_launch

TEXT = f.stream("content_block_delta", delta={"text": "é"})
odd = st.none() | st.booleans() | st.text(max_size=3) | st.just({})
deltas = st.dictionaries(st.sampled_from(["text", "thinking", "type"]), odd)
events = st.fixed_dictionaries(
    {"type": st.sampled_from(["content_block_delta", "message_delta"]), "delta": deltas}
)
frames = st.fixed_dictionaries(
    {"type": st.sampled_from(["stream_event", "assistant"]), "event": events},
    optional={"parent_tool_use_id": odd},
)


def test_a_record_that_is_skimmed_says_nothing_else(tmp_path):
    driver = meshkit_driver(make_launch(tmp_path, command=["claude"]))
    projector, skimmed = LiveProjector(driver.calls), []

    @given(frames)
    @example(TEXT)
    def agrees(frame):
        try:
            delta = projector.skim(json.dumps(frame).encode())
        except ValueError:
            return
        skimmed.append(frame)
        assert list(projector(frame)) == [delta]
        assert driver.receive(frame) is None

    agrees()
    assert TEXT in skimmed
