"""What a person is told of a launch."""

from collections.abc import Iterator, Sequence

from meshkit.wire import LaunchResult, LaunchStatus
from meshkit_host.cli._output import print_text
from meshkit_host.cli._remote.printing import print_rows
from meshkit_host.cli._safety import safe_line

_SHORT = 12


def aftermath(result: LaunchResult, *, with_mismatch: bool = False) -> Iterator[str]:
    for action in result.settled:
        what = safe_line(action.target or action.tool or "", 120)
        yield f"This was under way, and `meshkit audit` shows how it ended: {what}"
    if count := result.dropped_messages:
        yield f"{count} message(s) that waited for the old conversation were not passed on."
    if with_mismatch and result.launch.mismatch:
        yield safe_line(result.launch.mismatch.message)


def describe(launch: LaunchStatus) -> dict[str, object]:
    deliveries = "being replaced" if launch.replacing else "yes" if launch.current else "no"
    return {
        "id": launch.runtime.id,
        "member": launch.name,
        "launch": launch.operation,
        "current": deliveries,
        "fingerprint": launch.fingerprint[:_SHORT],
        "controller": launch.controller and launch.controller.name,
    }


def print_launches(launches: Sequence[LaunchStatus]) -> None:
    """Print what `meshkit status` says of members' launches."""
    if running := [one for one in launches if one.runtime.lifecycle.state != "terminal"]:
        print_text("\nRuntimes", style="bold")
        print_rows(map(describe, running))
    for message in dict.fromkeys(one.mismatch.message for one in running if one.mismatch):
        print_text(safe_line(message), style="yellow")
