"""A request's statements and encodings don't grow with its records, or with the open streams."""

import asyncio
from contextlib import ExitStack, contextmanager

import anyio
import pytest

from meshkit_host._api import overview
from meshkit_host._base.fibers import as_fiber
from meshkit_host._http import session_feeds, state_stream
from meshkit_host._rules.audit.session_events import append_event, latest_event
from meshkit_host._rules.work import graph
from meshkit_host._store.database import Transaction
from meshkit_host._store.notifier import Notifier
from tests.host.hosting import PATIENCE, refusal
from tests.host.store.counting import counting
from tests.host.teams import Team


def add_task(team, **fields):
    return team.api.ok("POST", f"{team.path}/tasks", {"text": "Mend it", **fields})["task"]


def hand_in(team):
    task = add_task(team, review=True)
    finish = {"move": "finish", "evidence": "Checked", "expectedVersion": task["version"]}
    team.api.ok("POST", f"{team.path}/tasks/{task['id']}/move", finish)


def chain(team, length, after=()):
    tasks = list(after)
    for _ in range(length):
        tasks.append(add_task(team, dependsOn=[task["id"] for task in tasks[-1:]]))
    return tasks


def statements_of(api, rule, route):
    """How many statements a route's rule runs. The host's chores don't count."""
    statements, original = [], getattr(overview, rule)

    def counted(tx, *arguments):
        with counting(tx, statements):
            return original(tx, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overview, rule, counted)
        reply = api.ok("GET", route)
    return len(statements), reply


def test_the_inbox_takes_as_many_statements_for_many_sessions_and_reviews_as_for_one(api):
    def grow(name, count):
        team = Team(api)
        for number in range(count):
            team.add(f"{name}{number}")
            hand_in(team)

    grow("ada", 1)
    few, _ = statements_of(api, "inbox", "/v1/inbox")
    grow("bob", 3)
    grow("cy", 3)
    many, inbox = statements_of(api, "inbox", "/v1/inbox")
    assert [item["awaits"] for item in inbox["items"]] == ["review"] * 7
    assert many == few


def test_a_reviewer_whose_ceiling_forbids_reviews_leaves_them_to_a_person(api):
    team = Team(api)
    role = f"/v1/projects/{team.project}/members/{team.add('ada')}/role"
    api.ok("PUT", role, {"role": "reviewer"})
    hand_in(team)
    assert api.ok("GET", "/v1/inbox")["items"] == []
    api.add_agent("ada", "demo", ceiling=["session.read"])
    assert len(api.ok("GET", "/v1/inbox")["items"]) == 1


@pytest.mark.slow
def test_the_status_takes_as_many_statements_for_many_members_as_for_one(api):
    team = Team(api)
    team.add("ada")
    team.say("hello")
    few, _ = statements_of(api, "session_status", f"{team.path}/status")
    team.add("bob")
    team.add("cy")
    team.say("hello")
    many, status = statements_of(api, "session_status", f"{team.path}/status")
    assert len(status["members"]) == 3
    assert many == few


@contextmanager
def rows_of_the_graph():
    """Gives a list that gets every row that the graph of tasks reads."""
    read = []

    class Counting:
        def __init__(self, tx):
            self.tx = tx

        def __getattr__(self, name):
            def run(*arguments, **given):
                read.extend(rows := getattr(Transaction, name)(self.tx, *arguments, **given))
                return rows

            return run

    build = graph.Graph.__init__
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graph.Graph, "__init__", lambda self, tx, of: build(self, Counting(tx), of))
        patch.setattr(graph, "_reached", None)  # Nothing may walk the chain.
        yield read


def test_adding_to_a_chain_reads_only_the_task_and_its_prerequisite(api):
    team = Team(api)
    tasks = chain(team, 10)
    with rows_of_the_graph() as read:
        added = chain(team, 1, tasks)[-1]
    assert [blocker["id"] for blocker in added["blockers"]] == [tasks[-1]["id"]]
    assert len(read) == 3  # Two tasks, and the dependency.


def test_a_long_chain_still_cannot_be_closed_to_a_ring(api):
    team = Team(api)
    first, *_, last = chain(team, 10)
    for needed in (first, last):
        change = {"expectedVersion": first["version"], "patch": {"dependsOn": [needed["id"]]}}
        reply = api.patch(f"{team.path}/tasks/{first['id']}", json=change)
        assert refusal(reply) == (409, "DEPENDENCY_CYCLE")


def test_an_event_is_encoded_once_for_all_the_streams_of_its_session(api, monkeypatch):
    team, encoded, render = Team(api), [], state_stream._render

    def counted(tx, event, approval):
        encoded.append(event.id)
        return render(tx, event, approval)

    monkeypatch.setattr(state_stream, "_render", counted)
    with ExitStack() as opened:
        path = f"{team.path}/mesh-state/stream"
        streams = [opened.enter_context(api.events(path)) for _ in range(20)]
        for text in ("one", "two", "three"):
            add_task(team, text=text)
        heard = [stream.through('"three"')[1:] for stream in streams]
    assert len(heard[0]) == 3
    assert all(frames == heard[0] for frames in heard)
    assert len(encoded) == len(set(encoded))


def test_readers_of_one_feed_get_each_event_once_however_far_apart_they_are(api, monkeypatch):
    monkeypatch.setattr(session_feeds, "_BATCH", 2)
    session = api.new_session()

    database = api.inside(lambda host: host.database)

    def write():
        with database.write() as tx:
            append_event(tx, session, "mesh.started")
            return latest_event(tx, session).seq

    async def read_at_paces():
        feed = session_feeds._Feed(database, session, lambda *_: b"")
        for step in range(1, 22):
            write()
            for seqs in (seqs for pace, seqs in heard.items() if step % pace == 0):
                while events := await feed.after(seqs[-1]):
                    seqs += [event.seq for event in events]

    first = api.inside(lambda _: write())
    heard = {pace: [first] for pace in (1, 3, 7, 21)}
    loop = api.inside(lambda _: asyncio.get_running_loop())
    asyncio.run_coroutine_threadsafe(as_fiber(read_at_paces()), loop).result(PATIENCE)
    assert list(heard.values()) == [list(range(first, first + 22))] * 4


@pytest.mark.anyio
async def test_other_tasks_run_between_the_readers_of_a_crowded_topic():
    notifier, woken = Notifier(), []

    async def read():
        changes = notifier.changes("topic")
        await anext(changes)
        woken.append(await anext(changes))

    async with anyio.create_task_group() as tasks:
        for _ in range(100):
            tasks.start_soon(read)
        await anyio.wait_all_tasks_blocked()
        notifier.notify(["topic"])
        await anyio.lowlevel.checkpoint()
        assert 0 < len(woken) < 10
    assert len(woken) == 100
