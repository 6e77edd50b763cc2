"""Claude Code, driven through its stream-json mode."""

# ruff: noqa: F401 (a hook takes effect by being imported here)

import meshkit as mk

from ._driver import meshkit_driver
from ._history import meshkit_history
from ._live import meshkit_projector
from ._program import VARIABLES, meshkit_offline, meshkit_sign_in
from ._reach import meshkit_hosts, meshkit_working_roots
from ._store import meshkit_conversations


@mk.hookimpl
def meshkit_provider() -> mk.Provider:
    return mk.Provider(
        label="Claude Code",
        command=["claude"],
        install_hint="npm install -g @anthropic-ai/claude-code",
        install_url="https://code.claude.com/docs/en/setup",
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
                "output_schema",
                "questions",
                "reasoning_effort",
                "resume",
            }
        ),
        login_args=["auth", "login"],
    )
