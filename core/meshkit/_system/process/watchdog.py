"""The small process that stands between meshkit and a program, and ends the program's tree.

On Linux it is a subreaper: whatever the program starts stays its descendant, through setsid and
double forks alike. It has one thread, so bubblewrap's --die-with-parent, which follows a thread,
is safe under it. It runs as a script and imports little, to start fast and stay small.

    control socket   in: the job, marshalled; later the seconds until SIGTERM and until SIGKILL
                     out: the program's pid, or a negated errno; end of file once the tree is gone
    status socket    out: the program's exit code
    deadline         optional: a file whose offset says when to kill the tree; see deadline.py
"""

# ruff: noqa: PTH120, PTH123, PTH208 - loading pathlib would double the start-up time.

import _signal as signal  # type: ignore[import-not-found]  # `signal` would load enum.
import errno
import fcntl
import marshal
import os
import select
import sys
import time

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_NEVER = float("inf")
# For a tree that nobody asked to end: its program exited, or meshkit died.
_GRACE = 1.0
# A process that is stuck in the kernel, or that belongs to another user, can outlast SIGKILL.
_PATIENCE = 5.0
_RETRY = 0.02
_KERNEL_LISTS_CHILDREN = os.access("/proc/thread-self/children", os.R_OK)


def _prctl(option: int, value: int) -> bool:
    if sys.platform != "linux":
        return False
    try:
        import ctypes
    except ImportError:
        return False
    return not ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def processes() -> list[tuple[int, int, int]]:
    """The pid, parent and group of every process."""
    if sys.platform != "linux":
        with os.popen("/bin/ps -A -o pid= -o ppid= -o pgid=") as listing:
            return [(int(a), int(b), int(c)) for a, b, c in map(str.split, listing)]
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _, parent, group, _ = file.read().rpartition(b")")[2].split(None, 3)
        except (OSError, ValueError):
            continue
        found.append((int(name), int(parent), int(group)))
    return found


def children_of(parent: int) -> list[int]:
    """Return a process's children, without looking at every process if the kernel lists them."""
    if not _KERNEL_LISTS_CHILDREN:
        return [pid for pid, its_parent, _ in processes() if its_parent == parent]
    found: list[int] = []
    try:
        threads = os.listdir(f"/proc/{parent}/task")
    except OSError:
        return found
    for thread in threads:
        try:
            with open(f"/proc/{parent}/task/{thread}/children", "rb") as file:
                found += map(int, file.read().split())
        except OSError:
            continue
    return found


def _release_terminal() -> bool:
    """Give up the controlling terminal, so that the program's own session can take it."""
    import termios

    try:
        fcntl.ioctl(0, termios.TIOCNOTTY)
    except OSError:
        return False
    return True


def _start(
    argv: list[bytes], env: dict[bytes, bytes], cwd: bytes, *, session: bool, take_terminal: bool
) -> int:
    """Return the program's pid, or a negated errno."""
    errors, report = os.pipe()
    if pid := os.fork():
        os.close(report)
        failure = os.read(errors, 16)
        os.close(errors)
        return -int(failure) if failure else pid
    try:
        if session:
            os.setsid()
        if take_terminal:
            import termios

            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        for number in range(1, 32):
            if number not in (signal.SIGKILL, signal.SIGSTOP):
                signal.signal(number, signal.SIG_DFL)
        os.chdir(cwd)
        os.execve(argv[0], argv, env)
    except OSError as exc:
        os.write(report, b"%d" % (exc.errno or 0))
    finally:
        os._exit(127)


class _Tree:
    def __init__(self, pid: int, status: int, *, adopts: bool, confined: bool) -> None:
        self.pid = pid
        self.exited = False
        self._status = status
        self.adopts = adopts
        self._confined = confined
        # Where orphans aren't adopted, their groups are all there is to know them by.
        self._groups = set() if adopts else {pid}

    def reap(self) -> bool:
        """Collect the dead, report the program's exit, and say whether anything is left."""
        try:
            while (dead := os.waitpid(-1, os.WNOHANG))[0]:
                if dead[0] == self.pid:
                    self.exited = True
                    _tell(self._status, os.waitstatus_to_exitcode(dead[1]))
        except ChildProcessError:
            return not self.adopts and bool(self._members())
        return True

    def send(self, number: int) -> None:
        for pid in self._members():
            # bubblewrap would die of SIGTERM, and take the program with it before it could react.
            if number == signal.SIGKILL or not (self._confined and pid == self.pid):
                try:
                    os.kill(pid, number)
                except OSError:
                    continue

    def _members(self) -> list[int]:
        if self.adopts and _KERNEL_LISTS_CHILDREN:
            members = children_of(os.getpid())
            for pid in members:
                members += children_of(pid)
            return members
        running = processes()
        children: dict[int, list[int]] = {}
        for pid, parent, group in running:
            children.setdefault(os.getpid() if group in self._groups else parent, []).append(pid)
        members = children.pop(os.getpid(), [])
        if not self.adopts:
            # This leaves out `ps`, which is our child too.
            ours = {pid for pid, _, group in running if group == os.getpgrp()} - {self.pid}
            members = [pid for pid in members if pid not in ours]
        for pid in members:
            members += children.pop(pid, [])
        if not self.adopts:
            self._groups = {group for pid, _, group in running if pid in members} - {os.getpgrp()}
        return members


