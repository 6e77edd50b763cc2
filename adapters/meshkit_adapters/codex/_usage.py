"""Turns a thread's running token total, which Codex repeats at will, into what was spent."""

import meshkit as mk
from meshkit_adapters.codex._names import snake_keys

_NOTHING = mk.Usage(0, 0, 0)


class Meter:
    """Adds up what one thread spends."""

    def __init__(self) -> None:
        self._total: mk.Usage | None = None
        self._spent = _NOTHING

    def start_at(self, total: mk.Json) -> None:
        """Set what the thread had spent before we looked."""
        self._total = _usage(total)

    def observe(self, total: mk.Json, last: mk.Json | None) -> None:
        now, before = _usage(total), self._total
        self._total = now
        if before is not None and now.input >= before.input and now.output >= before.output:
            self._spent += now - before
        else:
            # A total that we first see, or that was reset, may include what others spent.
            self._spent += _usage(last) if last else now

    @property
    def spent(self) -> mk.Usage | None:
        """What was spent since the last `take`."""
        return self._spent if self._spent.total else None

    def take(self) -> mk.Usage | None:
        """Return what was spent, and count from nothing again."""
        spent, self._spent = self.spent, _NOTHING
        return spent


def subagent_spending(
    turn: str, usage: mk.Usage | None, parent: str, model: str | None
) -> list[mk.Part]:
    if usage is None:
        return []
    text = f"The subagent used {usage.total:,} tokens."
    return [mk.Notice(text, f"{turn}:usage", usage=usage, parent=parent, model=model)]


def _usage(counts: mk.Json) -> mk.Usage:
    counts = snake_keys(counts)

    def tokens(kind: str) -> int:
        return int(counts.get(f"{kind}_tokens") or 0)

    # Codex also puts the context's size in `total_tokens`, so that one isn't spending.
    return mk.Usage(
        total=tokens("input") + tokens("output"),
        input=tokens("input"),
        output=tokens("output"),
        cache_read=tokens("cached_input"),
        cache_write=tokens("cache_write_input"),
        reasoning=tokens("reasoning_output"),
    )
