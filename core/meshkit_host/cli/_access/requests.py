"""Requests beyond a delegation, as `approvals`, `approve` and `status` show them."""

from meshkit.client import Client
from meshkit.wire import AccessRequest
from meshkit_host.cli._errors import CommandError
from meshkit_host.cli._output import print_text
from meshkit_host.cli._remote.printing import print_result
from meshkit_host.cli._safety import safe_line


def print_request(request: AccessRequest) -> None:
    print_text(safe_line(f"{request.id}  {request.summary}"), style="bold")
    print_text(safe_line(f"  in {request.session_id}, since {request.why_asked}"))


async def answer_request(
    client: Client, request_id: str, *, allow: bool, reason: str | None, as_json: bool
) -> None:
    if not (found := [one for one in await client.access.requests() if one.id == request_id]):
        raise CommandError(f"no request {request_id!r} is waiting; see `meshkit approvals`")
    answered = await client.access.answer(found[0], allow, reason=reason)
    print_result(answered, f"{answered.state.capitalize()}: {answered.summary}", as_json=as_json)
