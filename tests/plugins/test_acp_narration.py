"""However members' streams interleave, an editor gets each text whole, once, and unmixed."""

from itertools import groupby

from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit_plugins.acp._updates import Narrator, Speaker

PIECES = st.lists(st.tuples(st.text("ab", min_size=1, max_size=3), st.booleans()), min_size=1)


def upsert(id, kind, text=None, streaming=False):
    return mk.Upsert(mk.Event(id, kind, streaming, mk.Provenance(()), text=text))


def turn(texts, cut_short):
    for id, pieces in enumerate(texts):
        whole = ""
        for piece, appended in pieces:
            as_append, whole = appended and whole, whole + piece
            grown = upsert(str(id), "assistant-message", whole, streaming=True)
            yield mk.Append(str(id), piece) if as_append else grown
        if not (cut_short and id == len(texts) - 1):
            yield from [upsert(str(id), "assistant-message", whole)] * 2
    yield upsert("end", "turn-end")


@given(st.lists(st.lists(PIECES, max_size=3), max_size=3), st.booleans(), st.randoms())
def test_each_text_arrives_whole_once_and_unmixed(members, cut_short, random):
    narrator, updates = Narrator(naming=True), []
    streams = {f"m{n}": turn(texts, cut_short) for n, texts in enumerate(members)}
    while streams:
        name = random.choice(sorted(streams))
        if operation := next(streams[name], None):
            updates += narrator.take(Speaker(name, name), operation)
        else:
            del streams[name]
    shown = [
        (id, "".join(chunk.content.text for chunk in chunks).strip())
        for id, chunks in groupby(updates, lambda update: update.message_id)
    ]
    assert sorted(shown) == [
        (f"m{n}:{id}", f"**m{n}:** " + "".join(piece for piece, _ in pieces))
        for n, texts in enumerate(members)
        for id, pieces in enumerate(texts)
    ]
