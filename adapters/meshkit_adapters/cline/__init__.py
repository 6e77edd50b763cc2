"""Cline, over ACP."""

import json
from pathlib import Path

import meshkit as mk
from meshkit_adapters.acp import AcpQuirks, AcpVendor

_PROVIDERS = "data/settings/providers.json"
meshkit_hooks = AcpVendor(
    provider=mk.Provider(
        label="Cline",
        install_hint="npm install -g cline",
        install_url="https://docs.cline.bot",
        env=("CLINE_*",),
        features=frozenset({"approvals", "mode", "model", "resume"}),
        login_args=("auth",),
        reports_usage=False,
    ),
    args=["--acp"],
    env={
        "CLINE_NO_AUTO_UPDATE": "1",
        "CLINE_SESSION_BACKEND_MODE": "local",  # Or its hub would run tools outside the sandbox.
        "CLINE_DB_DATA_DIR": "{folder}/data/meshkit-db",  # The hub runs the jobs in the usual one.
    },
    controls=["interrupt"],
    folder=".cline",
    folder_variable="CLINE_DIR",
    protected=[
        *("agents", "cron", "hooks", "plugins", "skills", "tasks", "data/connectors"),
        *("data/settings/cline_mcp_settings.json", "data/settings/global-settings.json"),
        *(_PROVIDERS, "data/settings/models.json"),  # They say where keys and prompts go.
    ],
    rotating={_PROVIDERS: "refreshToken"},
    # Cline would import the editor extension's two files into its providers, and fail to save them.
    hidden=["data/db", "data/locks", "data/globalState.json", "data/secrets.json"],
    conversations=["data/sessions", "data/meshkit-db", "data/logs"],
    skills=[".agents/skills", "Documents/Cline/Rules"],
    hosts=["api.cline.bot", "api.workos.com", "chatgpt.com", "auth.openai.com"],
    base_urls=["CLINE_API_BASE_URL"],
    keys=["CLINE_API_KEY"],
    quirks=AcpQuirks(drops_images=True),
)


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    name, file = "openai-compatible", home / ".cline" / _PROVIDERS
    settings = {"provider": name, "apiKey": "dummy", "baseUrl": f"{model_url}/v1"}
    saved = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"version": 1, "providers": {name: saved}}))
    env = {"CLINE_API_KEY": "dummy", "CLINE_PROVIDER": name, "CLINE_TELEMETRY_DISABLED": "1"}
    return mk.Offline(env=env, not_stored=frozenset({"denied", "failed", "interrupted"}))
