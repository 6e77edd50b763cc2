"""From a person's upload, or an agent's path, to a file that is ready to keep."""

import base64
import errno
import mimetypes
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from meshkit.hosting import open_folder
from meshkit.wire import MAX_BYTES, FileReference, Model, Upload
from meshkit_host._base.errors import Forbidden, Invalid

_TOO_LARGE = f"a message's attachments may have {MAX_BYTES // 2**20} MiB in all; send less"
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


@dataclass(frozen=True)
class File:
    name: str
    mime: str
    content: bytes = field(repr=False)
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
    files = [File(u.name, u.mime or _guess_type(u.name), _content(u)) for u in uploads]
    if sum(len(file.content) for file in files) > MAX_BYTES:
        raise Invalid(_TOO_LARGE)
    return files


def from_paths(references: Sequence[FileReference], reach: Reach) -> list[File]:
    """Read the files that a member names, if they are within its reach. This blocks."""
    files, room = [], MAX_BYTES
    for reference in references:
        files.append(file := _read(reference, reach, room))
        room -= len(file.content)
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
    return File(name, reference.mime or _guess_type(name), content, str(real))


def _content(upload: Upload) -> bytes:
    if upload.data_base64 is None:
        return (upload.text or "").encode()
    try:
        return base64.b64decode("".join(upload.data_base64.splitlines()), validate=True)
    except ValueError:
        raise Invalid(f"the dataBase64 of {upload.name!r} is not valid base64") from None


def _guess_type(name: str) -> str:
    mime, compression = mimetypes.guess_type(f"/{name}")
    return mime if mime and not compression else "application/octet-stream"
