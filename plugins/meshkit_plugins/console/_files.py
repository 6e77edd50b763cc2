"""The console's own files, and the policy under which a browser runs them."""

import functools
import hashlib
from pathlib import Path

from fastapi import HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from meshkit_host.plugins import public, router

routes = router("", "console")
_PUBLIC = [public()]
_FOLDER = Path(__file__).with_name("static")
_TYPES = {
    ".css": "text/css",
    ".html": "text/html",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".webmanifest": "application/manifest+json",
}
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' blob:",
    "connect-src 'self'",
    "manifest-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types formatted offline-worker",
)
_HEADERS = {
    "cache-control": "no-cache",
    "content-security-policy": "; ".join(_POLICY),
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
}


@routes.get("/", dependencies=_PUBLIC, include_in_schema=False)
@routes.get("/console", dependencies=_PUBLIC, include_in_schema=False)
async def redirect_to_console() -> Response:
    return RedirectResponse("console/")  # Relative, since the host may be mounted under a prefix.


@routes.get("/console/{name:path}", dependencies=_PUBLIC, include_in_schema=False)
async def get_console_file(request: Request, name: str) -> Response:
    if (file := _files().get(name or "index.html")) is None:
        raise HTTPException(404, "the console has no such file")
    content = file.read_bytes()
    headers = _HEADERS | {"etag": f'"{hashlib.sha256(content).hexdigest()[:32]}"'}
    if request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, media_type=_TYPES[file.suffix], headers=headers)


@functools.cache
def _files() -> dict[str, Path]:
    """A name from a request is only ever looked up here, and never joined to a path."""
    served = (file for file in _FOLDER.rglob("*") if file.suffix in _TYPES)
    return {file.relative_to(_FOLDER).as_posix(): file for file in served}
