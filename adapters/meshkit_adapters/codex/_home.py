"""Codex's home: where it is, the settings in it, and what of it the sandbox shows."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

import meshkit as mk
from meshkit_adapters._settings_files import read_object

# Not CODEX_*: a Codex that runs meshkit leaves its own thread and sandbox under that prefix.
VARIABLES = (
    "AZURE_OPENAI_API_KEY",
    "CODEX_API_KEY",
    "CODEX_CA_CERTIFICATE",
    "CODEX_HOME",
    "CODEX_SQLITE_HOME",
    "DBUS_SESSION_BUS_ADDRESS",
    "OPENAI_API_KEY",
    "OPENAI_BASE_URL",
    "OPENAI_ORGANIZATION",
    "OPENAI_PROJECT",
)
_HOLDS_CONVERSATIONS = ("sessions", "archived_sessions", "memories", "shell_snapshots")
_RUNS_CODE_LATER = (".env", "agents", "config.toml", "hooks.json", "packages", "plugins", "rules")
# The user's own Codex daemon listens there, and would run commands outside the sandbox.
_DAEMON = ("app-server-control", "app-server-daemon")
_NAMES_A_FILE = (
    "experimental_compact_prompt_file",
    "model_catalog_json",
    "model_instructions_file",
)


def codex_home(launch: mk.Launch) -> Path:
    """Return the folder of Codex's settings, sign-in and conversations."""
    return launch.cwd / (launch.env.get("CODEX_HOME") or launch.home / ".codex")


def store_home(launch: mk.Launch) -> Path:
    """Return the folder that holds `sessions` and `archived_sessions`, outside the sandbox."""
    return launch.stored_at(codex_home(launch) / "sessions").parent


def user_config(launch: mk.Launch) -> mk.Json | None:
    """Return the user's `config.toml`, or None if it can't be read. Codex itself then says why."""
    try:
        return tomllib.loads((codex_home(launch) / "config.toml").read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):
        return None


def has_rules(launch: mk.Launch) -> bool:
    """Return whether any file of rules, which may let a command run unasked, could apply."""
    projects = (folder / ".codex" for folder in (launch.cwd, *launch.cwd.parents))
    folders = (codex_home(launch), Path("/etc/codex"), *projects)
    return any(any(folder.glob("rules/*.rules")) for folder in folders)


def model_provider(config: mk.Json) -> tuple[str, mk.Json]:
    """Return the name of the model provider that the settings choose, and its own settings."""
    name = str(config.get("model_provider", "openai"))
    providers = config.get("model_providers")
    settings = providers.get(name) if isinstance(providers, dict) else None
    return name, settings if isinstance(settings, dict) else {}


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    home, config = codex_home(launch), user_config(launch) or {}
    protected = [*(home / name for name in _RUNS_CODE_LATER), *home.glob("*.config.toml")]
    stored = [home / name for name in _HOLDS_CONVERSATIONS]
    written = list(_paths(launch, config.get("log_dir"), config.get("sqlite_home")))
    env = launch.env
    if launch.private_conversations:
        # Its databases hold prompts too, and would lie beside the credentials.
        stored.append(home / "meshkit-databases")
        env = env | {"CODEX_SQLITE_HOME": str(stored[-1])}
    elif folder := env.get("CODEX_SQLITE_HOME"):
        written.append(Path(folder))
    neighbours: list[Path] = []
    if sign_in := _linked_sign_in(launch):
        # Named by way of the link, which the sandbox doesn't follow if an agent may have made it.
        written.append(home / "auth.json" / "..")
        own = (sign_in.name, f"{sign_in.name}.lock")
        neighbours = [path for path in sign_in.parent.iterdir() if path.name not in own]
    return launch.model_copy(
        update={
            "env": env,
            "conversation_folders": tuple(stored),
            "state": (*launch.state, home, *written),
            "protected": (*launch.protected, *protected),
            "veiled": (*launch.veiled, *(path for path in neighbours if not path.is_symlink())),
            "read": (*launch.read, *_read_elsewhere(launch, config)),
            "hidden": (*launch.hidden, *filter(Path.exists, (home / name for name in _DAEMON))),
        }
    )


def _linked_sign_in(launch: mk.Launch) -> Path | None:
    """Return where `auth.json` leads, if it has a token to refresh in a folder that isn't granted.

    With that folder, every Codex shares the lock beside the file, so only one spends the token.
    A home, or the folder of all settings, is too much to grant for that.
    """
    link = codex_home(launch) / "auth.json"
    granted = (link.parent.resolve(), launch.cwd, *launch.roots)
    if not (launch.confined and read_object(link, "tokens").get("refresh_token")):
        return None
    if launch.env.get("CODEX_API_KEY") or any(
        map((real := link.resolve()).is_relative_to, granted)
    ):
        return None
    return None if (launch.home / ".config").resolve().is_relative_to(real.parent) else real


def _read_elsewhere(launch: mk.Launch, config: mk.Json) -> Iterator[Path]:
    """Yield what Codex reads outside its home: shared skills, and what its settings name."""
    yield launch.home / ".agents"
    yield from _paths(launch, *map(config.get, _NAMES_A_FILE))
    if isinstance(roles := config.get("agents"), dict):
        files = (role.get("config_file") for role in roles.values() if isinstance(role, dict))
        yield from _paths(launch, *files)
    if model_provider(config)[0].startswith("amazon-bedrock"):
        yield launch.home / ".aws"


def _paths(launch: mk.Launch, *settings: object) -> Iterator[Path]:
    """Yield the paths that these values of `config.toml` name."""
    for text in settings:
        if isinstance(text, str) and text:
            yield launch.home / text[2:] if text.startswith("~/") else codex_home(launch) / text
