"""Starting a runtime on a host, or attaching to one, with the caller's policies."""

import logging
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from typing import Any

import anyio

from meshkit._base.errors import InvalidOption, MeshkitError, Unsupported
from meshkit._runner.answer_shapes import AnswerShape
from meshkit._runner.approvals import ApprovalPolicy, check_policy
from meshkit._runner.questions import QuestionPolicy, check_question_policy
from meshkit.client._agent import RemoteAgent
from meshkit.client._client import StartOptions, Subjects
from meshkit.client._responding import Answerer, Approver
from meshkit.wire import MeshSession

_FAREWELL = 15.0
_STANDING_ANSWERS = {"all": "allow", "none": "deny"}
_STRICTER_POLICIES = {"reads": ("deny",), "edits": ("deny", "reads")}
log = logging.getLogger("meshkit")


@asynccontextmanager
async def connect(
    client: Subjects[None],
    agent: str | MeshSession,
    approvals: ApprovalPolicy | None,
    questions: QuestionPolicy,
    options: StartOptions,
) -> AsyncIterator[RemoteAgent]:
    """Do what `Client.connect` describes."""
    starting = isinstance(agent, str)
    policy = approvals or ("deny" if starting else "ask")
    check_policy(policy)
    check_question_policy(questions)
    if "tools" in options:
        raise Unsupported(
            "a host's agent can't call tools in this process; "
            "use meshkit.connect, or give the agent an MCP server"
        )
    if unknown := options.keys() - (StartOptions.__annotations__.keys() if starting else ()):
        where = "set it on the agent" if starting else "this runtime has started already"
        raise InvalidOption(f"connect has no option {min(unknown)!r} here; {where}")
    shape = _take_output_type(options)
    if isinstance(agent, str):
        runtime = await _start(client, agent, options, questions)
    else:
        runtime = await client.runtimes.get(agent.id, session=agent.session_id)
    remote = RemoteAgent(client._http, runtime, asking=policy == "ask", shape=shape)
    with ExitStack() as stack:
        try:
            _require_agreement(runtime, approvals, questions)
            if policy != "ask" and runtime.approvals not in _STANDING_ANSWERS:
                stack.callback(client._http.start(Approver(remote._routes, policy).run).cancel)
            if callable(questions):
                stack.callback(client._http.start(Answerer(remote._routes, questions).run).cancel)
            yield remote
        except BaseException:
            if starting:
                await _stop_quietly(remote)
            raise
        if starting:
            with anyio.CancelScope(shield=True):
                await remote.stop()


async def _start(
    client: Subjects[None], agent: str, options: StartOptions, questions: QuestionPolicy
) -> MeshSession:
    if "session" not in options:
        await client.agents.get(agent)  # A mistyped name should leave no session behind.
        options = options | {"session": (await client.sessions.create(agent)).id}
    given: dict[str, Any] = {**options, "questions": "ask" if questions else None}
    return await client.runtimes.start(agent, **given)


def _take_output_type(options: StartOptions) -> AnswerShape | None:
    """Put the schema of `output_type` in its place, since a type can't be sent."""
    if (output_type := options.pop("output_type", None)) is None:
        return None
    if options.get("output_schema") is not None:
        raise InvalidOption("give output_type or output_schema, not both")
    shape = AnswerShape.of_type(output_type)
    options["output_schema"] = shape.schema
    return shape


def _require_agreement(
    runtime: MeshSession, approvals: ApprovalPolicy | None, questions: QuestionPolicy
) -> None:
    """Refuse a policy that the host would overrule unseen."""
    if questions and not runtime.questions:
        raise InvalidOption("this runtime declines every question; start one with questions='ask'")
    if approvals in _STRICTER_POLICIES.get(runtime.approvals, ()):
        raise InvalidOption(
            f"the host allows the {runtime.approvals} of {runtime.agent_name!r} unasked; "
            "set the agent's approvals to 'ask' to decide here"
        )
    standing = _STANDING_ANSWERS.get(runtime.approvals)
    if standing and approvals not in (None, standing):
        raise InvalidOption(
            f"the host answers every approval of {runtime.agent_name!r} with {standing!r}; "
            "set the agent's approvals to 'ask' to decide here"
        )


async def _stop_quietly(agent: RemoteAgent) -> None:
    """The caller's own error, or Ctrl-C, matters more than a host that is away."""
    problem = "the host didn't answer"
    with anyio.move_on_after(_FAREWELL, shield=True):
        try:
            await agent.stop()
            return
        except MeshkitError as exc:
            problem = str(exc)
    log.warning("runtime %s may still be running: %s", agent.runtime.id, problem)
