"""A subject's methods are written once, as async. For `SyncClient` the same methods block.

A subject is generic in its mode: None for async, or the `Loop` that a blocking caller waits on.
"""

import functools
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from meshkit._base.blocking import Loop, SyncStream
from meshkit._base.stream import Stream
from meshkit.client._http import Http

T = TypeVar("T")
P = ParamSpec("P")
Mode = TypeVar("Mode", None, Loop)


class Subject(Generic[Mode]):
    """Inside a method, `self` is always the async form."""

    def __init__(self, http: Http, loop: Mode) -> None:
        self._http: Http = http
        self._loop: Mode = loop


def _bind(
    method: Callable[..., Any], subject: Any, block: Callable[[Loop, Callable[[], Any]], Any]
) -> Any:
    if subject is None:
        return method
    if subject._loop is None:
        return method.__get__(subject)
    bound = method.__get__(type(subject)(subject._http, None))

    @functools.wraps(bound)
    def blocking(*args: Any, **kwargs: Any) -> Any:
        return block(subject._loop, lambda: bound(*args, **kwargs))

    return blocking


class call(Generic[P, T]):
    """Marks an async method of a subject."""

    def __init__(self, method: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        self._method = method

    @overload
    def __get__(self, subject: Subject[Loop], owner: object) -> Callable[P, T]: ...
    @overload
    def __get__(
        self, subject: Subject[None], owner: object
    ) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, subject: Any, owner: object) -> Any:
        return _bind(self._method, subject, Loop.run)


class stream(Generic[P, T]):
    """Marks a method of a subject that returns a `Stream`."""

    def __init__(self, method: Callable[Concatenate[Any, P], Stream[T]]) -> None:
        self._method = method

    @overload
    def __get__(self, subject: Subject[Loop], owner: object) -> Callable[P, SyncStream[T]]: ...
    @overload
    def __get__(self, subject: Subject[None], owner: object) -> Callable[P, Stream[T]]: ...
    def __get__(self, subject: Any, owner: object) -> Any:
        return _bind(self._method, subject, lambda loop, begin: SyncStream(loop, begin()))
