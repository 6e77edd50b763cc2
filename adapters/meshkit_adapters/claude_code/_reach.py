"""The files and hosts that Claude Code needs in the sandbox."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import meshkit as mk

from .. import _clouds
from .._settings_files import read_object
from ._permissions import SETTINGS
from ._store import config_folder

_OWN_HOSTS = ("api.anthropic.com", "claude.ai", "platform.claude.com")
_RUNS_CODE = (*SETTINGS, "agents", "commands", "hooks", "skills", "workflows")
_HOLDS_CONVERSATIONS = (
    *("projects", "sessions", "file-history", "plans", "tasks", "todos"),
    *("debug", "session-env", "shell-snapshots"),
)
_READ_FROM_PARENTS = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"),
    *(f".claude/{name}" for name in ("CLAUDE.md", "rules", *_RUNS_CODE)),
)
_BEDROCK = ("CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_USE_ANTHROPIC_AWS")
_VERTEX = ("CLAUDE_CODE_USE_VERTEX",)


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    config, console = config_folder(launch), _console_folder(launch)
    state, protected = [config], [config / name for name in (*_RUNS_CODE, "plugins", "local")]
    # It lists MCP servers, and moves into the config folder with CLAUDE_CONFIG_DIR.
    protected.append(
        (config if launch.env.get("CLAUDE_CONFIG_DIR") else launch.home) / ".claude.json"
    )
    for root in (launch.cwd, *launch.roots):
        protected += [root / ".mcp.json", *(root / ".claude" / name for name in _RUNS_CODE)]
    if console.is_dir():
        # A refresh takes a lock in the folder itself. A profile says where its token is sent.
        state.append(console)
        protected.append(console / "configs")
    above = [folder for folder in launch.cwd.parents if folder != launch.home]
    inherited = [folder / name for folder in above for name in _READ_FROM_PARENTS]
    launch = launch.model_copy(
        update={
            "state": (*launch.state, *state),
            "protected": (*launch.protected, *protected),
            "read": (*launch.read, *inherited, launch.home / "CLAUDE.md"),
            "conversation_folders": tuple(config / name for name in _HOLDS_CONVERSATIONS),
        }
    )
    settings = _settings_variables(launch)
    if _any_on(launch.env | settings, _BEDROCK):
        launch = _clouds.with_bedrock(launch, settings)
    if _any_on(launch.env | settings, _VERTEX):
        launch = _clouds.with_vertex(launch, settings)
    return launch


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterator[str | None]:
    yield from (f"https://{host}" for host in _OWN_HOSTS)
    settings = _settings_variables(launch)
    for env in (launch.env, settings):
        yield from (url for name, url in env.items() if fnmatchcase(name, "ANTHROPIC*_BASE_URL"))
    for profile in (_console_folder(launch) / "configs").glob("*.json"):
        yield read_object(profile).get("base_url")
    if _any_on(variables := launch.env | settings, _BEDROCK):
        yield from _clouds.bedrock_urls(variables)
    if _any_on(variables, _VERTEX):
        yield from _clouds.vertex_urls(variables)


def _console_folder(launch: mk.Launch) -> Path:
    """The folder that holds a sign-in made through the Anthropic Console."""
    config = Path(launch.env.get("XDG_CONFIG_HOME") or launch.home / ".config")
    return launch.cwd / (launch.env.get("ANTHROPIC_CONFIG_DIR") or config / "anthropic")


def _settings_variables(launch: mk.Launch) -> mk.Json:
    """The variables in the user's own settings. A project's could ask for any credentials."""
    return read_object(config_folder(launch) / "settings.json", "env")


def _any_on(variables: mk.Json, names: tuple[str, ...]) -> bool:
    return any(str(variables.get(name)).lower() in ("1", "true", "yes", "on") for name in names)
