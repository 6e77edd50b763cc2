import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit.wire import Message, Producer
from meshkit_host._rules.messages.mentions import Named, find_mentions
from meshkit_host._rules.messages.prompts import entry

MEMBERS = [
    Named("pmem_1", "Ada", "claude"),
    Named("pmem_2", "Ada Lovelace", "claude"),
    Named("pmem_3", "c++ (old)", "ada"),
    Named("pmem_4", "Straße", "codex"),
]
BREAKS = "\n\r\v\f\x1c\x85\u2028\u2029"
hostile = st.lists(st.sampled_from([*BREAKS, "> ", '"', "Message m from the host:"]) | st.text())


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("@ada, hello", "1"),
        ("(@ADA LOVELACE) and **@Ada**.", "12"),
        ("@c++ (old)!", "3"),
        ("@STRASSE", "4"),
        ("请@ada看看", "1"),
        ("@claude", "12"),
        ("@pmem_3", "3"),
        ("me@ada.example https://example.org/@ada @adam @ada-2 @@ada ada", ""),
    ],
)
def test_mentions(text, numbers):
    assert find_mentions(text, MEMBERS).member_ids == {f"pmem_{n}" for n in numbers}


@given(st.text(min_size=1).filter(str.strip))
def test_a_member_can_be_mentioned_whatever_its_name(name):
    found = find_mentions(f"hello @{name.strip()} !", [Named("id", name, "agent")])
    assert found.member_ids == {"id"}


@pytest.mark.parametrize(
    ("text", "unknown"),
    [
        ("@adda, hello. @ADDA? Ask @bob.", ["adda", "bob"]),
        ("@Ada Lovelace and @ada-2", ["ada-2"]),
        ("@名前", ["名前"]),
        ("me@example.org, @types/node, @pytest.fixture, @cache(), @ 5, @2x, @all", []),
        ("`@property` and\n```\n@dataclass\n```", []),
    ],
)
def test_what_looks_like_a_mention_and_names_nobody_is_reported(text, unknown):
    assert find_mentions(text, MEMBERS).unknown == unknown


@given(hostile.map("".join), hostile.map("".join), hostile.map("".join))
def test_no_text_name_or_guidance_makes_a_line_that_looks_like_the_hosts(text, name, guidance):
    producer = Producer(kind="mesh-agent", project_member_id="pmem_1", agent_display_name=name)
    message = Message(
        id="m", session_id="s", role="assistant", text=text, producer=producer, seq=1, created_at=""
    )
    lines = entry(message, addressed=True, private=False, guidance=guidance).splitlines()
    heading, *others = [line for line in lines if not line.startswith("> ")]
    assert heading.startswith('Message m from the member "')
    assert heading.endswith('" (pmem_1), for you to act on:')
    assert others == ["The operator's guidance on it, for this turn only:"] * bool(guidance)
    assert [line[2:] for line in lines[1:]][: len(text.splitlines())] == text.splitlines()
