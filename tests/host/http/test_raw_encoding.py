from types import SimpleNamespace

import msgspec
from hypothesis import given
from hypothesis import strategies as st

import meshkit as mk
from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Batch
from meshkit._journal.sqlite import SqliteJournal
from meshkit._reading.feed import Feed
from meshkit_host._http.observation_streams import RawEncoder
from tests.core.toy import TOY

TEXTS = st.text(st.sampled_from('"\\\n\r%0:\u2028é') | st.characters(codec="utf-8")).map(str.encode)
RECORDS = st.lists(TEXTS, min_size=1) | st.lists(TEXTS | st.binary() | st.none(), min_size=1)


@given(RECORDS, st.sampled_from([b"", b"long" * 1000]), st.integers(1, 2**40))
def test_a_batch_is_sent_as_exactly_its_raw_frames(records, filler, first):
    journal = SqliteJournal()
    feed = Feed("mesh_1", TOY, SimpleNamespace(fork=False, resume=None), journal)
    epoch, batch = Epoch(journal, "a:b 0"), Batch(first, "now", [*records, filler], [])
    lines = RawEncoder().encode(feed, epoch, batch).decode().splitlines()
    frames = feed.raw_frames(epoch, batch)
    assert lines[0::4] == [f"id: {frame.cursor}" for frame in frames]
    assert [msgspec.json.decode(line[6:], type=mk.RawFrame) for line in lines[2::4]] == frames
    journal.close()
