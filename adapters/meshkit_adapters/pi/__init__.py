"""Pi, through `pi --mode rpc`."""

# ruff: noqa: F401 (a hook takes effect by being imported here)

import meshkit as mk
from meshkit_adapters.pi._driver import PiDriver, meshkit_driver
from meshkit_adapters.pi._history import meshkit_history
from meshkit_adapters.pi._projector import LiveProjector
from meshkit_adapters.pi._reach import meshkit_hosts, meshkit_working_roots
from meshkit_adapters.pi._setup import VARIABLES, meshkit_offline, meshkit_sign_in
from meshkit_adapters.pi._store import meshkit_conversations


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Pi",
        install_hint="npm install -g @earendil-works/pi-coding-agent",
        install_url="https://pi.dev",
        env=VARIABLES,
        features=frozenset(
            {
                "approvals",
                "fork",
                "gate",
                "instructions",
                "mcp_servers",
                "mode",
                "model",
                "questions",
                "reasoning_effort",
                "resume",
            }
        ),
        # `pi auth login` needs a vendor's name, so this opens Pi, whose /login offers the choice.
        login_args=("--no-session",),
    )


@mk.hookimpl
def meshkit_projector(driver: PiDriver) -> mk.Projector:
    return LiveProjector(driver.transcript).project
