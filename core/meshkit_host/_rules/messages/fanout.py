"""Who gets a message, and for whom it starts a turn.

Every bound member but its author gets it. A person's starts a turn for those whom it mentions and
for the member that it replies to, or for all if it addresses nobody. A member's does only for those
whom it mentions.
"""

import difflib
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from meshkit.wire import Message, Producer, new_id
from meshkit_host._base.errors import Invalid
from meshkit_host._rules.messages.deliveries import DUE, IN_FLIGHT, STARTS_TURN
from meshkit_host._rules.messages.mentions import Mentions, Named, find_mentions
from meshkit_host._rules.messages.pages import count_messages, get_message
from meshkit_host._rules.teams.bindings import BoundRow, get_bound, get_working, list_bound
from meshkit_host._rules.teams.members import roster
from meshkit_host._store.database import Transaction
from meshkit_host._store.tables.deliveries import deliveries
from meshkit_host._store.tables.inputs import inputs
from meshkit_host._store.tables.runtimes import runtimes

MAX_HOPS = 8
"""How many members in a row may start each other's turns before a person must speak."""
_MOST_NAMED = 10


@dataclass(frozen=True)
class MessageAuthor:
    producer: Producer
    cause: str | None = None
    hops: int = 0


def author_of(tx: Transaction, session_id: str, producer: Producer) -> MessageAuthor:
    """Return who wrote a message, and what caused it.

    Who a runtime speaks for, and in which turn, comes from the records and never from it.
    """
    if producer.mesh_session_id is None:
        return MessageAuthor(producer)
    runtime_row = tx.find(runtimes.select().filter_by(id=producer.mesh_session_id))
    if runtime_row is None or runtime_row.member_id is None:
        return MessageAuthor(producer)
    member, batch = (
        get_bound(tx, session_id, runtime_row.member_id),
        running_input(tx, runtime_row.id),
    )
    starters = deliveries.select().where(STARTS_TURN).order_by(deliveries.c.seq.desc())
    if batch:
        triggers = tx.rows(starters.filter_by(batch=batch))
    else:  # A turn that the provider began by itself carries on the chain of the last one.
        own = starters.filter_by(member_id=member.id, session_id=session_id, state="consumed")
        triggers = tx.rows(own.limit(1))
    hops = [trigger.hops for trigger in triggers]
    attribution = {
        "project_member_id": member.id,
        "agent_name": member.agent_name,
        "agent_display_name": member.display_name,
        "delivery_id": triggers[0].id if triggers else None,
    }
    before = 0 if 0 in hops else max(hops, default=0)
    return MessageAuthor(producer.model_copy(update=attribution), batch, before + 1)


def running_input(tx: Transaction, runtime_id: str) -> str | None:
    own = sa.select(inputs.c.id).filter_by(runtime_id=runtime_id)
    return tx.execute(own.where(inputs.c.state.in_(("sent", "running")))).scalar()


def in_flight(runtime_id: str) -> sa.ColumnElement[bool]:
    return IN_FLIGHT & (deliveries.c.runtime_id == runtime_id)


def fan_out(
    tx: Transaction,
    project_id: str,
    message: Message,
    author: MessageAuthor,
    *,
    to: Collection[str] | None,
    guidance: str | None,
) -> list[str]:
    """Make a message's deliveries. Returns what the session should be told about them."""
    if message.role == "system" and to is None:
        return []
    speaker = message.producer.project_member_id
    able = [m for m in list_bound(tx, message.session_id) if not m.bar and m.id != speaker]
    present, notices = {member.id for member in able}, []
    if to is None:
        to, unknown = _addressees(tx, project_id, message, able)
        notices += [_no_such_member(unknown, able, alone=not to)] if unknown else []
    if absent := set(to) - present - {speaker}:
        names = [member.display_name for member in roster(tx, project_id) if member.id in absent]
        if len(names) < len(absent):
            raise Invalid("`to` takes ids of this project's members; see its roster")
        notices.append(f"Not delivered to {', '.join(names)}: not active in this session.")
    wanted = present.intersection(to)
    if wanted and author.hops > MAX_HOPS:
        notices.append(_HOP_LIMIT)
        wanted = set()
    _queue(tx, message, author, [member.id for member in able], wanted, guidance=guidance)
    return notices


