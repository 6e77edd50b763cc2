"""What the channels keep. Each key but a channel's own starts with that channel's id."""

from pydantic import BaseModel

from meshkit_host.plugins import Caller, Permission, PluginHost
from meshkit_plugins.webhook._shapes import ChannelReceipt, NewChannel

_PERMISSIONS = frozenset(
    {
        Permission.READ_PROJECTS,
        Permission.CREATE_SESSION,
        Permission.READ_SESSION,
        Permission.MANAGE_SESSION,
        Permission.DELETE_SESSION,
        Permission.MANAGE_MEMBERS,
        Permission.POST_MESSAGE,
        Permission.ASSIGN,
    }
)


class Channel(BaseModel):
    id: str
    """A channel that is added again under its old name has a new one, and so no old threads."""
    secret: str
    settings: NewChannel

    @property
    def caller(self) -> Caller:
        return Caller(self.id, _PERMISSIONS, "channel", instance_id=self.settings.name)


class Thread(BaseModel):
    session_id: str


class Outbox(BaseModel):
    """How far one session's messages have been sent. So none is sent twice, whatever asks."""

    thread: str
    sent_seq: int = 0
    failures: int = 0
    failing_since: float | None = None
    retry_at: float = 0
    last_error: str | None = None
    given_up: int = 0
    """How many of its replies were never taken."""


class Awaited(BaseModel):
    """A message whose replies haven't all been sent."""

    channel: str
    channel_id: str
    session_id: str
    message_id: str


class Receipt(BaseModel):
    """Kept for as long as its request could be replayed."""

    reply: ChannelReceipt
    expires_at: float


class Store:
    def __init__(self, host: PluginHost) -> None:
        self.channels = host.records("channels", Channel, encrypted=True)
        self.threads = host.records("threads", Thread)
        self.outboxes = host.records("outboxes", Outbox)
        self.awaited = host.records("awaited", Awaited)
        self.receipts = host.records("receipts", Receipt)

    def forget(self, channel: Channel) -> None:
        self.channels.remove(channel.settings.name)
        for records in (self.awaited, self.outboxes, self.threads, self.receipts):
            for key, _ in records.items(f"{channel.id}/"):
                records.remove(key)
