"""`meshkit say`."""

from typing import Annotated

import anyio
import typer

from meshkit.client import Client
from meshkit.hosting import read_text
from meshkit.wire import Clarification, Delivery, FanOut, Message, Session
from meshkit_host.cli._errors import CommandError, UsageError
from meshkit_host.cli._output import JsonOption, note, print_json
from meshkit_host.cli._remote.arguments import SessionArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_session
from meshkit_host.cli._remote.printing import print_message, print_result
from meshkit_host.cli._safety import safe_line

_POLL = 2
"""A private message between members starts a turn with no reply to wake us."""


@with_client
async def say(
    client: Client,
    place: SessionArgument,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="Or -, to read it from stdin.")],
    wait: Annotated[bool, typer.Option("--wait", help="Print the replies.")] = False,
    timeout: Annotated[
        float | None, typer.Option(min=0, metavar="SECONDS", help="The longest --wait.")
    ] = None,
    reply_to: Annotated[
        str | None, typer.Option(metavar="MESSAGE", help="Its id. A reply answers a question.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Write to a session. It starts a turn for each member that it @mentions, or else for all."""
    if timeout is not None and not wait:
        raise UsageError("--timeout limits --wait; give both")
    text = read_text("the message", None) if text == "-" else text
    if not text.strip():
        raise UsageError("the message is empty; give some text")
    session = await find_session(client, place)
    message = await client.sessions.post(session.id, text, reply_to=reply_to)
    fan_out = await client.deliveries.fan_out(session.id, message)
    addressed = {
        delivery.member_instance_id
        for delivery in fan_out.deliveries
        if delivery.starts_turn and delivery.trigger_message_id == message
    }
    if wait and addressed:
        with anyio.move_on_after(timeout):
            fan_out = await _print_replies(client, session, message, as_json=as_json)
            await _require_success(client, session, fan_out)
            return
        raise CommandError(f"members are still at work after {timeout:g} s; see `meshkit status`")
    # An answer to a question that a member is blocked on reaches it within its running turn.
    unheard = not (addressed or reply_to)
    if wait and unheard:
        raise CommandError(_NOBODY)
    names = await _names(client, session, addressed)
    result = {"messageId": message, "deliveries": fan_out.deliveries}
    print_result(result, f"Posted {message}{f' for {names}' if names else ''}", as_json=as_json)
    if unheard:
        note(f"warning: {_NOBODY}", style="yellow")


_NOBODY = "the message is posted, but addresses no active member; see `meshkit member list`"


async def _print_replies(
    client: Client, session: Session, message: str, *, as_json: bool
) -> FanOut:
    """Print replies until nobody is at work on the message, and return how it stands then."""
    from meshkit_host.cli._remote.inline_approvals import inline_approvals  # Only --wait asks.

    printed: set[str] = set()
    async with inline_approvals(client, session.id) as approvals:
        fan_out = await client.deliveries.fan_out(session.id, message)
        while True:
            at_work = {one.member_instance_id for one in fan_out.deliveries if _is_under_way(one)}
            approvals.watch(at_work)
            for reply in fan_out.replies:
                if reply.id not in printed:
                    printed.add(reply.id)
                    async with approvals.screen:
                        await _print_reply(client, reply, as_json=as_json)
            if not at_work:
                return fan_out
            seen = len(fan_out.replies)
            fan_out = await client.deliveries.poll(session.id, message, seen=seen, timeout=_POLL)


def _is_under_way(delivery: Delivery) -> bool:
    """Whether it is in a turn, or on its way to one. One that a budget holds has an error."""
    queued = delivery.state == "queued" and not delivery.error_summary
    return delivery.starts_turn and (queued or delivery.state in ("delivered", "visible"))


async def _print_reply(client: Client, reply: Message, *, as_json: bool) -> None:
    (print_json if as_json else print_message)(reply)
    for pending in await client.questions.pending(reply.session_id):
        if pending.message_id == reply.id:
            note(f"To answer that: {_how_to_answer(pending)}")


def _how_to_answer(pending: Clarification) -> str:
    if pending.asked and pending.asked.secret:
        return f"meshkit answer {pending.session_id} {pending.id}"
    return f"meshkit say {pending.session_id} TEXT --reply-to {pending.message_id}"


async def _require_success(client: Client, session: Session, fan_out: FanOut) -> None:
    lost = [one for one in fan_out.deliveries if one.starts_turn and one.state != "consumed"]
    if lost:
        names = await _names(client, session, {one.member_instance_id for one in lost})
        cause = safe_line(lost[0].error_summary or lost[0].state, 300)
        if all(one.state == "queued" for one in lost):
            raise CommandError(f"the message waits for {names}, since {cause}; raise the limit")
        raise CommandError(f"the turn of {names} did not complete: {cause}")


async def _names(client: Client, session: Session, members: set[str]) -> str:
    if session.project_id is None:
        return ""
    roster = await client.members.roster(session.project_id)
    return ", ".join(safe_line(o.member.display_name) for o in roster if o.member.id in members)
