"""What Gemini CLI keeps on disk: its state, its sign-in, and settings for an offline run."""

import json
from pathlib import Path

import meshkit as mk

from .._clouds import with_vertex
from .._dotenv import with_dotenv
from .._settings_files import read_object, values_of
from ._store import folder

_RUNS_LATER = (
    *("settings.json", "trustedFolders.json", "trusted_hooks.json", ".env"),
    *("agents", "commands", "extensions", "hooks", "policies", "skills", "tmp/bin"),
)
VARIABLES = ("GEMINI_*", "GOOGLE_*")
_KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS")
# What Gemini takes from a `.env` file in a folder that it doesn't trust.
_UNTRUSTED = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION")
_CLOUD_SIGN_INS = {"vertex-ai", "compute-default-credentials"}


def with_variables(launch: mk.Launch) -> mk.Launch:
    """Add Gemini's variables from the user's `.env` files."""
    return with_dotenv(launch, folder(launch), VARIABLES, _UNTRUSTED)


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    launch, home = with_variables(launch), folder(launch)
    chosen = values_of(read_object(home / "settings.json", "security"), "selectedType")
    if _CLOUD_SIGN_INS & set(chosen) or launch.env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        launch = with_vertex(launch, {})
    instructions = (place / "GEMINI.md" for place in launch.cwd.parents)
    return launch.model_copy(
        update={
            "state": (*launch.state, home, home / "tmp"),
            "protected": (*launch.protected, *(home / name for name in _RUNS_LATER)),
            "read": (*launch.read, home.parent / ".agents/skills", *instructions),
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
    if any(map(Path.exists, (home / "settings.json", home / ".env", launch.home / ".env"))):
        return mk.SignIn("unknown", detail="Gemini may have a key in its own store or a .env file")
    return mk.SignIn("unauthenticated", detail="run `meshkit login gemini`")


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    settings = {
        "general": {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "maxAttempts": 1,
        },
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
