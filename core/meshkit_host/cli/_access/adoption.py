"""`meshkit session adopt`."""

import shlex
from typing import Annotated

import typer

from meshkit.client import Client
from meshkit.wire import AdoptionReview
from meshkit_host.cli._output import JsonOption, note, print_json
from meshkit_host.cli._remote.arguments import ProjectArgument
from meshkit_host.cli._remote.connecting import with_client
from meshkit_host.cli._remote.names import find_project, name_of_session
from meshkit_host.cli._remote.printing import print_fields, print_result, print_rows


@with_client
async def adopt(
    client: Client,
    session: Annotated[str, typer.Argument(metavar="ID", help="A standalone session's id.")],
    project: ProjectArgument,
    reviewed: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="From the review. Go ahead.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Review moving a standalone session into a project. With --reviewed, move it for good."""
    review = await client.access.review_adoption(session, (await find_project(client, project)).id)
    if reviewed is not None:
        adopted = await client.access.adopt(review.model_copy(update={"digest": reviewed}))
        sentence = f"Adopted {await name_of_session(client, adopted)}"
        print_result(adopted, sentence, as_json=as_json)
    elif as_json:
        print_json(review)
    else:
        _print_review(review)
        command = ["meshkit", "session", "adopt", session, review.project_id]
        note(f"Nothing has changed. To go ahead: {shlex.join(command)} --reviewed {review.digest}")


def _print_review(review: AdoptionReview) -> None:
    print_fields(
        {
            "session": review.title,
            "project": review.project_title,
            "cwd": review.cwd,
            "messages": str(review.message_count),
            "tokens that would reach it": ", ".join(review.readers),
        }
    )
    if review.runtimes:
        print_rows(runtime.model_dump() for runtime in review.runtimes)
