import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit_adapters.terminal import _screen
from meshkit_adapters.terminal._answer import Answer
from meshkit_adapters.terminal._screen import Screen

FAMILY = "👩\u200d👧 ❤\ufe0f e\u0301 after"
CASES = {
    "progress": ("10%\r50%\r100%\r\n", "100%"),
    "redrawn rows": ("a 1\r\nb 1\r\n\x1b[2Aa 2\x1b[K\r\nb 2\r\n", "a 2\nb 2"),
    "colours": ("\x1b[1;31mred\x1b[38:2::1:2:3m\x1b[0m", "red"),
    "title and queries": ("\x1b]0;title\x07\x1b[>4;2m\x1b[<u\x1b[2 q\x1bP+q54\x1b\\ok", "ok"),
    "odd parameters": ("\x1b[1;2;3Aone \x1b[?6ntwo", "one two"),
    "joined characters": (FAMILY, FAMILY),
    "a wide character at the margin": ("x" * 79 + "漢字", "x" * 79 + "漢字"),
    "a space at the margin": ("x" * 79 + " y", "x" * 79 + " y"),
    "a line as wide as the screen": ("x" * 80 + "\r\ny", "x" * 80 + "\ny"),
    "a cleared screen": ("old\r\n\x1b[H\x1b[Jnew", "new"),
}


def read(*outputs):
    screen = Screen()
    for output in outputs:
        screen.feed(output)
    return screen.text()


@pytest.mark.parametrize(("output", "text"), CASES.values(), ids=CASES)
def test_output_reads_as_it_would_look_however_it_is_split(output, text):
    assert read(output) == text
    assert read(*output) == text


@given(st.lists(st.text("ab 漢", max_size=300).map(lambda line: f"<{line}>"), max_size=60))
def test_lines_survive_wrapping_and_scrolling_and_stream_once(lines):
    screen, streamed = Screen(), ""
    for line in lines:
        screen.feed(line + "\r\n")
        streamed += screen.new_rows()
    assert screen.text() == streamed.rstrip("\n") == "\n".join(lines)


@given(st.lists(st.sampled_from([*"\x1b[[;?0139ABHJKLMPXrhlnx漢\r\n\t\b", "\x1b["]), max_size=200))
def test_no_sequence_keeps_later_text_from_being_read(noise):
    assert read("".join(noise), "x\x1bc", "still here").endswith("still here")


def test_shrinking_the_screen_loses_no_text():
    screen, lines = Screen(), [f"line {n} of the output" for n in range(20)]
    screen.feed("\r\n".join(lines))
    screen.resize(5, 10)
    assert screen.text() == "\n".join(lines)


def test_a_query_for_the_cursor_is_answered():
    assert Screen().feed("ab\x1b[6n") == "\x1b[1;3R"


def test_text_past_the_limit_is_cut_with_a_note(monkeypatch):
    monkeypatch.setattr(_screen, "MAX_CHARACTERS", 100)
    text = read("line\r\n" * 1000)
    assert "the rest is in the raw view" in text
    assert len(text) < 300


@given(st.lists(st.lists(st.text("a \n", max_size=6), max_size=4), max_size=4))
def test_what_streams_adds_up_to_the_final_text(sections):
    answer, deltas = Answer("id"), []
    for outputs in sections:
        screen = Screen()
        for output in outputs:
            screen.feed(output.replace("\n", "\r\n"))
            deltas += answer.stream(screen.new_rows())
        deltas += answer.end_section(screen.text())
    assert "".join(delta.text for delta in deltas) == getattr(answer.close(), "text", "")
