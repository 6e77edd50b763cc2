"""The hosts that Gemini CLI needs under a network limit."""

import re
from collections.abc import Iterator

import meshkit as mk

from ._setup import with_variables

_SERVICES = ("generativelanguage", "cloudcode-pa", "aiplatform", "oauth2")
_BASE_URLS = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT")


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterator[str | None]:
    yield from (f"https://{service}.googleapis.com" for service in _SERVICES)
    env = with_variables(launch).env
    if re.fullmatch(r"[a-z0-9-]+", region := env.get("GOOGLE_CLOUD_LOCATION", "")):
        yield f"https://{region}-aiplatform.googleapis.com"
    yield from map(env.get, _BASE_URLS)
