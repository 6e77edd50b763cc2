"""What OpenCode keeps on disk: its state, its sign-in, and settings for an offline run."""

import contextlib
import json
from pathlib import Path

import meshkit as mk

from .._clouds import with_bedrock, with_vertex
from .._settings_files import parse_object, read_object

KEYS = (
    *("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
)
BEDROCK = "amazon-bedrock"
VERTEX = {"google-vertex", "google-vertex-anthropic"}
_XDG = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache", "CONFIG": ".config"}
_IGNORED = ("node_modules", "package.json", "package-lock.json", "bun.lock", ".gitignore")
_PRIVATE = ("conversations", "log", "plans", "storage", "tool-output")
_SHARED = ("auth.json", "mcp-auth.json")


def folder(launch: mk.Launch, kind: str) -> Path:
    """Return OpenCode's folder under `XDG_<kind>_HOME`."""
    base = launch.env.get(f"XDG_{kind}_HOME") or launch.home / _XDG[kind]
    return launch.cwd / base / "opencode"


def user_settings(launch: mk.Launch) -> list[mk.Json]:
    """Return the user's own settings, which no agent can write."""
    names = ("config.json", "opencode.json", "opencode.jsonc")
    given = parse_object(launch.env.get("OPENCODE_CONFIG_CONTENT", "{}").encode()) or {}
    return [*(read_object(folder(launch, "CONFIG") / name) for name in names), given]


def vendors(launch: mk.Launch) -> set[str]:
    """Return the vendors that the launch's model or the user's settings name."""
    models, named = [launch.model], set()
    for settings in user_settings(launch):
        models += [settings.get("model"), settings.get("small_model")]
        named |= set(listed) if isinstance(listed := settings.get("provider"), dict) else set()
    return named | {model.partition("/")[0] for model in models if isinstance(model, str)}


def prepare(launch: mk.Launch) -> mk.Launch:
    """Add OpenCode's other folders, and what the clouds that its settings name need."""
    if launch.confined:
        _write_ignore_files(launch)
    used = vendors(launch)
    if BEDROCK in used:
        launch = with_bedrock(launch, {})
    if VERTEX & used:
        launch = with_vertex(launch, {})
    downloaded = [ripgrep(launch)] if ripgrep(launch).is_file() else []
    launch = launch.model_copy(
        update={
            "state": (*launch.state, *(folder(launch, kind) for kind in ("CACHE", "CONFIG"))),
            "protected": (*launch.protected, folder(launch, "CONFIG"), *downloaded),
        }
    )
    return _with_data(launch)


def ripgrep(launch: mk.Launch) -> Path:
    """Return where OpenCode keeps the `rg` that it downloads if there is none on PATH."""
    return folder(launch, "CACHE") / "bin" / "rg"


def _with_data(launch: mk.Launch) -> mk.Launch:
    """Show all of OpenCode's data or, if conversations are private, little but its sign-ins."""
    data = folder(launch, "DATA")
    update = {"conversation_folders": tuple(data / name for name in _PRIVATE)}
    if launch.private_conversations is None:
        return launch.model_copy(update=update | {"state": (*launch.state, data)})
    sign_ins = filter(Path.is_file, (data / name for name in _SHARED))
    # The rest of the folder is out of sight anyway, unless the launch may read the whole home.
    others = (*data.glob("*.db*"), *data.glob("snapshot"))
    update |= {
        "state": (*launch.state, data / "repos", *sign_ins),
        "hidden": (*launch.hidden, *others),
    }
    return launch.model_copy(update=update)


def _write_ignore_files(launch: mk.Launch) -> None:
    """Add the file that OpenCode wants in read-only folders of settings, or it would exit."""
    with contextlib.suppress(OSError):
        folder(launch, "CONFIG").mkdir(parents=True, exist_ok=True)
    above = (place / ".opencode" for place in (launch.home, *launch.cwd.parents))
    for settings in (folder(launch, "CONFIG"), *above):
        with contextlib.suppress(OSError), (settings / ".gitignore").open("x") as file:
            file.write("\n".join(_IGNORED))


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    with contextlib.suppress(OSError):
        if saved := mk.parse_record((folder(launch, "DATA") / "auth.json").read_bytes()):
            oauth = any(isinstance(s, dict) and s.get("type") == "oauth" for s in saved.values())
            detail = f"signed in to {', '.join(saved)}"
            return mk.SignIn("authenticated", "subscription" if oauth else "key", detail)
    if key := next((name for name in KEYS if launch.env.get(name)), None):
        return mk.SignIn("authenticated", "key", f"{key} is set")
    return mk.SignIn("unknown", detail="no saved sign-in; free and configured models need none")


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    model = {
        "reasoning": True,
        "variants": {effort: {"reasoningEffort": effort} for effort in ("low", "high")},
        "tool_call": True,
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "limit": {"context": 128000, "output": 8000},
    }
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model_url}/v1", "apiKey": "dummy"},
        "models": {"scripted": model, "other": model},
    }
    config = {
        "provider": {"offline": provider},
        "enabled_providers": ["offline"],
        "model": "offline/scripted",
        "small_model": "offline/scripted",
        "autoupdate": False,
        "compaction": {"auto": False},  # Or a scripted full context would start a compaction.
        "share": "disabled",
    }
    (directory := home / ".config" / "opencode").mkdir(parents=True, exist_ok=True)
    (directory / "opencode.json").write_text(json.dumps(config))
    unwanted = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in unwanted} | {
        "npm_config_offline": "true",  # It installs its plugin package when it starts.
        "METADATA_SERVER_DETECTION": "none",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    return mk.Offline(env=env)
