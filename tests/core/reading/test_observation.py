"""Streams, pages and the reducer together, over a journal with no process behind it."""

import json

import anyio
import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import meshkit as mk
from meshkit._journal.sqlite import SqliteJournal
from meshkit._reading import feed
from meshkit._reading.feed import Feed
from meshkit._reading.subscriptions import RawSubscription, Subscription
from meshkit._runner.machine import Machine
from meshkit._runner.recorder import Recorder
from meshkit.hosting import Epoch, ProviderProcess
from meshkit.wire import new_id
from tests.core.toy import TOY, ToyDriver, project

pytestmark = pytest.mark.anyio


class Source:
    def __init__(self, **retention):
        launch = mk.Launch(provider="toy", cwd=".")
        self.launch = launch
        self.feed = Feed("mesh_1", TOY, launch, SqliteJournal(**retention))
        self.restart()

    def restart(self):
        if self.feed.epoch:
            self.feed.epoch.end()
        self.epoch = Epoch(self.feed.journal, new_id("oep"), self.feed.changed)
        self.feed.follow(ProviderProcess(TOY, self.launch, self.epoch))
        self.recorder = Recorder(Machine(ToyDriver(self.launch)), project, self.epoch)

    def write(self, *frames):
        self.recorder.record([json.dumps(frame).encode() + b"\n" for frame in frames])

    def close(self):
        self.recorder.settle(final=True)
        self.epoch.end()
        self.feed.close("stopped")


def say(number):
    return {"say": "x" * 100, "id": f"m{number}"}


async def rest(subscription):
    frames = []
    while frame := await subscription.read():
        frames.append(frame)
    return frames


async def page_back(source, timeline, limit=100):
    while timeline.earlier:
        timeline.prepend(await source.feed.page(before=timeline.earlier, limit=limit))


NAMES = st.sampled_from("abcde")
FRAMES = st.one_of(
    st.fixed_dictionaries({"delta": st.text("xyz", min_size=1, max_size=3), "id": NAMES}),
    st.fixed_dictionaries({"say": st.text("XYZ", max_size=3), "id": NAMES}),
    st.fixed_dictionaries({"retract": NAMES}),
    st.just({"noise": True}),
)
MOVES = st.lists(
    st.lists(FRAMES, min_size=1, max_size=4) | st.sampled_from(["read", "drop", "page", "reload"]),
    max_size=40,
)


def expected_texts(frames):
    texts = {}
    for frame in frames:
        if "delta" in frame:
            texts[frame["id"]] = texts.get(frame["id"], "") + frame["delta"]
        elif "say" in frame:
            texts[frame["id"]] = frame["say"]
        elif "retract" in frame:
            texts.pop(frame["retract"], None)
    return list(texts.items())


@settings(max_examples=max(300, settings.default.max_examples))
@given(moves=MOVES, append=st.booleans(), window=st.integers(0, 6))
@pytest.mark.slow
async def test_a_client_that_drops_reloads_and_pages_ends_with_the_whole_timeline(
    moves, append, window
):
    source, written = Source(), []
    timeline, subscription, behind = mk.Timeline(), None, True
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(feed, "WINDOW_POSITIONS", window)
        for move in [*moves, "close"]:
            if subscription is None:
                subscription = Subscription(source.feed, after=timeline.cursor, append=append)
                timeline.apply(await subscription.read())
            if move == "read" and behind:
                with anyio.move_on_after(0.002):
                    timeline.apply(await subscription.read())
                behind = False
            elif move in ("drop", "reload"):
                timeline = mk.Timeline() if move == "reload" else timeline
                subscription, behind = None, True
            elif move == "page" and timeline.earlier:
                timeline.prepend(await source.feed.page(before=timeline.earlier, limit=1))
            elif isinstance(move, list):
                source.write(*move)
                written += move
                behind = True
    source.close()
    for frame in await rest(subscription):
        timeline.apply(frame)
    await page_back(source, timeline, limit=2)
    assert [(event.id, event.text) for event in timeline] == expected_texts(written)
    assert not any(event.streaming for event in timeline)


@pytest.mark.parametrize("after", ["live:old:1", "provider:", "nonsense", "{epoch}:99"])
async def test_a_cursor_that_cannot_be_honoured_restarts_the_epoch_and_says_so(after):
    source = Source()
    source.write(say(1), say(2))
    source.close()
    after = after.format(epoch=f"live:{source.epoch.id}")
    ready, patch, end = await rest(Subscription(source.feed, after=after))
    assert (ready.cursor, ready.cursor_ignored) == (source.epoch.cursor(0), True)
    assert [op.event.id for op in patch.operations] == ["m1", "m2"]
    assert end == mk.Unavailable("stopped")


