"""Joining a runtime's conversation where it now is."""

import sys

import meshkit as mk
from meshkit import LiveCursor, Stream
from meshkit.client import RemoteAgent
from meshkit.wire import MAX_POSITION, MeshSession
from meshkit_host.cli._errors import CommandError
from meshkit_host.cli._launching.target import NamedMember
from meshkit_host.cli._output import note, print_json
from meshkit_host.cli._safety import safe_line
from meshkit_host.cli._transcript import Transcript

_RECAP = 20


async def join(remote: RemoteAgent) -> tuple[list[mk.Event], Stream[mk.Frame]]:
    """Return the latest few events, and the stream of all that follows them."""
    if (epoch := await remote._routes.current_epoch()) is None:
        return [], remote.observe(append=True)
    page = await remote.page(before=str(LiveCursor(epoch, MAX_POSITION)), limit=_RECAP)
    cursor = page.frames[0].cursor if page.frames else str(LiveCursor(epoch, 0))
    timeline = mk.Timeline()
    timeline.apply(mk.Ready(epoch, cursor))
    timeline.prepend(page)
    if len(page.events) < _RECAP and page.next_cursor:
        try:
            timeline.prepend(await remote.page(before=page.next_cursor, limit=_RECAP))
        except mk.HistoryError as exc:
            note(safe_line(f"Its earlier turns can't be shown: {exc}"), style="yellow")
    return timeline.events[-_RECAP:], remote.observe(after=cursor, append=True)


async def follow(target: NamedMember, runtime: MeshSession, *, as_json: bool) -> None:
    """Print what it does until it ends, and take no control."""
    async with target.client.connect(runtime) as remote:
        note(safe_line(f"Observing {target} ({runtime.id})"), style="dim")
        if as_json:
            async for event in remote.events():
                print_json(event)
        else:
            transcript = Transcript(sys.stdout, sys.stderr, prompts=True)
            recap, frames = await join(remote)
            for event in recap:
                transcript.show(event)
            async for frame in frames:
                for operation in frame.operations if isinstance(frame, mk.Patch) else ():
                    transcript.apply(operation)
            transcript.end_line(sys.stdout)
    await report_ending(target, runtime)


async def report_ending(target: NamedMember, runtime: MeshSession) -> None:
    """Say how a runtime ended, and raise if it failed."""
    ended = await target.client.runtimes.get(runtime.id, session=runtime.session_id)
    if (ending := ended.lifecycle.termination) and ending.error:
        raise CommandError(f"{target} has ended: {safe_line(ending.error.message, 400)}")
    note(safe_line(f"{target} has stopped. To go on: {target.command('launch')}"))
