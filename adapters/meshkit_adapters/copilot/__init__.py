"""GitHub Copilot CLI, over ACP."""

import meshkit as mk
from meshkit_adapters.acp import AcpQuirks, AcpVendor

meshkit_hooks = AcpVendor(
    provider=mk.Provider(
        label="GitHub Copilot",
        install_hint="npm install -g @github/copilot",
        install_url="https://github.com/github/copilot-cli",
        env=("COPILOT_*", "GH_HOST"),
        features=frozenset({"approvals", "model", "resume"}),
        login_args=("login",),
    ),
    args=["--acp"],
    env={"COPILOT_ALLOW_ALL": "false", "COPILOT_AUTO_UPDATE": "false"},
    flags={"model": "--model", "roots": "--add-dir"},
    controls=["commands", "compact", "interrupt"],
    folder=".copilot",
    folder_variable="COPILOT_HOME",
    protected=[
        *("config.json", "settings.json", "permissions-config.json"),
        *("mcp-config.json", "lsp-config.json"),
        *("agents", "extensions", "hooks", "installed-plugins", "pkg", "skills"),
    ],
    first_files={"config.json": '{"firstLaunchAt": "1970-01-01T00:00:00.000Z"}\n'},
    conversations=["session-state", "logs"],
    instructions=["AGENTS.md"],
    skills=[".agents/skills"],
    hosts=["github.com", "api.github.com", "*.githubcopilot.com"],
    base_urls=["COPILOT_PROVIDER_BASE_URL"],
    keys=["COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY"],
    quirks=AcpQuirks(
        usage="session",
        estimates_context=True,
        error=r"Error: (.+)",
        retry=r"Info: .*Retrying\.\.\.",
        compacted=r"Compacted conversation history.*",
        notice=r"(Info|Warning): .+",
    ),
)


@mk.hookimpl
def meshkit_offline(model_url: str) -> mk.Offline:
    env = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_MODEL": "scripted",
        "COPILOT_PROVIDER_BASE_URL": f"{model_url}/v1",
    }
    return mk.Offline(env=env, not_stored=frozenset({"reasoning", "interrupted"}))
