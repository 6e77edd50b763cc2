"""Pictures, for prompts and tool results."""

import base64
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from meshkit._base.errors import InvalidOption
from meshkit._schema.shape import Shape

MAX_IMAGE_BYTES = 20 * 1024 * 1024
_SUFFIXES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_SIGNATURES = re.compile(
    rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8)|(?P<webp>RIFF.{4}WEBP)", re.DOTALL
)


class Image(Shape, frozen=True):
    """A picture, to send with a prompt or in a tool's result. `data` is base64 on the wire."""

    media_type: str
    data: bytes

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Read a PNG, JPEG, GIF or WebP file of up to 20 MiB."""
        file = Path(os.path.expanduser(path))  # noqa: PTH111 - Path's raises for an unknown user
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_IMAGE_BYTES + 1)
        except OSError as exc:
            raise InvalidOption(f"can't read the image {file}: {exc.strerror}") from exc
        if not 0 < len(data) <= MAX_IMAGE_BYTES:
            raise InvalidOption(f"the image {file} is empty or larger than 20 MiB")
        # A vendor refuses a picture that isn't what its type says, and names often mislead.
        found = _SIGNATURES.match(data)
        if not (kind := found.lastgroup if found else _SUFFIXES.get(file.suffix.lower())):
            raise InvalidOption(f"{file} is not a PNG, JPEG, GIF or WebP image; convert it")
        return cls(f"image/{kind}", data)

    def __repr__(self) -> str:
        return f"Image(media_type={self.media_type!r})"

    @property
    def base64(self) -> str:
        return base64.b64encode(self.data).decode()


def load_images(images: Sequence[Image | str | os.PathLike[str]]) -> list[Image]:
    if isinstance(images, str | os.PathLike | Image):
        raise InvalidOption("images must be a list, even of one")
    try:
        return [image if isinstance(image, Image) else Image.from_file(image) for image in images]
    except (TypeError, ValueError):
        raise InvalidOption("images must be a list of paths or Image objects") from None
