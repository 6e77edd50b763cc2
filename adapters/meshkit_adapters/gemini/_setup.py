"""What Gemini CLI keeps on disk: its state, its sign-in, and settings for an offline run."""

import json
from pathlib import Path

import meshkit as mk

from ._store import folder

_RUNS_LATER = (
    *("settings.json", "trustedFolders.json", "trusted_hooks.json", ".env"),
    *("agents", "commands", "extensions", "hooks", "policies", "skills", "tmp/bin"),
)
_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS")


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    home = folder(launch)
    projects = {root / ".gemini" for root in (launch.cwd, *launch.roots)} - {home.resolve()}
    protected = (*launch.protected, *projects, *(home / name for name in _RUNS_LATER))
    state = (*launch.state, home, home / "tmp")
    return launch.model_copy(
        update={
            "state": state,
            "protected": protected,
            "conversation_folders": (home / "tmp", home / "history"),
        }
    )


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    home = folder(launch)
    if (home / "oauth_creds.json").is_file():
        return mk.SignIn("authenticated", "subscription", "signed in with Google")
    if key := next((name for name in _KEYS if launch.env.get(name)), None):
        return mk.SignIn("authenticated", "key", f"{key} is set")
    if (home / "settings.json").exists() or (home / ".env").exists():
        return mk.SignIn("unknown", detail="Gemini may have a key in its keychain or a .env file")
    return mk.SignIn("unauthenticated", detail="run `meshkit login gemini`")


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "model": {"name": "gemini-2.5-pro"},  # A named model needs no routing request.
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "telemetry": {"enabled": False},
    }
    (home / ".gemini").mkdir(parents=True, exist_ok=True)
    (home / ".gemini" / "settings.json").write_text(json.dumps(settings))
    env = {
        "GEMINI_API_KEY": "dummy",
        "GOOGLE_GEMINI_BASE_URL": model_url,
        "GEMINI_TELEMETRY_ENABLED": "false",
        "METADATA_SERVER_DETECTION": "none",
    }
    return mk.Offline(env=env, not_stored=frozenset({"failed", "interrupted"}))
