"""Finding a host and its token."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import httpx

from meshkit._base.errors import InvalidOption
from meshkit._base.home import monad_home
from meshkit.client._errors import AccessDenied, HostUnreachable
from meshkit.wire import TOKEN_FILE, URL_FILE


@dataclass(frozen=True)
class Address:
    """Where a host is, its token, and whether it is on this machine."""

    url: str
    token: str = field(repr=False)
    is_local: bool


def locate(url: str | None = None, token: str | None = None) -> Address:
    """Return the host's URL and token, each from the argument, its variable or else MONAD_HOME."""
    home = monad_home()
    own_url = _read(home / URL_FILE)
    if not (url := url or os.environ.get("MESHKIT_URL") or own_url):
        raise HostUnreachable(
            f"no host is running on {home}; start one with `meshkit serve`, or set MESHKIT_URL"
        )
    url = url.strip().rstrip("/")
    is_local = url == own_url or _is_loopback(_host_name(url))
    token = token or os.environ.get("MESHKIT_TOKEN")
    # This home's token is never offered to another machine.
    if not (token := token or (_read(home / TOKEN_FILE) if is_local else None)):
        raise AccessDenied(f"there is no token for {url}; set MESHKIT_TOKEN to its {TOKEN_FILE}")
    if not re.fullmatch(r"[!-~]+", token.strip()):
        raise InvalidOption("a token is one word of ASCII; check MESHKIT_TOKEN")
    return Address(url, token.strip(), is_local)


def _read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as exc:
        raise AccessDenied(f"can't read {path}: {exc.strerror}; set MONAD_HOME") from exc


def _host_name(url: str) -> str:
    try:
        parts = httpx.URL(url)
    except (httpx.InvalidURL, ValueError):
        parts = httpx.URL()
    extras = parts.userinfo or parts.query or parts.fragment
    if parts.scheme not in ("http", "https") or not parts.host or extras or (parts.port or 0) >> 16:
        raise InvalidOption("a host's URL looks like http://127.0.0.1:4780; check MESHKIT_URL")
    return parts.host


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"
