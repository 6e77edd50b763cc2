"""Cut a process off from every network but a loopback of its own."""

import ctypes
import fcntl
import os
import socket
import struct
import sys
from pathlib import Path

_CLONE_NEWUSER = 0x10000000
_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 0x1
_CAPABILITY_VERSION_3 = 0x20080522
# Once a tunnel module is loaded, Linux puts its unconfigured device in every namespace.
_IDLE_TUNNELS = {
    "erspan0",
    "gre0",
    "gretap0",
    "ip6_vti0",
    "ip6gre0",
    "ip6tnl0",
    "ip_vti0",
    "sit0",
    "tunl0",
}


def leave_network() -> bool:
    """Move this process, for good, to a network namespace that has only loopback.

    Its later children follow it, so they reach the servers that it starts from now on and
    nothing else. A process that has only loopback already stays where it is.

    Returns False, having changed nothing, off Linux, where namespaces are forbidden, or when
    a second thread is running: Linux would move the calling thread alone.
    """
    if sys.platform != "linux":
        return False
    if {name for _, name in socket.if_nameindex()} - _IDLE_TUNNELS == {"lo"}:
        return True
    if len(list(Path("/proc/self/task").iterdir())) > 1 or not _can_unshare():
        return False
    _unshare()
    return True


def _can_unshare() -> bool:
    """Rehearse in a child: AppArmor can allow the first step and deny the rest, with no undo."""
    child = os.fork()
    if child == 0:
        try:
            _unshare()
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def _unshare() -> None:
    try:
        _call_libc("unshare", _CLONE_NEWNET)
    except PermissionError:
        _unshare_unprivileged()
    else:
        _raise_loopback()


def _unshare_unprivileged() -> None:
    user, group = os.geteuid(), os.getegid()
    _call_libc("unshare", _CLONE_NEWUSER | _CLONE_NEWNET)
    # Keep the same ids: providers and bubblewrap behave differently for root.
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    _raise_loopback()
    # A new user namespace grants every capability, which would let us ignore file modes.
    _call_libc("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)())


def _raise_loopback() -> None:
    with socket.socket(type=socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _call_libc(function: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments) != 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}: {os.strerror(code)}")
