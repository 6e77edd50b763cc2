"""The hosts that Gemini CLI needs under a network limit."""

from collections.abc import Iterator

import meshkit as mk

_SERVICES = ("generativelanguage", "cloudcode-pa", "aiplatform", "oauth2")
_BASE_URLS = ("GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL", "CODE_ASSIST_ENDPOINT")


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterator[str | None]:
    yield from (f"https://{service}.googleapis.com" for service in _SERVICES)
    if region := launch.env.get("GOOGLE_CLOUD_LOCATION"):
        yield f"https://{region}-aiplatform.googleapis.com"
    yield from map(launch.env.get, _BASE_URLS)
