"""The one kind of iterator that meshkit hands out."""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from typing import Generic, Self, TypeVar

T = TypeVar("T")


class Stream(Generic[T]):
    """An async iterator that may be left, or cancelled, and taken up again with nothing lost."""

    def __init__(self, read: Callable[[], Awaitable[Iterable[T] | None]]) -> None:
        self._read = read
        self._ready: deque[T] = deque()

    async def _fill(self) -> bool:
        while not self._ready:
            if (items := await self._read()) is None:
                return False
            self._ready.extend(items)
        return True

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> T:
        if not self._ready and not await self._fill():
            raise StopAsyncIteration
        return self._ready.popleft()
