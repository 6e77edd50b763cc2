"""Mounts in a running sandbox, without following links: `link_mount.py PID SOURCE TARGET...`.

A path that is mounted on itself becomes read-only, and can't be removed or replaced.
bubblewrap can't mount a link, since mount(2) follows it. This runs as a script, because a process
can't leave a namespace again. On failure it prints why, and exits with 1.
"""

import ctypes
import fcntl
import os
import struct
import sys

_NS_GET_USERNS = 0xB701
# The same on every architecture but Alpha and MIPS.
_OPEN_TREE, _MOVE_MOUNT, _MOUNT_SETATTR = 428, 429, 442
_AT_FDCWD = -100
_CLONE_THE_LINK_ITSELF = 0x1 | 0x100
_FROM_DESCRIPTOR = 0x4
_AT_EMPTY_PATH = 0x1000
_READ_ONLY = struct.pack("4Q", 1, 0, 0, 0)


def _checked(step: str, result: int) -> int:
    if result < 0:
        sys.exit(f"{step}: {os.strerror(ctypes.get_errno())}")
    return result


def _main(pid: str, *paths: str) -> None:
    # Everything is loaded by now. After setns, a path may lead to what the agent wrote.
    libc = ctypes.CDLL(None, use_errno=True)

    def call(step: str, *arguments: int | bytes) -> int:
        wide = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
        return _checked(step, libc.syscall(*wide))

    try:
        mounts = os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY)
        owner = fcntl.ioctl(mounts, _NS_GET_USERNS)
        if not os.path.samestat(os.fstat(owner), os.stat("/proc/self/ns/user")):  # noqa: PTH116
            _checked("setns", libc.setns(owner, 0))
    except OSError as exc:
        sys.exit(f"entering the sandbox: {exc.strerror}")
    _checked("setns", libc.setns(mounts, 0))
    for link, file in zip(paths[::2], paths[1::2], strict=True):
        tree = call("open_tree", _OPEN_TREE, _AT_FDCWD, os.fsencode(link), _CLONE_THE_LINK_ITSELF)
        if link == file:
            call("mount_setattr", _MOUNT_SETATTR, tree, b"", _AT_EMPTY_PATH, _READ_ONLY, 32)
        call("move_mount", _MOVE_MOUNT, tree, b"", _AT_FDCWD, os.fsencode(file), _FROM_DESCRIPTOR)


if __name__ == "__main__":
    _main(*sys.argv[1:])
