"""The fuzz targets on their seeds, on a few mutants of those, and on what fuzzing has found."""

import itertools
import random

import pytest

import meshkit as mk
from tests.fuzz import targets
from tests.fuzz.mutation import mutate

MUTANTS = 60


@pytest.mark.parametrize("name", targets.NAMES)
def test_the_seeds_hold(name, tmp_path):
    target, seeds = targets.make(name, tmp_path), targets.seeds(name)
    assert seeds
    for seed in seeds:
        target(seed)


@pytest.mark.parametrize("provider", targets.STORES)
def test_a_recorded_conversation_is_read_and_its_mutants_hold(provider, tmp_path):
    reader, rng = targets.HistoryReader(provider, tmp_path), random.Random(0)
    reader((targets.SEEDS / provider / "four-turns.jsonl").read_bytes())
    assert "Done." in [event.text for event in reader.read("events", 100)]
    if provider != "opencode":
        assert [found.title[:13] for found in reader.conversations()] == ["[[think Hm.]]"]
    for seed in itertools.islice(itertools.cycle(targets.seeds(provider)), MUTANTS):
        reader(mutate(seed, rng, reader.words))


@pytest.mark.parametrize(("reader", "writer"), [*itertools.permutations(targets.STORES, 2)])
def test_another_providers_file_is_an_error_and_never_an_empty_history(reader, writer):
    with pytest.raises(mk.HistoryError):
        mk.read_history(reader, file=targets.SEEDS / writer / "four-turns.jsonl")


@pytest.mark.parametrize("text", ["provider:\udcff", "live:\udcff:1"])
def test_a_cursor_that_could_not_be_written_back_is_refused(text):
    with pytest.raises(mk.InvalidCursor):
        mk.parse_cursor(text)


def test_the_size_of_a_page_does_not_decide_whether_a_file_is_codex(tmp_path):
    reader = targets.HistoryReader("codex", tmp_path)
    start = b'{"type":"event_msg/task_started","payload":{}}\n'
    reader.store(b'{"type":"event_msg","payload":{}}\n' + start * 2)
    assert len(reader.read("records", 1)) == len(reader.read("records", 100)) == 3


@pytest.mark.parametrize("data", [b'{"a":1}\r{"a":2}\r', b'[{"a":1}]', b"plain text"])
def test_a_file_of_one_line_that_cannot_become_a_record_is_an_error(data, tmp_path):
    (file := tmp_path / "history.jsonl").write_bytes(data)
    with pytest.raises(mk.HistoryError, match="not JSON Lines"):
        mk.read_history("claude-code", file=file)
    file.write_bytes(b'{"still":"being writ')
    assert mk.read_history("claude-code", file=file) == []
