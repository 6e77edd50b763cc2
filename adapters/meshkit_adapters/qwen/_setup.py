"""Qwen Code's folders, what a launch needs of its settings, and settings for an offline run."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import meshkit as mk

from .._clouds import with_vertex
from .._dotenv import with_dotenv
from .._settings_files import parse_object, read_object, values_of

_SYSTEM = "/Library/Application Support/QwenCode" if sys.platform == "darwin" else "/etc/qwen-code"
_DASHSCOPE = ("dashscope", "dashscope-intl", "coding.dashscope", "coding-intl.dashscope")
VARIABLES = ("QWEN_*", "OPENAI_*", "DASHSCOPE_*", "BAILIAN_*")
KEYS = ("OPENAI_API_KEY", "DASHSCOPE_API_KEY", "BAILIAN_CODING_PLAN_API_KEY")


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


def prepare(launch: mk.Launch) -> mk.Launch:
    """Add the variables in `.env` files, what Vertex AI needs, and the folder of conversations."""
    home, runtime = folder(launch), runtime_folder(launch)
    settings = read_object(home / "settings.json")
    keys = (*KEYS, *values_of(settings, "envKey"))
    launch = with_dotenv(launch, home, (*VARIABLES, *keys), keys)
    if "vertex-ai" in values_of(settings.get("security"), "selectedType"):
        launch = with_vertex(launch, {})
    stores = tuple(runtime / name for name in ("projects", "tmp", "debug"))
    return launch.model_copy(
        update={"state": (*launch.state, runtime), "conversation_folders": stores}
    )


def hosts(launch: mk.Launch) -> Iterator[str]:
    yield from ("https://chat.qwen.ai", "https://portal.qwen.ai")
    yield from (f"https://{name}.aliyuncs.com" for name in _DASHSCOPE)
    yield from values_of(read_object(folder(launch) / "settings.json"), "baseUrl")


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
