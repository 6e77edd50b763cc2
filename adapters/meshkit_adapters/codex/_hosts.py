"""The hosts that Codex needs under a network limit."""

from collections.abc import Iterator

import meshkit as mk
from meshkit_adapters.codex._home import model_provider, user_config

_OWN = ("api.openai.com", "auth.openai.com", "chatgpt.com")


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterator[str | None]:
    config = user_config(launch) or {}
    yield from (f"https://{host}" for host in _OWN)
    yield launch.env.get("OPENAI_BASE_URL")
    yield from (config.get("openai_base_url"), config.get("chatgpt_base_url"))
    yield model_provider(config)[1].get("base_url")