def _tell(fd: int, number: int) -> None:
    try:
        os.write(fd, b"%d\n" % number)
    except OSError:
        return


def _read(fd: int) -> bytes:
    try:
        return os.read(fd, 4096)
    except OSError:
        return b""


def _time_left(deadline: int | None) -> float:
    if deadline is None:
        return _NEVER
    uptime = time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
    return os.lseek(deadline, 0, os.SEEK_CUR) / 1000 - uptime


def _watch(
    tree: _Tree, control: int, signals: int, owner: int, deadline: int | None, *, terminal: bool
) -> bool:
    """Return once the tree is gone, saying whether meshkit abandoned it."""
    poller = select.poll()
    poller.register(control, select.POLLIN)
    poller.register(signals, select.POLLIN)
    term_at = kill_at = _NEVER
    abandoned = ordered = termed = False
    while tree.reap() and (now := time.monotonic()) < kill_at + _PATIENCE:
        if tree.exited or abandoned:
            term_at = now
            if abandoned or not ordered:
                kill_at = min(kill_at, now + _GRACE)
        if (left := _time_left(deadline)) <= 0:
            # With no grace, since its work may be about to go on elsewhere.
            kill_at = min(kill_at, now)
        if now >= term_at and not termed:
            termed = True
            tree.send(signal.SIGTERM)
            if terminal:
                tree.send(signal.SIGHUP)  # An interactive shell ignores SIGTERM.
            tree.send(signal.SIGCONT)
        if now >= kill_at:
            tree.send(signal.SIGKILL)
        # Where it adopts orphans, a signal tells of the tree's end.
        due = min(kill_at, _NEVER if termed else term_at) - now
        pause = min(left, due, 1) if tree.adopts or kill_at == _NEVER else 0
        for fd, _ in poller.poll(1000 * (pause if pause > 0 else _RETRY)):
            message = _read(fd)
            if fd == signals:
                if signal.SIGTERM in message:
                    term_at, kill_at = now, min(kill_at, time.monotonic() + _GRACE)
            elif message:
                ordered = True
                term_at, kill_at = (time.monotonic() + float(s) for s in message.split()[-2:])
            else:
                abandoned = True
                poller.unregister(control)
        # A fork of meshkit's process may keep the socket open after its death.
        abandoned = abandoned or os.getppid() != owner
    return abandoned


def _main(control: int, status: int) -> None:
    with open(control, "rb", closefd=False) as file:
        job = marshal.load(file)
    deadline = job["deadline"]
    for fd in (control, status, deadline, *job["locks"]):
        if fd is not None:
            os.set_inheritable(fd, False)
    if _time_left(deadline) <= 0:
        _tell(control, -errno.ETIMEDOUT)
        return
    signals, wakeup = os.pipe()
    os.set_blocking(wakeup, False)
    signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)

    adopts = _prctl(_PR_SET_CHILD_SUBREAPER, 1)
    session = not job["terminal"] or _release_terminal()
    # In a sandbox the terminal is taken inside, so that ^C doesn't kill bubblewrap.
    take_terminal = job["terminal"] and session and not job["confined"]
    pid = _start(job["argv"], job["env"], job["cwd"], session=session, take_terminal=take_terminal)
    null = os.open(os.devnull, os.O_RDWR)
    for fd in range(3):
        os.dup2(null, fd)
    _tell(control, pid)
    tree = _Tree(pid, status, adopts=adopts, confined=job["confined"])
    abandoned = _watch(tree, control, signals, job["owner"], deadline, terminal=job["terminal"])

    folders = job["folders"] + (job["folders_if_abandoned"] if abandoned else [])
    if folders or job["locks"]:
        sys.path.append(os.path.dirname(__file__))
        import leftovers  # type: ignore[import-not-found]

        for lock in job["locks"]:
            leftovers.release_placeholders(lock)
        for folder in folders:
            leftovers.remove_tree(os.fsdecode(folder))


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
    os._exit(0)
