"""Any program with no protocol, on a terminal."""

from pathlib import Path

import meshkit as mk
from meshkit_adapters.terminal._driver import TerminalDriver


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Terminal",
        command=(),
        env=("MESHKIT_TERMINAL_*",),
        version_args=None,
        reports_usage=False,
    )


@mk.hookimpl
def meshkit_driver(launch: mk.Launch) -> mk.Driver:
    return TerminalDriver(launch)


@mk.hookimpl
def meshkit_offline(home: Path) -> mk.Offline:
    return mk.Offline(
        env={"HOME": str(home)},
        command=("sh",),
        prompts={"reply": "echo hello", "run": "{command}", "hang": "echo waiting; sleep 600"},
    )
