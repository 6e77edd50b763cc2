"""What OpenCode keeps on disk: its state, its sign-in, and settings for an offline run."""

import contextlib
import json
from pathlib import Path

import meshkit as mk

KEYS = (
    *("OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"),
    *("GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"),
)
_XDG = {"DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache", "CONFIG": ".config"}
_IGNORED = ("node_modules", "package.json", "package-lock.json", "bun.lock", ".gitignore")
_IN_A_PROJECT = (".opencode", "opencode.json", "opencode.jsonc")


def folder(launch: mk.Launch, kind: str) -> Path:
    base = launch.env.get(f"XDG_{kind}_HOME") or launch.home / _XDG[kind]
    return launch.cwd / base / "opencode"


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    if launch.confined:
        _write_ignore_files(launch)
    settings = (root / name for root in (launch.cwd, *launch.roots) for name in _IN_A_PROJECT)
    protected = (*launch.protected, *settings, folder(launch, "CONFIG"))
    state = (*launch.state, *(folder(launch, kind) for kind in _XDG))
    return launch.model_copy(update={"state": state, "protected": protected})


def _write_ignore_files(launch: mk.Launch) -> None:
    """OpenCode adds this file to each folder of settings, and exits if the sandbox prevents it."""
    with contextlib.suppress(OSError):
        folder(launch, "CONFIG").mkdir(parents=True, exist_ok=True)
    places = {launch.home, launch.cwd, *launch.cwd.parents}
    # An empty one may be the sandbox's own stand-in, which it has to find unchanged.
    in_use = [place / ".opencode" for place in places if any(place.glob(".opencode/*"))]
    for settings in (folder(launch, "CONFIG"), *in_use):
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
