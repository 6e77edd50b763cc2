"""From a person's upload, or an agent's path, to a file that is ready to keep."""

import binascii
import errno
import mimetypes
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from meshkit.hosting import open_folder
from meshkit.wire import MAX_BYTES, FileReference, Model, Upload
from meshkit_host._base.errors import Forbidden, Invalid

_TOO_LARGE = f"a message's attachments may have {MAX_BYTES // 2**20} MiB in all; send less"
_PIECE = 128 * 1024
_DECODING = threading.Lock()
"""One thread decodes at a time, or the event loop would be one of many that wait for the GIL."""
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True)
class File:
    name: str
    mime: str
    pieces: Iterable[bytes] = field(repr=False)
    """Its content. Going through it blocks, and may raise `Invalid`."""
    path: str | None = None


class Reach(Model):
    """Where a runtime's files may come from. The deepest of these paths above a file decides."""

    roots: list[Path]
    closed: list[Path]

    def holds(self, real_path: Path) -> bool:
        for path in (real_path, *real_path.parents):
            if path in self.roots or path in self.closed:
                return path in self.roots
        return False


def from_uploads(uploads: Sequence[Upload]) -> list[File]:
    """Return the files, which are decoded as they are gone through, and so only once."""
    room = MAX_BYTES

    def counted(upload: Upload) -> Iterator[bytes]:
        nonlocal room
        pieces = _decoded(upload)
        while True:
            with _DECODING:
                if (piece := next(pieces, None)) is None:
                    return
            if (room := room - len(piece)) < 0:
                raise Invalid(_TOO_LARGE)
            yield piece

    return [File(one.name, one.mime or _guess_type(one.name), counted(one)) for one in uploads]


def from_paths(references: Sequence[FileReference], reach: Reach) -> list[File]:
    """Read the files that a member names, if they are within its reach. This blocks."""
    files, room = [], MAX_BYTES
    for reference in references:
        files.append(file := _read(reference, reach, room))
        room -= sum(map(len, file.pieces))
    return files


def _read(reference: FileReference, reach: Reach, limit: int) -> File:
    try:
        real = Path(os.path.realpath(reference.path))
        if not reach.holds(real):
            raise Forbidden(
                f"{reference.path!r} is outside your working directory and scopes; "
                "copy it into one of them first"
            )
        if _UNPRINTABLE.search(str(real)):
            raise Invalid(f"the real path of {reference.path!r} is not printable; rename the file")
        # It had no link in it when it was checked, so one that is there now is refused.
        with open_folder(real.parent) as folder:
            content = folder.read(real.name, limit)
    except OSError as exc:
        problem = _TOO_LARGE if exc.errno == errno.EFBIG else f"{exc.strerror}; check the path"
        raise Invalid(f"can't attach {reference.path!r}: {problem}") from None
    name = reference.name or real.name
    return File(name, reference.mime or _guess_type(name), [content], str(real))


def _decoded(upload: Upload) -> Iterator[bytes]:
    """Yield an upload's content in pieces, since no other thread runs while one is decoded."""
    if upload.data_base64 is None:
        yield from (piece.encode() for piece in _cut(upload.text or ""))
        return
    try:
        rest = ""
        for piece in _cut(upload.data_base64):
            rest += "".join(piece.splitlines())
            # The last group or two wait for the end, the only place for padding.
            whole = max(0, len(rest) - 4) // 4 * 4
            ready, rest = rest[:whole], rest[whole:]
            if "=" in ready:
                raise ValueError("padding before the end")
            yield binascii.a2b_base64(ready, strict_mode=True)
        yield binascii.a2b_base64(rest, strict_mode=True)
    except ValueError:
        raise Invalid(f"the dataBase64 of {upload.name!r} is not valid base64") from None


def _cut(text: str) -> Iterator[str]:
    return (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))


def _guess_type(name: str) -> str:
    mime, compression = mimetypes.guess_type(f"/{name}")
    return mime if mime and not compression else "application/octet-stream"
