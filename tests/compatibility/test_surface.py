import pytest

from tests.compatibility import python_surface
from tests.compatibility.surface import SURFACES, breaks, current, pinned


@pytest.mark.parametrize("name", SURFACES)
def test_what_was_released_still_works_and_what_is_new_is_pinned(name):
    before, after = pinned(name), current(name)
    assert [*breaks(before, after)] == []
    unpinned = [thing for thing in after if after[thing] != before.get(thing)]
    assert not unpinned, "if users may rely on these, run scripts/pin-surface"


def released(text, count=1, *, style=None): ...


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (lambda text="", count=1, more=2, *, style=None, colour=None: None, []),
        (lambda text, count=1: None, ["f has lost style"]),
        (lambda text, *, count=1, style=None: None, ["f has lost 1:count"]),
        (lambda text, count=1, *, style: None, ["f now needs:style"]),
    ],
)
def test_a_changed_signature_is_a_break_only_if_a_call_would_fail(changed, expected):
    before, after = ({"f": set(python_surface.arguments(f))} for f in (released, changed))
    assert [*breaks(before, after)] == expected


def test_a_removed_thing_is_a_break():
    assert [*breaks({"GET /v1/health": set()}, {})] == ["GET /v1/health is gone"]
