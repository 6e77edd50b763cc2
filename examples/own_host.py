"""A small host of your own: it serves one agent over HTTP, and carries on after a crash.

Usage: own_host.py FOLDER [PROVIDER]. It keeps its state in FOLDER, and listens on FOLDER/socket.

    POST /input                       the body is a prompt
    GET  /stream/VIEW?after=CURSOR    a frame on each line; VIEW is `convenience` or `raw`
    GET  /events/VIEW?before=CURSOR   a page of what came earlier
"""

import json
import sys
from contextlib import asynccontextmanager, closing
from pathlib import Path

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

import meshkit as mk
from meshkit.hosting import Epoch, Listener, Program, Runtime, SqliteJournal, end_open_turn


class Host(Listener):
    def __init__(self, folder: Path, provider: str):
        self.folder, self.provider, self.file = folder, provider, folder / "state.json"
        self.state = json.loads(self.file.read_text()) if self.file.exists() else {}

    def save(self, **changes):
        self.state |= changes
        (draft := self.file.with_suffix(".new")).write_text(json.dumps(self.state))
        draft.replace(self.file)

    def turn_ended(self, turn):
        # A provider may store nothing until a turn completes, so there is nothing to resume before.
        if turn.outcome == "completed":
            self.save(conversation=self.runtime.process.conversation)

    @asynccontextmanager
    async def lifespan(self, app):
        conversation = self.state.get("conversation")
        program = Program.prepare(self.provider, resume=conversation)
        with closing(SqliteJournal(self.folder / "journal.db")) as journal:
            if last := self.state.get("epoch"):
                end_open_turn(Epoch(journal, last), "the host died", conversation=conversation)
            self.runtime = Runtime("agent", program.adapter, program.launch, journal)
            process = self.runtime.next_process(listener=self, approvals="deny")
            self.save(epoch=process.epoch.id)  # Before it can write, for the next start to find.
            await process.start()
            try:
                yield
            finally:
                await self.runtime.stop()

    async def send(self, request):
        await self.runtime.process.send((await request.body()).decode(errors="replace"))
        return Response(status_code=202)

    async def stream(self, request):
        feed, after = self.runtime.feed, request.query_params.get("after")
        cursor = after and mk.parse_cursor(after)
        if isinstance(cursor, mk.LiveCursor) and cursor.epoch != self.state["epoch"]:
            # A reader from before the restart gets the rest of its epoch, and then an end.
            feed = feed.of_epoch(cursor.epoch, closed="the host has restarted")
        observe = feed.observe_raw if request.path_params["view"] == "raw" else feed.observe
        lines = (msgspec.json.encode(frame) + b"\n" async for frame in observe(after=after))
        return StreamingResponse(lines, media_type="application/jsonl")

    async def page(self, request):
        feed = self.runtime.feed
        read = feed.raw_page if request.path_params["view"] == "raw" else feed.page
        page = await read(before=request.query_params.get("before"))
        return Response(msgspec.json.encode(page), media_type="application/json")


def refuse(request, error):
    return PlainTextResponse(str(error), status_code=400)


def serve(folder: Path, provider: str = "demo"):
    folder.mkdir(mode=0o700, exist_ok=True)  # Whoever can reach the socket commands the agent.
    host = Host(folder, provider)
    routes = [
        Route("/input", host.send, methods=["POST"]),
        Route("/stream/{view}", host.stream),
        Route("/events/{view}", host.page),
    ]
    handlers = {mk.MeshkitError: refuse}
    app = Starlette(routes=routes, lifespan=host.lifespan, exception_handlers=handlers)
    uvicorn.run(app, uds=str(folder / "socket"), log_level="warning", timeout_graceful_shutdown=1)


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(Path(sys.argv[1]), *sys.argv[2:])
    else:
        print(__doc__)
