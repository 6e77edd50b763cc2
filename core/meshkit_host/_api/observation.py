"""The routes that stream and page what a runtime does."""

from typing import Annotated

from fastapi import Depends, Query

from meshkit import EventPage, Frame, History, RawFrame, RawPage
from meshkit.wire import ConnectionSnapshot, EpochList
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._api.runtime_scope import RUNTIME_PATH, OwnedRuntime, ThisRuntime
from meshkit_host._base.errors import RecordNotFound
from meshkit_host._base.permissions import Permission
from meshkit_host._http.cursors import ResumeCursor
from meshkit_host._http.observation_streams import FeedSubscriber, ended
from meshkit_host._http.openapi import StructResponse, replies_with, streams
from meshkit_host._http.sse import EventStream
from meshkit_host._rules.runtimes.lifecycle import ended_epochs, epoch_of

routes = router(RUNTIME_PATH, "observation")
_OBSERVE = [needs(Permission.OBSERVE)]
_Limit = Annotated[int, Query(ge=1, le=History.MAX_PAGE)]


async def _named_epoch(
    host: ThisHost,
    runtime_row: ThisRuntime,
    epoch: Annotated[
        str | None, Query(description="Stream this epoch, or the `latest`, even if it is over.")
    ] = None,
) -> str | None:
    if epoch in ("latest", runtime_row.epoch):
        return epoch_of(runtime_row)
    if epoch is not None:
        with host.database.read() as tx:
            if epoch not in ended_epochs(tx, runtime_row):
                raise RecordNotFound("this runtime has no such epoch; list its epochs")
    return epoch


_NamedEpoch = Annotated[str | None, Depends(_named_epoch)]


@routes.get("/epochs", dependencies=_OBSERVE)
async def list_epochs(host: ThisHost, runtime_row: ThisRuntime) -> EpochList:
    with host.database.read() as tx:
        return EpochList(epochs=ended_epochs(tx, runtime_row))


@routes.get("/connection", dependencies=_OBSERVE)
async def get_connection(host: ThisHost, runtime_row: OwnedRuntime) -> ConnectionSnapshot:
    """Return whether a runtime is connected, and in which epoch.

    Of two snapshots, the one with the higher `revision` is the later.
    """
    return host.feeds.connection(runtime_row)


@routes.get("/stream/raw", dependencies=_OBSERVE, **streams(RawFrame))
async def stream_raw(
    host: ThisHost, runtime_row: OwnedRuntime, after: ResumeCursor, epoch: _NamedEpoch
) -> EventStream:
    if (feed := await host.feeds.for_stream(runtime_row, after, epoch)) is None:
        return EventStream(host.subscribers, ended())
    reader = FeedSubscriber(feed, after)
    return EventStream(host.subscribers, reader.raw(host.raw_encoder), behind=reader.behind)


@routes.get("/stream/convenience", dependencies=_OBSERVE, **streams(Frame))
async def stream_convenience(
    host: ThisHost,
    runtime_row: OwnedRuntime,
    after: ResumeCursor,
    epoch: _NamedEpoch,
    append: bool = False,
) -> EventStream:
    """Stream a runtime's events.

    With `append`, text that grows comes as `append` operations, and not as whole upserts.
    """
    if (feed := await host.feeds.for_stream(runtime_row, after, epoch)) is None:
        return EventStream(host.subscribers, ended(host.feeds.why_ended(runtime_row)))
    reader = FeedSubscriber(feed, after)
    return EventStream(host.subscribers, reader.convenience(append=append), behind=reader.behind)


@routes.get("/events/raw", dependencies=_OBSERVE, **replies_with(RawPage))
async def page_raw(
    host: ThisHost, runtime_row: ThisRuntime, before: str | None = None, limit: _Limit = 20
) -> StructResponse:
    feed = await host.feeds.for_pages(runtime_row)
    return StructResponse(await feed.raw_page(before=before, limit=limit))


@routes.get("/events/sources", dependencies=_OBSERVE, **replies_with(RawPage))
async def get_event_sources(
    host: ThisHost, runtime_row: ThisRuntime, source: Annotated[list[str], Query(max_length=2)]
) -> StructResponse:
    """Return the records behind an event.

    Give each `cursor` or `providerIdentity` of its provenance.
    """
    feed = await host.feeds.for_pages(runtime_row)
    return StructResponse(await feed.records_behind(epoch_of(runtime_row), source))


@routes.get("/events/convenience", dependencies=_OBSERVE, **replies_with(EventPage))
async def page_convenience(
    host: ThisHost, runtime_row: ThisRuntime, before: str | None = None, limit: _Limit = 20
) -> StructResponse:
    feed = await host.feeds.for_pages(runtime_row)
    return StructResponse(await feed.page(before=before, limit=limit))
