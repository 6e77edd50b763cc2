"""Where a host listens for the others."""

import ipaddress
import socket
from urllib.parse import urlsplit

from meshkit import InvalidOption, LaunchError


def is_loopback(url: str) -> bool:
    return ipaddress.ip_address(urlsplit(url).hostname or "").is_loopback


def listen_for_peers(address: str | None) -> tuple[socket.socket, str]:
    """The socket, and its URL. The address is `NAME` or `NAME:PORT`, and by default loopback."""
    try:
        parts = urlsplit(f"//{address or '127.0.0.1'}")
        name, port = parts.hostname, parts.port or 0
        if not name or parts.username or parts.netloc != (address or parts.netloc):
            raise ValueError
    except ValueError:
        raise InvalidOption("a peer address looks like 10.0.0.5 or 10.0.0.5:4781") from None
    try:
        family, _, _, _, place = socket.getaddrinfo(name, port, type=socket.SOCK_STREAM)[0]
        if ipaddress.ip_address(place[0]).is_unspecified:
            raise InvalidOption(f"the other hosts can't call {name}; give this machine's address")
        listener = socket.create_server(place, family=family)
    except (OSError, UnicodeError) as exc:
        raise LaunchError(
            f"can't listen for other hosts on {name}: {exc}; choose another --peer-address"
        ) from exc
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    bound, port = listener.getsockname()[:2]
    return listener, f"http://[{bound}]:{port}" if ":" in bound else f"http://{bound}:{port}"
