from typing import Annotated

from pydantic import ConfigDict, Field, HttpUrl

from meshkit_plugins._wire import Model


class NewChannel(Model):
    name: Annotated[str, Field(pattern=r"^[a-zA-Z0-9][a-zA-Z0-9_-]*$", max_length=64)]
    project: str
    """Its id or title."""
    agents: list[str] = Field(default_factory=list, max_length=100)
    """With none, all of the project's."""
    reply_url: HttpUrl
    guidance: Annotated[str, Field(pattern=r"^[^\x00]+$", max_length=10_000)] | None = None
    """Told to the agents with each message, for that turn only."""


class ChannelCreated(Model):
    name: str
    secret: str
    """It is never shown again."""


class ChannelStatus(NewChannel):
    last_error: str | None
    """Why a reply is being retried."""
    given_up: int = 0
    """How many replies the receiver never took. They are still in their sessions."""


class ChannelList(Model):
    channels: list[ChannelStatus]


class ChannelMessage(Model):
    # A reply is signed with the same secret, and must not pass for a request.
    model_config = ConfigDict(extra="forbid")

    thread: Annotated[str, Field(pattern=r"^[^\x00-\x1f]+$", max_length=200)] = "default"
    """Each thread is one session."""
    text: Annotated[str, Field(pattern=r"\S", max_length=100_000)]


class ChannelReceipt(Model):
    session_id: str
    message_id: str


class ChannelReply(Model):
    channel: str
    thread: str
    session_id: str
    message_id: str
    reply_to_message_id: str | None
    sender: str | None
    """A member's name, or null for a notice from the host."""
    text: str
