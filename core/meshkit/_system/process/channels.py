"""Non-blocking reads and writes that never wait for a program that has exited."""

import asyncio
import contextlib
import os
import selectors
import time
from collections import deque
from collections.abc import Callable
from io import FileIO

import anyio
from anyio.lowlevel import checkpoint

from meshkit._base.tasks import running_asyncio_loop
from meshkit._system.process.pace import CHUNK, Pace
from meshkit._system.process.tree import Tree

# More than a pipe can hold. It only stops a writer that has outlived the program.
_BACKLOG_CHUNKS = 1024
_pace = Pace()


class _Channel:
    def __init__(self, file: FileIO, tree: Tree, event: int) -> None:
        self._file = file
        self._fd = file.fileno()
        self._tree = tree
        self._busy = anyio.Lock(fast_acquire=True)
        os.set_blocking(self._fd, False)
        # A selector is itself readable when either is ready, which saves a task for each wait.
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._fd, event)
        self._selector.register(tree.exited, selectors.EVENT_READ)

    async def aclose(self) -> None:
        """Call this once the program has exited, which wakes whoever waits here."""
        async with self._busy:
            self._selector.close()
            self._file.close()


class Reader(_Channel):
    def __init__(self, file: FileIO, tree: Tree) -> None:
        super().__init__(file, tree, selectors.EVENT_READ)
        self._backlog: deque[bytes] = deque()
        self._ended = False
        self._paced = not file.isatty()  # A terminal holds little, and somebody awaits its echo.

    async def receive(self) -> bytes:
        # Yield before reading, so that a cancellation loses nothing.
        await checkpoint()
        woken = False
        while not self._ended:
            if data := self._read():
                return data
            if data == b"" or (woken and self._tree.poll() is not None):
                self.finish()
                break
            async with self._busy:
                if not self._ended:
                    await anyio.wait_readable(self._selector.fileno())
            woken = True
        return self._backlog.popleft() if self._backlog else b""

    async def pump(self, deliver: Callable[[bytes], None]) -> None:
        """Pass on each piece of output until there is no more."""
        if (loop := running_asyncio_loop()) is not None:
            async with self._busy:
                await self._pump_on_asyncio(loop, deliver)
        while data := await self.receive():
            deliver(data)

    async def _pump_on_asyncio(
        self, loop: asyncio.AbstractEventLoop, deliver: Callable[[bytes], None]
    ) -> None:
        """Stay registered with the loop between reads. `receive` deals with the end."""
        fd, readable, watching = self._selector.fileno(), loop.create_future(), False

        def wake() -> None:
            nonlocal watching
            if readable.done():  # The task is held up, and the loop would spin meanwhile.
                loop.remove_reader(fd)
                watching = False
            else:
                readable.set_result(None)

        try:
            pause = 0.0
            while not self._ended:
                if pause:
                    loop.remove_reader(fd)
                    watching = False
                    await asyncio.sleep(pause)
                else:
                    readable = loop.create_future()
                    if not watching:
                        loop.add_reader(fd, wake)
                        watching = True
                    await readable
                pause = 0
                if not self._ended and (data := self._read()):
                    deliver(data)
                    if self._paced:
                        pause = _pace.pause_after(fd, len(data), time.monotonic())
                elif self._ended or data == b"" or self._tree.poll() is not None:
                    return
        finally:
            loop.remove_reader(fd)

    def finish(self) -> deque[bytes]:
        """Take what has been written so far as the last of it, and return what is unread."""
        if not self._ended:
            self._ended = True
            while len(self._backlog) < _BACKLOG_CHUNKS and (data := self._read()):
                self._backlog.append(data)
        return self._backlog

    def _read(self) -> bytes | None:
        try:
            return os.read(self._fd, CHUNK)
        except BlockingIOError:
            return None
        except OSError:
            return b""  # A terminal ends with EIO.


class Writer(_Channel):
    def __init__(self, file: FileIO, tree: Tree) -> None:
        super().__init__(file, tree, selectors.EVENT_WRITE)
        self._unsent = memoryview(b"")
        self._waiting = anyio.CancelScope()

    async def send(self, data: bytes) -> None:
        async with self._busy:
            # The rest of a cancelled send goes first, or two frames would be spliced.
            await self._flush()
            self._unsent = memoryview(data)
            await self._flush()
        await checkpoint()

    def finish(self) -> None:
        """Give the program end of file now, even while a send is blocked."""
        if not self._file.closed:
            self._selector.unregister(self._fd)
            self._file.close()
            self._waiting.cancel()

    async def _flush(self) -> None:
        while self._unsent and not self._file.closed:
            try:
                self._unsent = self._unsent[os.write(self._fd, self._unsent) :]
            except BlockingIOError:
                if self._tree.poll() is not None:
                    break
                with anyio.CancelScope() as self._waiting:
                    await anyio.wait_readable(self._selector.fileno())
            except OSError:
                break  # The reader reports the exit.
        self._unsent = memoryview(b"")


def open_pipe(
    reading: contextlib.ExitStack, writing: contextlib.ExitStack
) -> tuple[FileIO, FileIO]:
    read, write = os.pipe()
    return reading.enter_context(FileIO(read, "r")), writing.enter_context(FileIO(write, "w"))
