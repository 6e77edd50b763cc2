import pytest
from hypothesis import given
from hypothesis import strategies as st

from meshkit import InvalidCursor, LiveCursor, ProviderCursor, parse_cursor


@pytest.mark.parametrize(
    ("cursor", "text"),
    [
        (LiveCursor("oep_1", 42), "live:oep_1:42"),
        (LiveCursor("a:b c", 0), "live:a%3Ab%20c:0"),
        (LiveCursor("e", 2**53 - 1), "live:e:9007199254740991"),
        (ProviderCursor('{"n":7}'), "provider:%7B%22n%22%3A7%7D"),
        (ProviderCursor("-_.!~*'()/é"), "provider:-_.!~*'()%2F%C3%A9"),
        (ProviderCursor(), "provider:"),
    ],
)
def test_wire_form(cursor, text):
    assert str(cursor) == text
    assert parse_cursor(text) == cursor


@pytest.mark.parametrize(
    "text",
    [
        *["", "live", "live:e", "live::1", "live:e:", "live:a:b:1", "live:e:-1", "live:e:1\n"],
        *["live:e:9007199254740992", "live:e:\u0661", "live:%zz:1", "live:%FF:1", "provider:%"],
        pytest.param("live:e:" + "9" * 5000, id="huge"),
    ],
)
def test_malformed_cursors_are_refused(text):
    with pytest.raises(InvalidCursor):
        parse_cursor(text)


@given(
    st.builds(LiveCursor, st.text(min_size=1), st.integers(0, 2**53 - 1))
    | st.builds(ProviderCursor, st.text())
)
def test_every_cursor_reads_back(cursor):
    assert parse_cursor(str(cursor)) == cursor
