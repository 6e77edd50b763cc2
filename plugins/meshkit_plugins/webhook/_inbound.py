"""From a verified request to a message. Every step may be repeated, after a crash too."""

import hashlib
import time

from meshkit.client import Client, NotFound
from meshkit.wire import OriginHint
from meshkit_plugins._teams import open_session, question_answered_by
from meshkit_plugins.webhook._records import Awaited, Channel, Outbox, Receipt, Store, Thread
from meshkit_plugins.webhook._shapes import ChannelMessage, ChannelReceipt
from meshkit_plugins.webhook._signatures import TOLERANCE_SECONDS

_ORIGIN = OriginHint(surface="im", client="webhook")


async def receive(
    client: Client, store: Store, channel: Channel, webhook_id: str, message: ChannelMessage
) -> ChannelReceipt:
    # The message's key stops a repeat for as long as the session lasts. The receipt stops a replay
    # from starting the thread anew once that session is closed.
    if receipt := store.receipts.get(receipt_key := f"{channel.id}/{webhook_id}"):
        return receipt.reply
    session_id = await _session_of(client, store, channel, message.thread)
    store.outboxes.add(f"{channel.id}/{session_id}", Outbox(thread=message.thread))
    message_id = await client.sessions.post(
        session_id,
        message.text,
        reply_to=await question_answered_by(client, session_id, message.text),
        key=f"webhook:{webhook_id}",
        guidance=channel.settings.guidance,
    )
    awaited = Awaited(
        channel=channel.settings.name,
        channel_id=channel.id,
        session_id=session_id,
        message_id=message_id,
    )
    store.awaited.add(f"{channel.id}/{session_id}/{message_id}", awaited)
    reply = ChannelReceipt(session_id=session_id, message_id=message_id)
    expires_at = time.time() + 2 * TOLERANCE_SECONDS
    store.receipts.add(receipt_key, Receipt(reply=reply, expires_at=expires_at))
    return reply


async def _session_of(client: Client, store: Store, channel: Channel, thread: str) -> str:
    key = f"{channel.id}/{hashlib.sha256(thread.encode()).hexdigest()}"
    if (known := store.threads.get(key)) and await _is_open(client, known.session_id):
        return known.session_id
    settings = channel.settings
    project, title = await client.projects.get(settings.project), f"{settings.name} {thread}"
    new = Thread(
        session_id=await open_session(client, project, settings.agents, title=title, origin=_ORIGIN)
    )
    store.threads.add(key, new)
    chosen = store.threads.update(key, lambda current: new if current == known else current) or new
    if chosen != new:  # Another request of this thread came first.
        await client.sessions.remove(new.session_id)
    return chosen.session_id


async def _is_open(client: Client, session_id: str) -> bool:
    try:
        return not (await client.sessions.get(session_id)).archived
    except NotFound:
        return False
