import json
from pathlib import Path

import msgspec
import pytest

import meshkit as mk
from tests.host.cli.commands import HOSTILE, HOSTILE_SPELLED, json_lines, meshkit


def history(*arguments, **options):
    return meshkit("history", "demo", *arguments, **options)


def hold(*prompts):
    with mk.connect_sync("demo", sandbox="off") as agent:
        events = [event for prompt in prompts for event in agent.send(prompt)]
        return agent.conversation, events


@pytest.fixture
def long_conversation():
    """Several pages, with a turn that is longer than one."""
    return hold(*(f"[[say {n}]]" for n in range(40)), "[[say more]]" * 130)


def stored_file(ref):
    return next(Path.home().rglob(f"{ref}.jsonl"))


def test_the_conversations_of_the_directory_are_listed_newest_first():
    assert "no conversations" in history().stderr
    older, newer = hold("[[say a]]")[0], hold("[[say \x1b[2J\n[/b]]]")[0]
    rows = history().stdout.splitlines()[1:]
    assert [row.split()[0] for row in rows] == [newer, older]
    assert rows[0].endswith(r"[[say \x1b[2J [/b]]]")
    assert [found["ref"] for found in json_lines(history("--json", "--limit", "1"))] == [newer]
    assert history("--json", "--cwd", "/").stdout == ""


def test_a_conversation_reads_as_a_transcript():
    ref, _ = hold(f"[[run ls]] [[say {HOSTILE}.]]", "[[fail 500]]")
    assert history(ref).stdout == (
        f"> [[run ls]] [[say {HOSTILE_SPELLED}.]]\n"
        "● shell ls\n"
        "  └ declined: Permission was denied\n"
        f"{HOSTILE_SPELLED}.\n\n"
        "> [[fail 500]]\n"
        "error: scripted failure with status 500\n\n"
    )


def test_json_gives_every_page_oldest_first_or_the_latest_events(long_conversation):
    ref, live = long_conversation
    events = json_lines(history(ref, "--json"))
    assert [event["id"] for event in events] == [event.id for event in live]
    assert events == json.loads(msgspec.json.encode(mk.read_history("demo", ref)))
    assert json_lines(history(ref, "--json", "--limit", "150")) == events[-150:]


def test_raw_gives_the_file_exactly(long_conversation):
    file = stored_file(long_conversation[0])
    Path("copy").write_bytes(file.read_bytes().replace(b"\n", b"\r\n"))
    assert history("--file", "copy", "--raw").stdout == Path("copy").read_bytes().decode()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["missing"], 1, "no conversation 'missing'"),
        (["--file", "missing"], 1, "does not exist"),
        (["--raw"], 2, "give a REF or --file"),
        (["ref", "--limit", "0"], 2, "--limit"),
    ],
)
def test_what_cannot_be_read_is_an_error(arguments, code, message):
    assert message in history(*arguments, code=code).stderr
