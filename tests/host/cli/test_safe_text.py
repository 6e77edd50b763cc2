import json
import unicodedata

from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit_host.cli import safe, safe_line
from meshkit_host.cli._safety import exact, safe_json
from meshkit_host.cli._transcript import Transcript

REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
EVERY_CHARACTER = "".join(map(chr, range(0x110000)))


def is_dangerous(character):
    control = unicodedata.category(character) in ("Cc", "Cs") and character not in "\n\t"
    return control or unicodedata.bidirectional(character) in REORDERING


def test_no_dangerous_character_survives():
    assert not any(map(is_dangerous, safe(EVERY_CHARACTER)))


def test_ordinary_text_is_untouched():
    text = "naïve 日本語 עברית 👩‍💻\n\t[red] C:\\x1b"
    assert safe(text) == text


def test_what_a_person_must_judge_has_nothing_invisible():
    assert exact("rm\u200b\t-r\r\nx") == "rm\\u200b\\t-r\\r\nx"


@given(st.text(), st.integers(1, 20))
def test_a_line_is_one_line_within_its_width(text, width):
    line = safe_line(text, width)
    assert len(line.splitlines()) <= 1
    assert len(line) <= width


@given(st.text(st.sampled_from('a"\\\x1b\x7f\x9b\u202e\u2028\r\n')))
def test_safe_json_keeps_the_value(text):
    document = safe_json(json.dumps(text, ensure_ascii=False))
    assert json.loads(document) == text
    assert document.isprintable()


def message(text, *, streaming):
    return mk.Upsert(mk.Event("m", "assistant-message", streaming, mk.Provenance(()), text=text))


def shown(path, operations):
    with path.open("w", newline="") as screen:
        transcript = Transcript(screen, screen)
        for operation in operations:
            transcript.apply(operation)
    return path.read_bytes().decode()


@given(st.lists(st.text(st.sampled_from("a \x1b[\r\n"), min_size=1), min_size=1))
def test_any_split_of_a_message_shows_the_same(tmp_path_factory, pieces):
    path, whole = (
        tmp_path_factory.getbasetemp() / "screen",
        message("".join(pieces), streaming=False),
    )
    streamed = [message(pieces[0], streaming=True), *(mk.Append("m", p) for p in pieces[1:])]
    assert shown(path, [*streamed, whole, whole]) == shown(path, [whole])


def test_redrawn_text_is_shown_again_from_the_line_that_changed(tmp_path):
    screens = ["one\n10%", "one\n50%", "one\n100%"]
    operations = [message(text, streaming=text != screens[-1]) for text in screens]
    assert shown(tmp_path / "screen", operations) == "one\n10%\n100%\n"
