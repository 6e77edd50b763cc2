"""Finds what there is to observe of a runtime, whether it runs or has ended."""

from contextlib import suppress

from anyio.to_thread import run_sync
from cachetools import LRUCache

from meshkit import InvalidCursor, LiveCursor, parse_cursor
from meshkit.hosting import Feed, Journal
from meshkit.wire import Connected, ConnectionSnapshot, Disconnected
from meshkit_host._base.settings import Settings
from meshkit_host._rules.agents.providers import Providers
from meshkit_host._rules.runtimes.launch_plans import plan_with_secrets, prepare_history
from meshkit_host._rules.runtimes.lifecycle import epoch_of
from meshkit_host._running.hosted import reason_for
from meshkit_host._running.supervisor import Supervisor
from meshkit_host._store.database import Database
from meshkit_host._store.tables.runtimes import RuntimeRow


class Feeds:
    """Gives the feed of any runtime: its own while it runs here, or else one made from its row."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        journal: Journal,
        providers: Providers,
        runtimes: Supervisor,
    ) -> None:
        self._home = settings.home
        self._database = database
        self._journal = journal
        self._providers = providers
        self._runtimes = runtimes
        # A feed remembers the stretch of history that is being paged, which is dear to read again.
        self._unhosted: LRUCache[tuple[str, int], Feed] = LRUCache(8)

    def connection(self, row: RuntimeRow) -> ConnectionSnapshot:
        hosted = self._runtimes.find(row.id)
        if hosted is None or row.state != "active":
            # An ending that isn't in the records yet will raise their revision by just one.
            unrecorded = hosted is None and row.state != "terminal"
            return Disconnected(
                mesh_session_id=row.id,
                provider=row.provider,
                revision=row.revision + unrecorded,
            )
        return Connected(
            mesh_session_id=row.id,
            provider=row.provider,
            observation_epoch=epoch_of(row),
            events_before=hosted.feed.events_before(hosted.feed.window()),
            revision=row.revision,
        )

    async def for_pages(self, row: RuntimeRow) -> Feed:
        """Return a feed to page. An ended runtime's pages are all of settled history."""
        if hosted := self._runtimes.find(row.id):
            return hosted.feed
        if (feed := self._unhosted.get((row.id, row.revision))) is None:
            with self._database.read() as tx:
                plan = plan_with_secrets(tx, row)
            found = await run_sync(prepare_history, plan, self._providers, self._home)
            feed = Feed(
                row.id,
                found.adapter,
                found.launch,
                self._journal,
                conversation=row.conversation,
                established=row.established,
            )
            self._unhosted[row.id, row.revision] = feed
        if self._runtimes.views.termination(row) is None:  # Another host is writing it.
            return feed.of_epoch(epoch_of(row))
        return feed

    async def for_stream(
        self, row: RuntimeRow, after: str | None, epoch_id: str | None = None
    ) -> Feed | None:
        """Return a feed to stream, if there is anything to stream.

        An epoch that is over streams only if it is named, or to a reader cut off before its end.
        """
        earlier = epoch_id not in (None, row.epoch)
        if (hosted := self._runtimes.find(row.id)) and not earlier:
            return hosted.feed
        if not (epoch_id or self._falls_short(after, epoch_of(row))):
            return None
        closed = "this epoch is over" if earlier else self.why_ended(row)
        feed = await self.for_pages(row)
        return feed.of_epoch(epoch_id or epoch_of(row), closed=closed)

    def why_ended(self, row: RuntimeRow) -> str:
        termination = self._runtimes.views.termination(row)
        return reason_for(termination) if termination else "runtime stopped"

    def _falls_short(self, after: str | None, epoch_id: str) -> bool:
        with suppress(InvalidCursor):
            cursor = parse_cursor(after or "")
            if isinstance(cursor, LiveCursor) and cursor.epoch == epoch_id:
                return cursor.position < self._journal.span(epoch_id)[1]
        return False
