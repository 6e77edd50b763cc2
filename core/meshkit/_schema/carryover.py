"""What passes from each of a runtime's processes to the next."""

from meshkit._schema.shape import Shape


class Carryover(Shape, frozen=True):
    """What lasts for a whole runtime, besides its usage. Store it to go on under another host."""

    settings: dict[str, str] = {}  # noqa: RUF012 - msgspec copies it
    """Those that have changed since the launch, by their options' names."""
    remembered: frozenset[str] = frozenset()
    """A digest of each call that runs unasked."""
    tool_calls: int = 0
    seconds: float = 0.0
    """This and `tool_calls` are what it has used of its budget."""
    overrun: str | None = None
    """Which bound of its budget was passed, once one has been."""
    deferred: dict[str, str] = {}  # noqa: RUF012
    """Settings that were given during a turn, and that the provider has yet to take or refuse."""
