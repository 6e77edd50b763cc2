"""Files that go with a message."""

from typing import Annotated, Self

from pydantic import AliasChoices, Field, model_validator

from meshkit.wire._base import AbsolutePath, Maybe, Model

MAX_FILES = 10
MAX_BYTES = 20 * 1024 * 1024
"""Of all the files of one message."""
_MAX_BASE64 = 30_000_000  # With room for line breaks.

FileName = Annotated[str, Field(pattern=r"^[^/\x00-\x1f\x7f]+$", max_length=255)]
MediaType = Annotated[str, Field(pattern=r"^[!#-'*+\-.0-9A-Z^-z]+/[!-.0-~][ -~]*$", max_length=200)]


class Attachment(Model):
    """A copy that the host keeps. The last two fields are there if a member published it."""

    id: str
    name: str
    mime: str
    size: int
    sha256: str
    created_at: str
    path: Maybe[str] = None
    """The real path that it was read from, with no link or `..` in it."""
    project_member_id: Maybe[str] = None


class AttachmentList(Model):
    """Newest first."""

    attachments: list[Attachment]


class Upload(Model):
    """A person's file, as either `text` or `dataBase64`."""

    name: FileName
    mime: Maybe[MediaType] = Field(default=None, validation_alias=AliasChoices("mime", "mediaType"))
    text: Maybe[Annotated[str, Field(max_length=MAX_BYTES)]] = None
    data_base64: Maybe[Annotated[str, Field(max_length=_MAX_BASE64)]] = None

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.text is None) == (self.data_base64 is None):
            raise ValueError("give either text or dataBase64")
        return self


class FileReference(Model):
    """A file in your working directory or scopes."""

    path: AbsolutePath
    name: Maybe[FileName] = None
    mime: Maybe[MediaType] = None
