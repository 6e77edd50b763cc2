"""Deciding on a host, and connecting to it: directly, or through the user's own proxy."""

import base64
import contextlib
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import anyio
from anyio.abc import ByteStream

from meshkit._base.errors import InvalidOption
from meshkit._base.host_names import AllowList, Destination, host_of_url

_SECONDS_PER_ADDRESS = 10


class Refused(Exception):
    """The text says why. It names the host, and nothing else of the request."""


@dataclass(frozen=True)
class Upstream:
    host: Destination
    tls: bool
    headers: list[tuple[bytes, bytes]] = field(repr=False)


class Routes:
    def __init__(self, allowed: AllowList, env: Mapping[str, str]) -> None:
        self._allowed = allowed
        self._upstreams = {scheme: _upstream(env, scheme) for scheme in ("http", "https")}
        self._bypass = {"no": _variable(env, "no_proxy")}

    async def connect(self, target: Destination, scheme: str) -> tuple[ByteStream, Upstream | None]:
        """A stream to the target, or to the upstream proxy. Raises `Refused` or `OSError`."""
        # Before the look-up, which would itself carry the name out.
        if not self._allowed.allows(target):
            raise Refused(f"the network limit refused {target.name}")
        upstream = self._upstreams[scheme]
        if target.is_loopback or proxy_bypass_environment(str(target), self._bypass):
            upstream = None
        try:
            resolved = await resolve(target.name)
        except OSError:
            if upstream is None:
                raise
            resolved = []  # Behind a proxy, often only the proxy can resolve names.
        addresses = [one for one in resolved if self._allowed.allows_address(target, one)]
        # An upstream proxy picks the address itself, so all of them have to be allowed.
        if addresses != resolved and (upstream or not addresses):
            raise Refused(
                f"the network limit refused {target.name}, which resolves to a local or private "
                "address; allow that address too"
            )
        if upstream:
            return await _connect_upstream(upstream), upstream
        for address in addresses:
            with contextlib.suppress(OSError), anyio.fail_after(_SECONDS_PER_ADDRESS):
                return await anyio.connect_tcp(address, target.port or 0), None
        raise OSError("no address answered")


async def resolve(name: str) -> list[str]:
    found = await anyio.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(entry[4][0] for entry in found))


async def _connect_upstream(upstream: Upstream) -> ByteStream:
    name, port = upstream.host.name, upstream.host.port or 0
    with anyio.fail_after(_SECONDS_PER_ADDRESS):
        if upstream.tls:
            return await anyio.connect_tcp(name, port, tls=True, tls_standard_compatible=False)
        return await anyio.connect_tcp(name, port)


def _variable(env: Mapping[str, str], name: str) -> str:
    return env.get(name) or env.get(name.upper(), "")


def _upstream(env: Mapping[str, str], scheme: str) -> Upstream | None:
    name = f"{scheme}_proxy" if _variable(env, f"{scheme}_proxy") else "all_proxy"
    if not (url := _variable(env, name)):
        return None
    url = url if "://" in url else f"http://{url}"
    try:
        host, parts = host_of_url(url), urlsplit(url)
    except ValueError:
        raise InvalidOption(
            f"a network limit can't use the proxy in {name.upper()}; "
            "set it to an http:// or https:// address, or unset it"
        ) from None
    headers = []
    if parts.username:
        secret = f"{unquote(parts.username)}:{unquote(parts.password or '')}".encode()
        headers.append((b"Proxy-Authorization", b"Basic " + base64.b64encode(secret)))
    return Upstream(host, parts.scheme == "https", headers)
