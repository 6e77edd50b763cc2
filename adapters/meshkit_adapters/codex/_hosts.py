"""The hosts that Codex needs under a network limit."""

import contextlib
import tomllib
from collections.abc import Iterator

import meshkit as mk
from meshkit_adapters.codex._settings import codex_home

_OWN = ("api.openai.com", "auth.openai.com", "chatgpt.com")


def hosts(launch: mk.Launch) -> Iterator[str | None]:
    yield from (f"https://{host}" for host in _OWN)
    yield launch.env.get("OPENAI_BASE_URL")
    # Codex itself says what is wrong with a file that can't be read.
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        config = tomllib.loads((codex_home(launch) / "config.toml").read_text("utf-8-sig"))
        yield from (config.get("openai_base_url"), config.get("chatgpt_base_url"))
        yield config["model_providers"][config["model_provider"]]["base_url"]
