"""Prompts for a runtime, and what became of each."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field
from pydantic.config import JsonDict

from meshkit._schema.events import Outcome
from meshkit.wire._base import DiagnosticField, Maybe, Model, Ok
from meshkit.wire._errors import Failure

InputState = Literal["queued", "sent", "running", "ended", "failed", "cancelled", "uncertain"]
# In the schema alone, where the host finds them: a stored prompt is read whatever its size.
_PROMPT_BOUND: JsonDict = {"maxLength": 16 * 1024 * 1024}
_IMAGE_BOUND: JsonDict = {"maxLength": 28_000_000}


class InputText(Model):
    input: Annotated[str, Field(min_length=1, json_schema_extra=_PROMPT_BOUND)]


class InputImage(Model):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    data: bytes = Field(min_length=1, repr=False, json_schema_extra=_IMAGE_BOUND)
    """Base64 on the wire."""


class NewInput(InputText):
    images: Maybe[Annotated[list[InputImage], Field(max_length=20)]] = None


class Input(Model):
    """An acknowledged prompt.

    `queued` has reached no provider, and runs when the conversation can take it. `sent` waits for
    its turn to start. `uncertain` was in flight when the host died, and is never sent again.
    """

    id: str
    mesh_session_id: str
    state: InputState
    turn_id: Maybe[str] = None
    """Its turn runs from the event `<turnId>:start` to the event `<turnId>:end`."""
    cursor: Maybe[str] = None
    """The position just before its turn. Pass it as `after` to read the turn from its start."""
    outcome: Maybe[Outcome] = None
    error: Maybe[Failure] = None
    """Why it was refused."""
    failure: Maybe[DiagnosticField] = None
    """Why it was refused or its turn failed, with a `code` and perhaps a `retryAt`."""
    control: Maybe[Literal["compact"]] = None
    """Set if it stands for this control, and is no prompt."""
    preview: str
    """The first 200 characters."""
    created_at: str
    updated_at: str


class InputReply(Ok):
    input: Input


class InputList(Model):
    """Oldest first. `nextCursor` leads to earlier ones."""

    inputs: list[Input]
    next_cursor: Maybe[str] = None
