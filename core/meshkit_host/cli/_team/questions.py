"""`meshkit questions` and `meshkit answer`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.hosting import read_text
from meshkit.wire import Clarification
from meshkit_host.cli._asking import ask_question, find_keyboard
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.arguments import SessionArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_session, project_of
from meshkit_host.cli._remote.printing import print_indented, print_result
from meshkit_host.cli._safety import safe_line

_EITHER = "give either an answer or --dismiss"


@with_client
async def questions(client: Client, place: SessionArgument, as_json: JsonOption = False) -> None:
    """List what a session's members have asked, and nobody has answered."""
    session = await find_session(client, place)
    pending = await client.questions.pending(session.id)
    for asked in pending:
        if as_json:
            print_json(asked)
            continue
        asker = await client.members.get(project_of(session), asked.project_member_id)
        print_text(f"{asked.id}  {safe_line(asker.member.display_name)}")
        print_indented(_in_full(asked))
    if not as_json:
        note("Answer with: meshkit answer PROJECT/SESSION ID TEXT" if pending else "None is open.")


@with_client
async def answer(
    client: Client,
    place: SessionArgument,
    question: Annotated[str, typer.Argument(metavar="ID", help="From `meshkit questions`.")],
    text: Annotated[
        str | None,
        typer.Argument(metavar="[TEXT]", help="Your answer. - reads it from standard input."),
    ] = None,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Close it unanswered.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Answer a member's question. Leave TEXT out to type a secret unseen."""
    if text and dismiss:
        raise UsageError(_EITHER)
    session = (await find_session(client, place)).id
    reply: str | list[str] | None = text
    if text == "-":
        reply = read_text("the answer", None).rstrip("\r\n")
    elif not (text or dismiss):
        reply = await _typed_answer(client, session, question)
    if not (reply or dismiss):
        raise UsageError(_EITHER)
    if reply:
        await client.questions.answer(session, question, reply)
    else:
        await client.questions.dismiss(session, question)
    status = "answered" if reply else "dismissed"
    print_result({"id": question, "status": status}, f"The question is {status}", as_json=as_json)


async def _typed_answer(client: Client, session: str, question: str) -> list[str] | None:
    """Ask a provider's question on the terminal, if there is one."""
    pending = await client.questions.pending(session)
    asked = next((one.asked for one in pending if one.id == question), None)
    if asked is None or (keyboard := find_keyboard()) is None:
        return None
    note(safe_line(asked.text, 1000), style="bold yellow")
    return await ask_question(keyboard, asked)


def _in_full(pending: Clarification) -> str:
    if (asked := pending.asked) is None:
        return "\n".join("\n- ".join([each.question, *each.options]) for each in pending.questions)
    options = (": ".join(filter(None, [one.label, one.description])) for one in asked.options)
    lines = ["\n- ".join([asked.text, *options])]
    lines += ["Give several between commas."] if asked.multiple else []
    lines += ["The answer is a secret: leave TEXT out, or give - for it."] if asked.secret else []
    return "\n".join(lines)
