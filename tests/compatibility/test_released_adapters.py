"""What adapter authors made with a release still works: its scaffold, and its recordings.

Each recording has beside it the events that the release replayed from it, without their times and
provenance. Events may gain fields, and none that they had may change.
"""

import importlib.util
import json
import re
from pathlib import Path

import pytest

import meshkit as mk
from meshkit.testing import check_adapter, replay

HERE = Path(__file__).parent
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
RECORDINGS = sorted(HERE.glob("recordings/*/*.jsonl"))


@pytest.fixture(params=sorted(HERE.glob("adapters/*/adapter.py")), ids=lambda f: f.parent.name)
def scaffold(request):
    spec = importlib.util.spec_from_file_location("meshkit_acme", request.param)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return mk.Adapter("acme", module)


def narrowed(found, stored):
    """Return what was found, with only the fields that were stored."""
    if isinstance(found, dict) and isinstance(stored, dict):
        return {key: narrowed(found.get(key), value) for key, value in stored.items()}
    return found


def numbered(events):
    """Return the events with a number for each UUID, since a driver makes up its own each time."""
    numbers = {}
    text = UUID.sub(
        lambda found: str(numbers.setdefault(found[0], len(numbers))), json.dumps(events)
    )
    return json.loads(text)


def test_the_scaffold_conforms(scaffold):
    report = check_adapter(scaffold)
    assert (report.failures, report.unproved, report.conforms) == ([], (), True)


def test_the_scaffolds_calls_have_the_kind_other(scaffold, tmp_path):
    with mk.connect_sync(scaffold, cwd=tmp_path, approvals="allow") as agent:
        tools = [event.tool for event in agent.send("run touch made") if event.tool]
    assert {tool.kind for tool in tools} == {"other"}
    assert (tmp_path / "made").exists()


@pytest.mark.parametrize(
    "recording", RECORDINGS, ids=lambda file: f"{file.parent.name}-{file.stem}"
)
def test_a_recording_gives_the_events_that_it_gave(recording):
    stored = json.loads(recording.with_suffix(".events.json").read_text())
    found = [event.to_dict() for event in replay(recording)]
    assert [event["kind"] for event in found] == [event["kind"] for event in stored]
    assert numbered(list(map(narrowed, found, stored))) == numbered(stored)
