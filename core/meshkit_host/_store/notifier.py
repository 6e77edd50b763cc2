"""Wakes the readers of a topic. It carries no data: whoever wakes reads the records."""

from collections.abc import Iterable
from typing import Self
from weakref import WeakValueDictionary

import anyio

from meshkit_host._base.tasks import Wakeup

ANYTHING = "*"
"""The topic that is notified with every other, and after every write."""
_AT_ONCE = 8


class _Topic:
    def __init__(self) -> None:
        self.version = 0
        self.changed = Wakeup()
        self.closed = False
        self.woken = 0
        self.queue = anyio.Lock()


class Changes:
    """An iterator that yields at once, and once after any changes, until the host closes."""

    def __init__(self, topic: _Topic) -> None:
        self._topic = topic
        self._seen: int | None = None

    @property
    def version(self) -> int:
        """A number that each change raises."""
        return self._topic.version

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> None:
        while self._seen == self._topic.version:
            if self._topic.closed:
                raise StopAsyncIteration
            await self._topic.changed.wait()
            self._topic.woken += 1
            if self._topic.woken > _AT_ONCE:
                # One more reader for each round of the loop, so that a crowd holds up nothing else.
                async with self._topic.queue:
                    pass
        self._seen = self._topic.version


class Notifier:
    """A topic is the id of whatever changed, such as a session."""

    def __init__(self) -> None:
        self._topics: WeakValueDictionary[str, _Topic] = WeakValueDictionary()
        self._closed = False

    def changes(self, name: str) -> Changes:
        topic = self._topics.get(name) or self._topics.setdefault(name, _Topic())
        topic.closed = self._closed
        return Changes(topic)

    def notify(self, names: Iterable[str]) -> None:
        changed = [*names]
        for topic in filter(None, map(self._topics.get, changed and [*changed, ANYTHING])):
            topic.version += 1
            topic.woken = 0
            topic.changed.notify()

    def notify_all(self) -> None:
        self.notify(list(self._topics))

    def close(self) -> None:
        self._closed = True
        for topic in self._topics.values():
            topic.closed = True
            topic.changed.notify()
