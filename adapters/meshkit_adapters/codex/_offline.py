"""Points Codex at the scripted model."""

from pathlib import Path

import meshkit as mk

_CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false

[model_providers.scripted]
name = "Scripted model"
base_url = "{model_url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_API_KEY"
request_max_retries = 0
stream_max_retries = 1

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
"""


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    folder = home / ".codex"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "config.toml").write_text(_CONFIG.format(model_url=model_url), encoding="utf-8")
    return mk.Offline(
        env={"HOME": str(home), "CODEX_HOME": str(folder), "SCRIPTED_API_KEY": "dummy-key"},
        not_stored=frozenset({"interrupted", "steered"}),
    )