def deliver_privately(tx: Transaction, message: Message, member_id: str) -> bool:
    """Send one member a message that isn't among the session's. Its `seq` is of no account.

    Returns whether it starts a turn, which past the hop limit it doesn't.
    """
    get_working(tx, message.session_id, member_id)
    author = author_of(tx, message.session_id, message.producer)
    place = {"producer": author.producer, "seq": count_messages(tx, message.session_id)}
    wanted = [member_id] if author.hops <= MAX_HOPS else []
    _queue(tx, message.model_copy(update=place), author, [member_id], wanted, private=True)
    return bool(wanted)


_HOP_LIMIT = (
    f"Members have started each other's turns {MAX_HOPS} times in a row, so this mention started "
    "none. Write to them to carry on."
)


def mentioned_in(tx: Transaction, project_id: str, session_id: str, text: str) -> Mentions:
    """Find a text's mentions. Of two members with one name, the one in the session is meant."""
    if "@" not in text:
        return Mentions(set(), [])
    everyone = roster(tx, project_id)
    found = find_mentions(text, (Named(m.id, m.display_name, m.agent_name) for m in everyone))
    here = {m.id: m.display_name.casefold() for m in list_bound(tx, session_id) if not m.bar}
    taken = {here[member_id] for member_id in found.member_ids & here.keys()}
    namesakes = {m.id for m in everyone if m.id not in here and m.display_name.casefold() in taken}
    return found._replace(member_ids=found.member_ids - namesakes)


def _addressees(
    tx: Transaction, project_id: str, message: Message, able: Sequence[BoundRow]
) -> tuple[set[str], list[str]]:
    """Return whom a message addresses by itself, and the mentions in it that name nobody."""
    to, unknown, everyone = mentioned_in(tx, project_id, message.session_id, message.text)
    if message.producer.kind not in ("user", "channel"):
        # An agent's text is full of other uses of `@`, so only a near miss is worth a notice.
        names = [member.display_name.casefold() for member in able]
        near = (
            one for one in unknown[:_MOST_NAMED] if difflib.get_close_matches(one, names, 1, 0.75)
        )
        return to, list(near)
    if reply_to := message.reply_to_message_id:
        author = get_message(tx, message.session_id, reply_to).producer.project_member_id
        to |= {author} if author else set()
    if everyone or not (to or unknown):
        to |= {member.id for member in able}
    return to, unknown


def _no_such_member(unknown: Sequence[str], able: Sequence[BoundRow], *, alone: bool) -> str:
    asked = ", ".join(f"@{name[:60]}" for name in unknown[:_MOST_NAMED])
    names = ", ".join(member.display_name for member in able[:_MOST_NAMED]) or "nobody"
    more = " and others" * (len(able) > _MOST_NAMED)
    effect = ", so this started no turn" * alone
    return f"No member is called {asked}{effect}. You can mention {names}{more}."


def _queue(
    tx: Transaction,
    message: Message,
    author: MessageAuthor,
    member_ids: Sequence[str],
    wanted: Collection[str],
    *,
    guidance: str | None = None,
    private: bool = False,
) -> None:
    rows = [
        {
            "id": new_id("deliv"),
            "session_id": message.session_id,
            "member_id": member_id,
            "message_id": message.id,
            "message_seq": message.seq,
            "private_message": message.model_dump(mode="json") if private else None,
            "state": "queued",
            "starts_turn": member_id in wanted,
            "hops": author.hops,
            "cause": author.cause,
            "guidance": guidance if member_id in wanted else None,
            "created_at": message.created_at,
            "updated_at": message.created_at,
        }
        for member_id in member_ids
    ]
    tx.insert_all(deliveries, rows)
    if wanted:
        tx.notify(DUE)
