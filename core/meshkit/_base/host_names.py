"""The hosts that a limited program may reach."""

import contextlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from urllib.parse import urlsplit

_AUTHORITY = re.compile(
    r"(?:\[(?P<address>[^\]]*:[^\]]*)\]|(?P<name>[^:]+))(?::(?P<port>[0-9]{1,5}))?"
)
_NAME = re.compile(r"(\*\.)?[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*")
_LONGEST = 253
_PORTS = {"http": 80, "ws": 80, "https": 443, "wss": 443}
_NAT64 = IPv6Network("64:ff9b::/96")


@dataclass(frozen=True)
class Destination:
    """A name or an address in its one canonical spelling. With no port, it means any."""

    name: str
    port: int | None = None

    def __str__(self) -> str:
        name = f"[{self.name}]" if ":" in self.name else self.name
        return name if self.port is None else f"{name}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        address = _address(self.name)
        return address.is_loopback if address else self.name == "localhost"

    def covers(self, other: "Destination") -> bool:
        if self.port not in (None, other.port):
            return False
        if self.name.startswith("*."):
            return other.name.endswith(self.name[1:]) and _address(other.name) is None
        return self.name == other.name


def parse_host(text: str) -> Destination:
    """Raises `ValueError`, which doesn't quote the text: a URL may hold a password."""
    if address := _address(text):
        return Destination(str(address))
    if len(text) <= 2 * _LONGEST and (match := _AUTHORITY.fullmatch(text)):
        port = int(match["port"]) if match["port"] else None
        if port is None or 0 < port < 65536:
            if address := _address(match["address"] or match["name"]):
                return Destination(str(address), port)
            with contextlib.suppress(UnicodeError):
                name = (match["name"] or "").encode("idna").decode().lower().removesuffix(".")
                if len(name) <= _LONGEST and _NAME.fullmatch(name):
                    return Destination(name, port)
    raise ValueError("write a host as example.org, *.example.org or example.org:443, with no URL")


def host_of_url(url: str) -> Destination:
    """Raises `ValueError`."""
    parts = urlsplit(url)
    if parts.scheme not in _PORTS:
        raise ValueError("the URL is not HTTP")
    host = parse_host(parts.netloc.rpartition("@")[2])
    return Destination(host.name, host.port or _PORTS[parts.scheme])


class AllowList:
    def __init__(self, hosts: Iterable[str]) -> None:
        self.hosts = [parse_host(host) for host in hosts]

    def allows(self, target: Destination) -> bool:
        return any(host.covers(target) for host in self.hosts)

    def allows_address(self, target: Destination, resolved: str) -> bool:
        """Whoever owns an allowed name mustn't be able to point it at this machine or its peers."""
        if (address := _address(resolved)) is None:
            return False
        return (
            _is_public(address)
            or (target.is_loopback and address.is_loopback)
            or self.allows(Destination(str(address), target.port))
        )


def _address(text: str) -> IPv4Address | IPv6Address | None:
    try:
        address = ip_address(text)
    except ValueError:
        return None
    if isinstance(address, IPv6Address):
        return None if address.scope_id else address.ipv4_mapped or address
    return address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return _is_public(IPv4Address(address.packed[-4:]))
        if address.is_site_local or address.sixtofour:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)
