"""The files and hosts that Pi needs in the sandbox."""

import itertools
from collections.abc import Iterator

import meshkit as mk
from meshkit_adapters import _clouds
from meshkit_adapters._settings_files import read_object, values_of
from meshkit_adapters._vendors import vendor_urls
from meshkit_adapters.pi import _store

_RUNS_CODE = (
    *("settings.json", "models.json", "mcp.json", "trust.json"),
    *("extensions", "skills", "bin", "npm", "git"),
)
_READ_FROM_PARENTS = ("AGENTS.override.md", "AGENTS.md", "CLAUDE.md", ".agents/skills")
_URL_VARIABLES = ("AZURE_OPENAI_BASE_URL", "KIMI_CODE_OAUTH_HOST", "KIMI_OAUTH_HOST")


@mk.hookimpl
def meshkit_working_roots(launch: mk.Launch) -> mk.Launch:
    """Name Pi's state and settings. It has no notion of roots, so there are none to pass on."""
    agent = _store.agent_folder(launch)
    protected = [agent / name for name in _RUNS_CODE]
    protected += [root / ".pi" for root in (launch.cwd, *launch.roots) if root != launch.home]
    inherited = [folder / name for folder in launch.cwd.parents for name in _READ_FROM_PARENTS]
    launch = launch.model_copy(
        update={
            "state": (*launch.state, agent, _store.as_pi_sees(launch, _store.folder(launch))),
            "protected": (*launch.protected, *protected),
            "read": (*launch.read, *inherited, launch.home / ".agents/skills"),
            "conversation_folders": (_store.conversation_folder(launch),),
        }
    )
    match _vendor(launch):
        case "amazon-bedrock":
            return _clouds.with_bedrock(launch, {})
        case "google-vertex":
            return _clouds.with_vertex(launch, {})
    return launch


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterator[str | None]:
    folder = _store.agent_folder(launch)
    yield from vendor_urls(launch, signed_in=read_object(folder / "auth.json"))
    yield from values_of(read_object(folder / "models.json"), "baseUrl")
    yield from map(launch.env.get, _URL_VARIABLES)
    match _vendor(launch):
        case "amazon-bedrock":
            yield from _clouds.bedrock_urls(launch.env)
        case "google-vertex":
            yield from _clouds.vertex_urls(launch.env)


def _vendor(launch: mk.Launch) -> str | None:
    """The vendor that the launch names, or else the user's default one."""
    flags = dict(itertools.pairwise(launch.args))
    vendor, slash, _ = (flags.get("--model") or launch.model or "").partition("/")
    named = flags.get("--provider") or (vendor if slash else None)
    return named or _store.setting(launch, "defaultProvider")
