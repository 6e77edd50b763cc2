"""What the network looks like from inside: its ports, its variables, and the bridge's command."""

import contextlib
import glob
import itertools
import json
import os
import sys
from pathlib import Path

from meshkit._base.host_names import AllowList, Destination

HANDOVER = "network.sock"
"""The socket in the runtime's scratch folder to which the bridge sends its listeners."""
_BRIDGE = str(Path(__file__).with_name("bridge.py"))
_PROXY_PORT = 31280
_FIRST_UNPRIVILEGED_PORT = 1024
# A namespace doesn't stop a path to a socket, and these services use the network for their caller.
_SERVICES = (
    *("dbus/*", "nscd/socket", "systemd/private", "systemd/resolve/*", "avahi-daemon/socket"),
    *("docker.sock", "containerd/*.sock", "podman/*.sock", "snapd*.socket"),
    *("user/*/bus", "user/*/docker.sock", "user/*/podman/*.sock", "user/*/systemd/private"),
)
_RUN = Path("/run")


def ports_inside(allowed: AllowList) -> dict[Destination, Destination | None]:
    """Each port that is open in the namespace, and the host that it leads to. None is the proxy.

    Loopback bypasses the proxy, so that an agent can reach servers of its own. An allowed port of
    the real loopback therefore appears inside under the same number.
    """
    ports: dict[Destination, Destination | None] = {
        Destination("127.0.0.1" if host.name == "localhost" else host.name, host.port): host
        for host in allowed.hosts
        if _is_mirrored(host)
    }
    free = (Destination("127.0.0.1", port) for port in itertools.count(_PROXY_PORT))
    return ports | {next(host for host in free if host not in ports): None}


def behind_bridge(
    allowed: AllowList, scratch: Path, argv: list[str], env: dict[str, str]
) -> tuple[list[str], dict[str, str]]:
    ports = ports_inside(allowed)
    proxy = next(f"http://{inside}" for inside, target in ports.items() if target is None)
    proxied = {host.name for host in allowed.hosts if not _is_mirrored(host)}
    direct = [name for name in ("localhost", "127.0.0.1", "::1") if name not in proxied]
    variables = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"), proxy)
    variables["NO_PROXY"] = ",".join(direct)
    variables |= {name.lower(): value for name, value in variables.items()}
    variables["NODE_USE_ENV_PROXY"] = "1"
    # Some builds of Python can't start without this.
    borrowed = {
        name: os.environ[name] for name in {"LD_LIBRARY_PATH"} & os.environ.keys() - env.keys()
    }
    settings = [str(scratch), HANDOVER, [(host.name, host.port) for host in ports], [*borrowed]]
    bridge = [sys.executable, "-I", "-S", _BRIDGE, json.dumps(settings)]
    return [*bridge, *argv], env | variables | borrowed


def service_sockets() -> list[Path]:
    sockets = []
    for pattern in _SERVICES:
        # Unlike Path.glob, this passes over the folders of other users.
        for name in glob.glob(pattern, root_dir=_RUN):  # noqa: PTH207
            with contextlib.suppress(OSError):
                if (_RUN / name).is_socket():
                    sockets.append(_RUN / name)
    return sockets


def _is_mirrored(host: Destination) -> bool:
    return host.is_loopback and (host.port or 0) >= _FIRST_UNPRIVILEGED_PORT
