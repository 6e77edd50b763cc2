"""`meshkit questions` and `meshkit answer`."""

from typing import Annotated

import typer

from meshkit.client import Client
from meshkit_host.cli._errors import UsageError
from meshkit_host.cli._output import JsonOption, note, print_json, print_text
from meshkit_host.cli._remote.arguments import SessionArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_session, project_of
from meshkit_host.cli._remote.printing import print_indented, print_result
from meshkit_host.cli._safety import safe_line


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
        for each in asked.questions:
            print_indented("\n- ".join([each.question, *each.options]))
    if not as_json:
        note("Answer with: meshkit answer PROJECT/SESSION ID TEXT" if pending else "None is open.")


@with_client
async def answer(
    client: Client,
    place: SessionArgument,
    question: Annotated[str, typer.Argument(metavar="ID", help="From `meshkit questions`.")],
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="Your answer.")] = None,
    dismiss: Annotated[bool, typer.Option("--dismiss", help="Close it unanswered.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Answer a member's question, which starts its turn."""
    if bool(text) == dismiss:
        raise UsageError("give either an answer or --dismiss")
    session = (await find_session(client, place)).id
    if text:
        await client.questions.answer(session, question, text)
    else:
        await client.questions.dismiss(session, question)
    status = "answered" if text else "dismissed"
    print_result({"id": question, "status": status}, f"The question is {status}", as_json=as_json)
