"""What Qwen Code keeps on disk: its state, its sign-in, and settings for an offline run."""

import json
import sys
from pathlib import Path

import meshkit as mk

from .._clouds import with_vertex
from .._dotenv import with_dotenv
from .._settings_files import parse_object, read_object, values_of

_SYSTEM = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"
_RUNS_LATER = (
    *("settings.json", "trustedFolders.json", ".env"),
    *("agents", "bin", "commands", "extensions", "hooks", "skills", "workflows"),
)
VARIABLES = ("QWEN_*", "OPENAI_*", "DASHSCOPE_*", "BAILIAN_*")
_KEYS = ("OPENAI_API_KEY", "DASHSCOPE_API_KEY", "BAILIAN_CODING_PLAN_API_KEY")


def runtime_folder(launch: mk.Launch) -> Path:
    return _named(launch, "QWEN_RUNTIME_DIR") or folder(launch)


def folder(launch: mk.Launch) -> Path:
    return _named(launch, "QWEN_HOME") or launch.home / ".qwen"


def _named(launch: mk.Launch, variable: str) -> Path | None:
    if not (name := launch.env.get(variable)):
        return None
    return launch.home / name[2:] if name.partition("/")[0] == "~" else launch.cwd / name


def system_settings(launch: mk.Launch) -> mk.Json:
    """Return the machine's settings, which the driver's replace and so have to include."""
    path = _named(launch, "QWEN_CODE_SYSTEM_SETTINGS_PATH") or Path(_SYSTEM, "settings.json")
    try:
        system = parse_object(path.read_bytes())
    except OSError:
        return {}
    if system is None:
        raise mk.LaunchError(f"{path} must be a JSON object; mend it")
    return system


def with_variables(launch: mk.Launch) -> mk.Launch:
    """Add Qwen Code's variables, and the keys that its settings name, from `.env` files."""
    keys = (*_KEYS, *values_of(read_object(folder(launch) / "settings.json"), "envKey"))
    return with_dotenv(launch, folder(launch), (*VARIABLES, *keys), keys)


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    launch, home, runtime = with_variables(launch), folder(launch), runtime_folder(launch)
    if "vertex-ai" in values_of(read_object(home / "settings.json", "security"), "selectedType"):
        launch = with_vertex(launch, {})
    instructions = (p / name for p in launch.cwd.parents for name in ("QWEN.md", "AGENTS.md"))
    return launch.model_copy(
        update={
            "state": (*launch.state, home, runtime),
            "protected": (*launch.protected, *(home / name for name in _RUNS_LATER)),
            "read": (*launch.read, launch.home / ".agents/skills", *instructions),
            "conversation_folders": tuple(runtime / name for name in ("projects", "tmp", "debug")),
        }
    )


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    if key := next((name for name in _KEYS if launch.env.get(name)), None):
        return mk.SignIn("authenticated", "key", f"{key} is set")
    if (folder(launch) / "oauth_creds.json").is_file():
        return mk.SignIn("authenticated", "subscription", "signed in with Qwen")
    if any((folder(launch) / name).exists() for name in ("settings.json", ".env")):
        return mk.SignIn(
            "unknown", detail="Qwen Code may have a key in its settings or a .env file"
        )
    return mk.SignIn("unauthenticated", detail="run `meshkit login qwen`")


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    endpoint = {
        "baseUrl": f"{model_url}/v1",
        "envKey": "OPENAI_API_KEY",
        "generationConfig": {"modalities": {"image": True}, "maxRetries": 0},
    }
    background = ("enableManagedAutoMemory", "enableManagedAutoDream", "enableAutoSkill")
    settings = {
        "general": {"enableAutoUpdate": False, "preventSystemSleep": False},
        "memory": dict.fromkeys(background, False),  # These quote the prompt, directives and all.
        "ui": {"enableFollowupSuggestions": False},
        "model": {"name": "scripted"},
        "modelProviders": {"openai": [{"id": m, **endpoint} for m in ("scripted", "other")]},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "openai"}},
        "telemetry": {"enabled": False},
        "tools": {"todoWrite": {"enabled": True}},
    }
    (home / ".qwen").mkdir(parents=True, exist_ok=True)
    (home / ".qwen" / "settings.json").write_text(json.dumps(settings))
    env = {
        "OPENAI_API_KEY": "dummy",
        "QWEN_CODE_DISABLE_PRECONNECT": "1",
        "QWEN_TELEMETRY_ENABLED": "false",
        "QWEN_USAGE_STATISTICS_ENABLED": "false",
        "METADATA_SERVER_DETECTION": "none",
    }
    return mk.Offline(env=env)
