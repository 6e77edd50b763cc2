"""Finds what there is to observe of a runtime, whether it runs or has ended."""

import copy
from contextlib import suppress

from anyio.to_thread import run_sync
from cachetools import LRUCache

from meshkit import InvalidCursor, LiveCursor, parse_cursor
from meshkit._journal.epoch import Epoch
from meshkit._journal.protocol import Journal
from meshkit._reading.feed import Feed
from meshkit.wire import Connected, ConnectionSnapshot, Disconnected
from meshkit_host._base.settings import Settings
from meshkit_host._rules.agents.providers import Providers
from meshkit_host._rules.runtimes.launch_plans import plan_of, prepare_history
from meshkit_host._running.hosted import reason_for
from meshkit_host._running.supervisor import Supervisor
from meshkit_host._store.database import Row


class Feeds:
    def __init__(
        self, settings: Settings, journal: Journal, providers: Providers, runtimes: Supervisor
    ) -> None:
        self._home = settings.home
        self._journal = journal
        self._providers = providers
        self._runtimes = runtimes
        # A feed remembers the stretch of history that is being paged, which is dear to read again.
        self._unhosted: LRUCache[tuple[str, int], Feed] = LRUCache(8)

    def connection(self, runtime: Row) -> ConnectionSnapshot:
        hosted = self._runtimes.find(runtime.id)
        if hosted is None or runtime.state != "active":
            # An ending that isn't in the records yet will raise their revision by just one.
            unrecorded = hosted is None and runtime.state != "terminal"
            return Disconnected(
                mesh_session_id=runtime.id,
                provider=runtime.provider,
                revision=runtime.revision + unrecorded,
            )
        return Connected(
            mesh_session_id=runtime.id,
            provider=runtime.provider,
            observation_epoch=runtime.epoch,
            events_before=hosted.feed.events_before(hosted.feed.window()),
            revision=runtime.revision,
        )

    async def for_pages(self, runtime: Row) -> Feed:
        """An ended runtime has no current epoch, so all its pages are of settled history."""
        if hosted := self._runtimes.find(runtime.id):
            return hosted.feed
        if (feed := self._unhosted.get((runtime.id, runtime.revision))) is None:
            found = await run_sync(prepare_history, plan_of(runtime), self._providers, self._home)
            feed = Feed(runtime.id, found.adapter, found.launch, self._journal)
            feed.conversation, feed.established = runtime.conversation, runtime.established
            feed.close(self.why_ended(runtime))
            self._unhosted[runtime.id, runtime.revision] = feed
        if self._runtimes.views.termination(runtime) is None:  # Another host is writing it.
            feed = copy.copy(feed)
            feed.epoch = Epoch(self._journal, runtime.epoch)
        return feed

    async def for_stream(
        self, runtime: Row, after: str | None, epoch_id: str | None = None
    ) -> Feed | None:
        """An epoch that is over streams only if named, or to a reader cut off before its end."""
        earlier = epoch_id not in (None, runtime.epoch)
        if (hosted := self._runtimes.find(runtime.id)) and not earlier:
            return hosted.feed
        epoch = Epoch(self._journal, epoch_id or runtime.epoch)
        if not (epoch_id or _falls_short(after, epoch)):
            return None
        feed = copy.copy(await self.for_pages(runtime))
        feed.epoch = epoch
        if earlier:
            feed.closed = "this epoch is over"
        epoch.end()
        return feed

    def why_ended(self, runtime: Row) -> str:
        termination = self._runtimes.views.termination(runtime)
        return reason_for(termination) if termination else "runtime stopped"


def _falls_short(after: str | None, epoch: Epoch) -> bool:
    with suppress(InvalidCursor):
        cursor = parse_cursor(after or "")
        if isinstance(cursor, LiveCursor) and cursor.epoch == epoch.id:
            return cursor.position < epoch.head
    return False
