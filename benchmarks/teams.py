"""A project's session of 100,000 messages beside one of 1,000, each on a host of its own.

One member has read them all. The other has read none, so each still waits for it as a delivery.
"""

import statistics
import time
from contextlib import closing, contextmanager

from benchmarks.host_servers import meshkit_serve
from benchmarks.measure import heading, row
from meshkit._base.ids import new_id, now
from meshkit_host._store.database import Database
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.events import session_events
from meshkit_host._store.tables.messages import messages
from meshkit_host._store.tables.sessions import sessions

LARGE, SMALL, CALLS = 100_000, 1000, 50
TEXT = "An ordinary message of a few words. " * 5


def fill(path, session, states, count):
    """Write the rows that posting would have, since that many posts take many minutes."""
    ids, at = [new_id("msg") for _ in range(count)], now()
    common = {"session_id": session, "created_at": at}
    message = common | {"role": "user", "text": TEXT, "producer": {"kind": "user"}}
    delivery = common | {"starts_turn": False, "hops": 0, "updated_at": at}
    with closing(Database(path)) as database, database.write() as tx:
        logged = tx.one(sessions.select().filter_by(id=session)).last_event_seq
        event = {"session_id": session, "type": "message.created", "at": at}
        rows = {messages: [], session_events: [], deliveries: []}
        for seq, name in enumerate(ids, 1):
            rows[messages].append(message | {"id": name, "seq": seq})
            rows[session_events].append(
                event | {"id": new_id("evt"), "seq": logged + seq, "payload": {"messageId": name}}
            )
            about = delivery | {"message_id": name, "message_seq": seq}
            rows[deliveries] += [
                about | {"id": new_id("deliv"), "member_id": member, "state": state}
                for member, state in states.items()
            ]
        for table, values in rows.items():
            tx.execute(table.insert(), values)
        counts = {"last_message_seq": count, "last_event_seq": logged + count}
        tx.execute(sessions.update().filter_by(id=session).values(counts))
    return ids


@contextmanager
def session_of(count):
    """Gives what there is to time in it."""
    with meshkit_serve() as (_, home, _, client):
        yield operations(client, home / ".meshkit" / "records.db", count)


def operations(client, records, count):
    client.agents.put("demo", provider="demo")
    session = client.projects.create_session(client.projects.create("project").id, "session").id
    ada, bob = (client.members.add(session, "demo", name=name).member.id for name in ("ada", "bob"))
    ids = fill(records, session, {ada: "consumed", bob: "queued"}, count)

    def ask():
        found = client.deliveries.fan_out(
            session, client.sessions.post(session, "@ada [[say yes]]"), wait=True
        )
        assert [reply.text for reply in found.replies] == ["yes"], found

    return {
        "Post, and get a member's answer": ask,
        "A page from the middle": lambda: client.sessions.messages(session, before=ids[count // 2]),
        "A page of deliveries": lambda: client.deliveries.list(session),
    }


def milliseconds(operation):
    began = time.perf_counter()
    operation()
    return (time.perf_counter() - began) * 1000


def main():
    heading(f"A session of {LARGE:,} messages", f"at {SMALL:,}")
    with session_of(LARGE) as large, session_of(SMALL) as small:
        for name in large:
            # Call by call in turn, so that a change in load hits both alike.
            pairs = [(milliseconds(large[name]), milliseconds(small[name])) for _ in range(CALLS)]
            ours, theirs = map(statistics.median, zip(*pairs, strict=True))
            row(f"{name}, ms", ours, theirs, "at most", 2)
