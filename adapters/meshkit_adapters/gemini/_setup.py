"""What a launch of Gemini CLI needs of the user's settings, and settings for an offline run."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import meshkit as mk

from .._clouds import with_vertex
from .._dotenv import with_dotenv
from .._settings_files import read_object, values_of
from ._store import folder

VARIABLES = ("GEMINI_*", "GOOGLE_*")
_SERVICES = ("generativelanguage", "cloudcode-pa", "aiplatform", "oauth2")
# What Gemini takes from a `.env` file in a folder that it doesn't trust.
_UNTRUSTED = ("GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_CLOUD_PROJECT", "GOOGLE_CLOUD_LOCATION")
_CLOUD_SIGN_INS = {"vertex-ai", "compute-default-credentials"}


def prepare(launch: mk.Launch) -> mk.Launch:
    """Add the variables in the user's `.env` files, and what Vertex AI needs if that is chosen."""
    home = folder(launch)
    launch = with_dotenv(launch, home, VARIABLES, _UNTRUSTED)
    chosen = values_of(read_object(home / "settings.json", "security"), "selectedType")
    if _CLOUD_SIGN_INS & set(chosen) or launch.env.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        launch = with_vertex(launch, {})
    state, read = (*launch.state, home / "tmp"), (*launch.read, home.parent / ".agents/skills")
    return launch.model_copy(update={"state": state, "read": read})


def hosts(launch: mk.Launch) -> Iterator[str]:
    yield from (f"https://{service}.googleapis.com" for service in _SERVICES)
    if re.fullmatch(r"[a-z0-9-]+", region := launch.env.get("GOOGLE_CLOUD_LOCATION", "")):
        yield f"https://{region}-aiplatform.googleapis.com"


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
