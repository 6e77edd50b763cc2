"""Whatever the order of output, trimming, new epochs, reconnects and pages: no gap, no repeat."""

import itertools
import re

import msgspec
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, precondition, rule, run_state_machine_as_test

import meshkit as mk
from meshkit import EventPage, Frame
from tests.host.hosting import in_thread
from tests.host.puppet import say

RETENTION = 20_000


class Observer(RuleBasedStateMachine):
    """Messages are numbered as they are said. One client follows each view, on and off."""

    def __init__(self, api):
        super().__init__()
        self.runtime = api.start()
        self.numbers = itertools.count()
        self.said = [[]]  # By epoch.
        self.kept = []  # What the journal still has of each earlier epoch.
        self.timeline = mk.Timeline()
        self.raw_cursor, self.raw_last = None, -1
        self.turn([0])

    def teardown(self):
        try:
            self.catch_up()
        finally:
            self.runtime.post("/stop")

    def turn(self, sizes):
        numbers = [next(self.numbers) for _ in sizes]
        steps = [say("x" * size, f"m{n}") for n, size in zip(numbers, sizes, strict=True)]
        self.end_id = f"{self.runtime.run(*steps)['turnId']}:end"
        self.said[-1] += numbers

    def retained(self):
        with self.runtime.events("/stream/raw") as stream:
            first = self.said[-1][-1] + 1
            for frame in stream:
                if number := re.search(r'"m(\d+)"', frame["data"]):
                    first = int(number[1])
                    break
        return [n for n in self.said[-1] if n >= first]

    @rule(count=st.integers(1, 4))
    def append(self, count):
        self.turn([1] * count)

    @rule()
    def trim(self):
        self.turn([RETENTION // 2] * 3)
        self.turn([1])
        assert self.retained() != self.said[-1]

    @rule()
    def new_epoch(self):
        self.kept += self.retained()
        self.runtime.post("/restart")
        self.said.append([])
        self.turn([1])

    @rule(frames=st.integers(1, 3), append=st.booleans())
    def reconnect(self, frames, append):
        timeline = self.timeline
        with self.runtime.events("/stream/convenience", timeline.cursor, append=append) as stream:
            for frame in itertools.islice(stream, frames):
                timeline.apply(msgspec.convert(frame, Frame))
                if timeline.cursor == self.head():
                    break

    @rule(frames=st.integers(1, 6))
    def reconnect_raw(self, frames):
        oldest = self.retained()[0]
        with self.runtime.events("/stream/raw", self.raw_cursor) as stream:
            while frames and self.raw_last != self.said[-1][-1]:
                frame, frames = next(stream), frames - 1
                self.raw_cursor = frame["cursor"]
                if number := re.search(r'"m(\d+)"', frame["data"]):
                    assert int(number[1]) == max(self.raw_last + 1, oldest)
                    self.raw_last = int(number[1])

    @precondition(lambda self: self.timeline.earlier)
    @rule(limit=st.integers(1, 10))
    def page(self, limit):
        page = self.runtime.get("/events/convenience", before=self.timeline.earlier, limit=limit)
        self.timeline.prepend(msgspec.convert(page, EventPage))

    @rule()
    def catch_up(self):
        while self.timeline.cursor != self.head():
            self.reconnect(100, append=False)
        while self.timeline.earlier:
            self.page(100)
        assert self.timeline.events[-1].id == self.end_id
        seen = [int(e.id[1:]) for e in self.timeline if e.kind == "assistant-message"]
        assert seen == sorted(set(seen))
        assert set(seen) >= {*self.kept, *self.retained()}
        for said in self.said:
            of_epoch = [n for n in seen if n in said]
            assert of_epoch == said[-len(of_epoch) :]

    def head(self):
        def read(host):
            epoch = host.runtimes.get(self.runtime.id).feed.epoch
            return epoch.cursor(epoch.head)

        return self.runtime.api.inside(read)


@pytest.mark.slow
def test_a_client_sees_each_event_once(home):
    # Each example starts processes, so there are fewer than the profile asks for.
    fewer = settings(max_examples=settings().max_examples // 5, stateful_step_count=20)
    with in_thread(home, retention=RETENTION) as api:
        run_state_machine_as_test(lambda: Observer(api), settings=fewer)
