import itertools
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit import parse_record
from meshkit._schema.framing import LineFramer, Oversize, TerminalFramer


def framed(framer, data, cuts):
    bounds = sorted({0, len(data), *(cut % (len(data) + 1) for cut in cuts)})
    chunks = (data[start:stop] for start, stop in itertools.pairwise(bounds))
    return [*(record for chunk in chunks for record in framer.feed(chunk)), *framer.finish()]


LINES = st.lists(st.binary(max_size=30).map(lambda line: line.replace(b"\n", b"\r") + b"\n"))
CUTS = st.lists(st.integers(0, 1000))


@given(LINES, CUTS)
def test_any_split_gives_the_same_lines_and_the_limit_is_per_line(lines, cuts):
    expected = [Oversize(len(line), 10) if len(line) > 12 else line for line in lines]
    assert framed(LineFramer(limit=10), b"".join(lines), cuts) == expected


def test_a_cut_last_line_is_a_record():
    assert framed(LineFramer(), b"a\nb", []) == [b"a\n", b"b"]


def test_an_endless_line_takes_bounded_memory():
    framer = LineFramer(limit=1 << 20)
    tracemalloc.start()
    for _ in range(400):
        assert framer.feed(bytes(1 << 18)) == []
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 << 20
    assert framer.feed(b"\nnext\n") == [Oversize((400 << 18) + 1, 1 << 20), b"next\n"]


@given(st.text(), CUTS)
def test_terminal_records_never_cut_a_character(text, cuts):
    assert "".join(r.decode() for r in framed(TerminalFramer(), text.encode(), cuts)) == text


@pytest.mark.parametrize(
    ("record", "frame"),
    [
        (b'\xef\xbb\xbf{"a":1}\r\n', {"a": 1}),
        (b'{"a":"x\\udcb2y \\ud83d\\ude42"}', {"a": "x\ufffdy 🙂"}),
        (b'{"a":"\xff"}', {"a": "\ufffd"}),
        (b"42", None),
        (b'{"a":', None),
        pytest.param(b'{"a":' * 100_000, None, id="deep"),
    ],
)
def test_records_parse_to_valid_text_or_nothing(record, frame):
    assert parse_record(record) == frame


def test_a_number_that_json_lacks_costs_only_itself():
    record = b'{"end": "completed", "cost": [NaN, -Infinity, 1e999, 0.5]}'
    assert parse_record(record) == {"end": "completed", "cost": [None, None, None, 0.5]}
