"""What Pi needs around it: variables, a sign-in, and a set-up for tests."""

import json
from pathlib import Path

import meshkit as mk
from meshkit_adapters.pi import _store

_VENDORS = (
    *("AI_GATEWAY", "ANT_LING", "BASETEN", "CEREBRAS", "CLOUDFLARE", "DEEPSEEK", "FIREWORKS"),
    *("GEMINI", "GROQ", "KIMI", "META", "MINIMAX*", "MISTRAL", "MOONSHOT", "NVIDIA", "OPENAI"),
    *("OPENCODE", "OPENROUTER", "QWEN_*", "RADIUS", "TOGETHER", "XAI", "XIAOMI*", "ZAI*"),
)
VARIABLES = (
    *("PI_*", "ANTHROPIC_*", "AZURE_OPENAI_*", "COPILOT_GITHUB_TOKEN", "KIMI_*OAUTH_HOST"),
    *(f"{vendor}_API_KEY" for vendor in _VENDORS),
)


@mk.hookimpl
def meshkit_sign_in(launch: mk.Launch) -> mk.SignIn:
    if (default := _store.setting(launch, "defaultProvider")) and (
        found := _check(launch, default)
    ):
        return found
    # Pi falls back to any vendor that it has credentials for, and lists only those.
    listed = mk.probe(launch, "--offline", "--list-models")
    rows = [line.split() for line in listed.stdout.splitlines() if line.strip()]
    if len(rows) > 1 and rows[0][0] == "provider":
        return _check(launch, rows[1][0]) or mk.SignIn("unknown")
    signed_out = "No models available" in listed.stdout + listed.stderr
    return mk.SignIn("unauthenticated" if signed_out else "unknown")


def _check(launch: mk.Launch, vendor: str) -> mk.SignIn | None:
    answer = mk.probe(launch, "auth", "check", "--provider", vendor, "--json", "--no-refresh")
    match mk.parse_record(answer.stdout.encode()):
        case {"status": "ready", "authType": kind}:
            return mk.SignIn("authenticated", "subscription" if kind == "oauth" else "key", vendor)
    return None


@mk.hookimpl
def meshkit_offline(home: Path, model_url: str) -> mk.Offline:
    models = [
        {"id": name, "reasoning": True, "input": ["text", "image"]}
        for name in ("scripted", "scripted-other")
    ]
    vendor = {
        "baseUrl": f"{model_url}/v1",
        "api": "openai-completions",
        "apiKey": "dummy",
        "models": models,
    }
    settings = {
        "defaultProvider": "offline",
        "defaultModel": "scripted",
        "enableAnalytics": False,
        "enableInstallTelemetry": False,
        "compaction": {"keepRecentTokens": 50},  # So that a short conversation can be compacted.
        "retry": {"baseDelayMs": 50},
    }
    agent = home / ".pi" / "agent"
    agent.mkdir(parents=True, exist_ok=True)
    (agent / "models.json").write_text(json.dumps({"providers": {"offline": vendor}}))
    (agent / "settings.json").write_text(json.dumps(settings))
    return mk.Offline(
        env={
            "HOME": str(home),
            "PI_OFFLINE": "1",
            "PI_SKIP_VERSION_CHECK": "1",
            "PI_TELEMETRY": "0",
            "METADATA_SERVER_DETECTION": "none",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    )
