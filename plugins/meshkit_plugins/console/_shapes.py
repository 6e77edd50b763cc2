"""What the console's sign-in routes take and give."""

from typing import Annotated

from pydantic import BaseModel, Field


class ConsoleLinkRequest(BaseModel):
    observer: bool = False
    """Whoever opens it can watch, and change nothing."""


class ConsoleLink(BaseModel):
    path: str
    """Append it to the host's URL."""


class ConsoleCode(BaseModel):
    code: Annotated[str, Field(max_length=200)]
    downgrade: bool = False
    """Lets an observer's link replace this browser's sign-in as the operator."""


class ConsoleToken(BaseModel):
    token: str
    """Send it as `x-csrf-token`, beside the cookie."""


class ConsoleSignedOut(BaseModel):
    browsers: int
