"""Sending what is said in a channel's sessions to its reply URL, in order and at least once."""

import functools
import logging
import random
import time

import anyio
import httpx

from meshkit.client import Client, NotFound
from meshkit.wire import Message
from meshkit_host.plugins import PluginHost
from meshkit_plugins._teams import messages_after
from meshkit_plugins.webhook._records import Awaited, Channel, Outbox, Store
from meshkit_plugins.webhook._shapes import ChannelReply
from meshkit_plugins.webhook._signatures import TOLERANCE_SECONDS, signed_headers

FIRST_PAUSE, LONGEST_PAUSE = 1.0, 600.0
GIVE_UP_SECONDS = 24 * 3600
_REQUEST_SECONDS = 15
_UNACCEPTABLE = (400, 413, 422)
"""The receiver won't ever take this reply, and those behind it shouldn't wait a day."""

log = logging.getLogger("meshkit.webhook")
_tls = functools.cache(httpx.create_ssl_context)


async def send_replies(host: PluginHost) -> None:
    """One task for each session with replies to come, so that a slow receiver delays no other."""
    store, busy = Store(host), set[str]()

    async def serve(first: Awaited) -> None:
        try:
            await _Sender(host, store, first).run()
        finally:
            busy.discard(first.session_id)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(_expire_receipts, store)
        async for _ in store.awaited.changes():
            for _, awaited in store.awaited.items():
                if awaited.session_id not in busy:
                    busy.add(awaited.session_id)
                    tasks.start_soon(serve, awaited)


async def _expire_receipts(store: Store) -> None:
    while True:
        await anyio.sleep(TOLERANCE_SECONDS)
        for key, receipt in store.receipts.items():
            if receipt.expires_at < time.time():
                store.receipts.remove(key)
                await anyio.lowlevel.checkpoint()


class _Sender:
    def __init__(self, host: PluginHost, store: Store, first: Awaited) -> None:
        self._host = host
        self._store = store
        self._channel_name = first.channel
        self._session_id = first.session_id
        self._key = f"{first.channel_id}/{first.session_id}"

    async def run(self) -> None:
        while waiting := self._store.awaited.items(f"{self._key}/"):
            key, awaited = waiting[0]
            channel = self._store.channels.get(self._channel_name)
            if channel and channel.id == awaited.channel_id:
                async with self._host.client(channel.caller) as client:
                    await self._follow(client, channel, awaited.message_id)
            self._store.awaited.remove(key)

    async def _follow(self, client: Client, channel: Channel, message_id: str) -> None:
        seen, settled = 0, False
        while not settled and (outbox := self._store.outboxes.get(self._key)):
            try:
                fan_out = await client.deliveries.poll(self._session_id, message_id, seen=seen)
                messages = await messages_after(client, self._session_id, outbox.sent_seq)
            except NotFound:
                return
            seen, settled = len(fan_out.replies), fan_out.settled
            for message in messages:
                if message.producer.kind != "channel":
                    await self._send(channel, message)

    async def _send(self, channel: Channel, message: Message) -> None:
        while (outbox := self._store.outboxes.get(self._key)) and outbox.sent_seq < message.seq:
            # No pause is that long, unless the clock has stepped back.
            if 0 < (pause := outbox.retry_at - time.time()) <= LONGEST_PAUSE:
                await anyio.sleep(pause)
                continue  # The channel may have been removed meanwhile.
            status, error = await _post(channel, _as_reply(channel, outbox, message))
            later = _after_failure(outbox, error) if error and status not in _UNACCEPTABLE else None
            if error:
                fields = {"channel": self._channel_name, "messageId": message.id, "cause": error}
                log.warning("reply failed" if later else "reply given up", extra={"fields": fields})
            given_up = outbox.given_up + bool(error)
            past = Outbox(thread=outbox.thread, sent_seq=message.seq, given_up=given_up)
            self._record(later or past)

    def _record(self, outbox: Outbox) -> None:
        self._store.outboxes.update(
            self._key, lambda current: current if current.sent_seq > outbox.sent_seq else outbox
        )


def _after_failure(outbox: Outbox, error: str) -> Outbox | None:
    now = time.time()
    if now - (since := outbox.failing_since or now) >= GIVE_UP_SECONDS:
        return None
    pause = min(FIRST_PAUSE * 2 ** min(outbox.failures, 20), LONGEST_PAUSE)
    return Outbox(
        thread=outbox.thread,
        sent_seq=outbox.sent_seq,
        failures=outbox.failures + 1,
        failing_since=since,
        retry_at=now + pause * random.uniform(0.75, 1),
        last_error=error,
        given_up=outbox.given_up,
    )


def _as_reply(channel: Channel, outbox: Outbox, message: Message) -> ChannelReply:
    return ChannelReply(
        channel=channel.settings.name,
        thread=outbox.thread,
        session_id=message.session_id,
        message_id=message.id,
        reply_to_message_id=message.reply_to_message_id,
        sender=message.producer.agent_display_name,
        text=message.text,
    )


async def _post(channel: Channel, reply: ChannelReply) -> tuple[int | None, str | None]:
    """The status, and the error if it failed. No redirect is followed, and no body read."""
    url, body = str(channel.settings.reply_url), reply.model_dump_json().encode()
    headers = signed_headers(channel.secret, reply.message_id, body, now=time.time())
    headers["content-type"] = "application/json"
    try:
        with anyio.fail_after(_REQUEST_SECONDS):
            async with (
                httpx.AsyncClient(verify=_tls(), timeout=None) as http,
                http.stream("POST", url, content=body, headers=headers) as response,
            ):
                status = response.status_code
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as exc:
        return None, type(exc).__name__  # Its text may quote the URL, which may hold a secret.
    return status, None if response.is_success else f"status {status}"
