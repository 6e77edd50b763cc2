"""The routes of a running agent's questions, models, commands and settings."""

from typing import Annotated

from meshkit.wire import CommandList, Configuration, ModelList, Ok, QuestionAnswer, QuestionList
from meshkit_host._api.routing import ThisHost, needs, router
from meshkit_host._api.runtime_scope import RUNTIME_PATH, ControlledRuntime, OwnedRuntime
from meshkit_host._base.permissions import Caller, Permission
from meshkit_host._operations import answering, controls
from meshkit_host._rules.runtimes.approval_visibility import require_sight

routes = router(RUNTIME_PATH, "controls")
_Controller = Annotated[Caller, needs(Permission.CONTROL)]


@routes.get("/questions")
async def list_questions(
    caller: Annotated[Caller, needs(Permission.READ_SESSION)],
    host: ThisHost,
    runtime_row: OwnedRuntime,
) -> QuestionList:
    """List the agent's questions that wait, for whoever may see its approvals."""
    with host.database.read() as tx:
        require_sight(tx, caller, runtime_row.id)
    hosted = host.runtimes.find(runtime_row.id)
    return QuestionList(questions=hosted.questions if hosted else [])


@routes.post("/answer")
async def answer_question(
    caller: _Controller, host: ThisHost, runtime_row: ControlledRuntime, body: QuestionAnswer
) -> Ok:
    """Answer or decline one of the agent's questions. A secret goes to the provider alone."""
    answering.answer_agent(host, runtime_row, body.question_id, body.answer, caller, body.reason)
    return Ok()


@routes.get("/models", dependencies=[needs(Permission.READ_SESSION)])
async def list_models(host: ThisHost, runtime_row: OwnedRuntime) -> ModelList:
    """Ask the provider which models it can use."""
    return ModelList(models=await host.runtimes.get(runtime_row.id).process.models())


@routes.get("/commands", dependencies=[needs(Permission.OBSERVE)])
async def list_commands(host: ThisHost, runtime_row: OwnedRuntime) -> CommandList:
    """Ask the provider for its slash commands."""
    return CommandList(commands=await host.runtimes.get(runtime_row.id).process.commands())


@routes.post("/configure")
async def configure_runtime(
    caller: _Controller, host: ThisHost, runtime_row: ControlledRuntime, body: Configuration
) -> Ok:
    """Change the model, the effort or the mode from the next turn on. A resume keeps them."""
    await controls.configure(host, runtime_row, body, caller)
    return Ok()
