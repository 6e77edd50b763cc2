"""Pictures, for prompts and tool results."""

import base64
import mimetypes
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from meshkit._base.errors import InvalidOption
from meshkit._schema.shape import Shape

MAX_IMAGE_BYTES = 20 * 1024 * 1024


class Image(Shape, frozen=True):
    """A picture, to send with a prompt or in a tool's result. `data` is base64 on the wire."""

    media_type: str
    data: bytes

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> Self:
        """Read a PNG, JPEG, GIF or WebP file of up to 20 MiB."""
        file = Path(path)
        media_type = "image/webp" if file.suffix == ".webp" else mimetypes.guess_type(file)[0]
        if media_type not in {"image/png", "image/jpeg", "image/gif", "image/webp"}:
            raise InvalidOption(f"{file} is not named as a PNG, JPEG, GIF or WebP image")
        try:
            with file.open("rb") as opened:
                data = opened.read(MAX_IMAGE_BYTES + 1)
        except OSError as exc:
            raise InvalidOption(f"can't read the image {file}: {exc.strerror}") from exc
        if not 0 < len(data) <= MAX_IMAGE_BYTES:
            raise InvalidOption(f"the image {file} is empty or larger than 20 MiB")
        return cls(media_type, data)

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
