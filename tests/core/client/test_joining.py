"""A read of history can fall between two records of a turn, which no provider does on demand."""

from types import SimpleNamespace

import anyio
import pytest

import meshkit as mk
from meshkit._schema.events import Provenance, Source
from meshkit._schema.frames import EventPage
from meshkit.client._joining import read_timeline

KINDS = {"start": "turn-start", "end": "turn-end"}


def page(cursor, names):
    provenance = Provenance((Source(cursor),))
    events = (
        mk.Event(n, KINDS.get(n[2:], "user-message"), False, provenance) for n in names.split()
    )
    return EventPage((mk.Patch(cursor, tuple(map(mk.Upsert, events))),))


@pytest.mark.parametrize(
    ("stored", "joined"),
    [
        ("a:start a:end b:start provisional", "a:start a:end b:start prompt"),
        ("a:start cut-short", "a:start cut-short b:start prompt"),
    ],
)
def test_the_live_copy_of_a_running_turn_replaces_what_is_stored_of_it(stored, joined):
    async def read(before):
        live = before.startswith("live:")
        return page("live:e:2", "b:start prompt") if live else page("provider:", stored)

    timeline = anyio.run(read_timeline, SimpleNamespace(page=read), "e")
    assert [event.id for event in timeline.events] == joined.split()
    assert timeline.cursor == "live:e:2"
