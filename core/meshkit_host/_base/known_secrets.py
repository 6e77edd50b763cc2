"""The secret values that one host knows of, which its audit must never hold."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager

_SHORTEST = 6


class KnownSecrets:
    """Values to redact, each kept under its owner's name until that owner lets go."""

    def __init__(self) -> None:
        self._by_owner: dict[Hashable, frozenset[str]] = {}

    def add(self, owner: Hashable, values: Iterable[str | None]) -> None:
        """Redact these from now on. A value too short to tell from ordinary text is left out."""
        kept = frozenset(value for value in values if value and len(value) >= _SHORTEST)
        self._by_owner[owner] = self._by_owner.get(owner, frozenset()) | kept

    def forget(self, owner: Hashable) -> None:
        """Stop redacting an owner's values, but for those that another owner has too."""
        self._by_owner.pop(owner, None)

    @contextmanager
    def including(self, values: Iterable[str | None]) -> Iterator[None]:
        """Redact these for the length of a block."""
        self.add(owner := object(), values)
        try:
            yield
        finally:
            self.forget(owner)

    def found_in(self, text: str) -> set[str]:
        """Return the known values that occur in a text."""
        return {value for values in self._by_owner.values() for value in values if value in text}
