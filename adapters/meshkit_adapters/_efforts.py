"""For programs that would only warn of a level they don't know, and run at their default."""

from collections.abc import Sequence

import meshkit as mk


def reasoning_effort(launch: mk.Launch, levels: Sequence[str]) -> str | None:
    """Return the launch's effort, and refuse one that isn't among `levels`."""
    if (effort := launch.reasoning_effort) and effort not in levels:
        raise mk.InvalidOption(
            f"{launch.provider} has no reasoning effort {effort!r}; choose from {', '.join(levels)}"
        )
    return effort