async def test_resuming_inside_a_batch_repeats_nothing():
    source = Source()
    source.write(say(1), say(2), say(3))
    source.close()
    after = source.epoch.cursor(2)
    _, patch, _ = await rest(Subscription(source.feed, after=after))
    assert [op.event.id for op in patch.operations] == ["m3"]
    _, [batch] = await RawSubscription(source.feed, after=after).read()
    assert [json.loads(record) for record in batch.records] == [say(3)]


async def test_a_new_subscriber_gets_the_window_and_pages_the_rest():
    source = Source()
    for first in range(0, 3000, 500):
        source.write(*({"say": "x", "id": f"m{n}"} for n in range(first, first + 500)))
    source.close()
    timeline = mk.Timeline()
    for frame in await rest(Subscription(source.feed)):
        timeline.apply(frame)
    assert (len(timeline.events), timeline.earlier) == (2000, source.epoch.cursor(1001))
    await page_back(source, timeline)
    assert [event.id for event in timeline] == [f"m{n}" for n in range(3000)]


async def test_a_new_epoch_replaces_the_live_window_on_the_open_stream():
    source, timeline = Source(), mk.Timeline()
    subscription = Subscription(source.feed)
    source.write(say(1))
    timeline.apply(await subscription.read())
    source.restart()
    source.write(say(2))
    source.close()
    frames = await rest(subscription)
    assert [type(frame) for frame in frames] == [mk.Patch, mk.Ready, mk.Patch, mk.Unavailable]
    for frame in frames:
        timeline.apply(frame)
    assert [event.id for event in timeline] == ["m2"]


async def test_readers_that_retention_overtakes_are_told():
    source = Source(retention=2000)
    events, records = Subscription(source.feed), RawSubscription(source.feed)
    source.write(say(0))
    await events.read(), await records.read()
    for number in range(1, 100):
        source.write(say(number))
    assert (await events.read()).cursor_ignored
    with pytest.raises(mk.CursorExpired):
        await records.read()
    source.close()
    _, batches = await RawSubscription(source.feed).read()
    assert 1 < batches[0].first == source.epoch.oldest


async def test_raw_pages_run_back_to_the_first_record():
    source = Source()
    for first in range(0, 9, 3):
        source.write(*map(say, range(first, first + 3)))
    pages, before = [], source.epoch.cursor(9)
    while before:
        page = await source.feed.raw_page(before=before, limit=2)
        pages.insert(0, [json.loads(record.data)["id"] for record in page.records])
        before = page.next_cursor
    assert pages == [["m0", "m1"], ["m2", "m3"], ["m4", "m5"], ["m6", "m7"]]


@pytest.mark.parametrize(
    ("append", "per_batch", "factor"), [(True, 10, 3), (True, 1, 3), (False, 1, 30)]
)
async def test_a_long_message_costs_a_bounded_multiple_of_its_text(append, per_batch, factor):
    source, timeline, sent = Source(), mk.Timeline(), 0
    subscription = Subscription(source.feed, append=append)

    async def read():
        nonlocal sent
        while frame := await subscription.read():
            timeline.apply(frame)
            sent += len(msgspec.json.encode(frame))

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(read)
        for _ in range(3000 // per_batch):
            source.write(*[{"delta": "x" * 64, "id": "m"}] * per_batch)
            for _ in range(4):
                await anyio.lowlevel.checkpoint()
        source.close()
    assert timeline["m"].text == "x" * 64 * 3000
    assert 64 * 3000 * 1.5 < sent <= 64 * 3000 * factor


def settled(*names):
    provenance = mk.Provenance((mk.Source(provider_identity="0"),))
    events = [mk.Event(name, "user-message", False, provenance, text="stored") for name in names]
    return mk.EventPage((mk.Patch("provider:", tuple(map(mk.Upsert, events))),))


async def test_history_joins_the_live_window_in_order_with_nothing_doubled():
    source, timeline = Source(), mk.Timeline()
    subscription = Subscription(source.feed)
    source.write(*({"say": "live", "id": name} for name in ("notice", "a", "c")))
    timeline.apply(await subscription.read())
    timeline.apply(await subscription.read())
    timeline.prepend(settled("b", "c", "d"))
    timeline.prepend(settled("old", "a"))
    source.write({"say": "live", "id": "d"})
    timeline.apply(await subscription.read())
    assert [(event.id, event.text) for event in timeline] == [
        ("old", "stored"),
        ("notice", "live"),
        ("a", "live"),
        ("b", "stored"),
        ("c", "live"),
        ("d", "live"),
    ]
