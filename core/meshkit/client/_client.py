"""The client's two forms. A new subject needs only one line, in `Subjects`."""

import atexit
import functools
import logging
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager
from typing import Any, Generic, Self, Unpack

import anyio
import httpx

from meshkit._base.blocking import Loop, background_loop
from meshkit._base.errors import InvalidOption, MeshkitError, Unsupported
from meshkit._runner.answer_shapes import AnswerShape
from meshkit._runner.approvals import ApprovalPolicy, check_policy
from meshkit._runner.questions import QuestionPolicy, check_question_policy
from meshkit._schema.options import ConversationOptions, StrPath
from meshkit.client._access import Access
from meshkit.client._address import Address, locate
from meshkit.client._agent import RemoteAgent, SyncRemoteAgent
from meshkit.client._agents import Agents
from meshkit.client._attachments import Attachments
from meshkit.client._audit import Audit
from meshkit.client._budgets import Budgets
from meshkit.client._checkouts import Checkouts
from meshkit.client._cleaning import Retention
from meshkit.client._definitions import Definitions, PersonalNotes
from meshkit.client._deliveries import Deliveries
from meshkit.client._diffs import Diffs
from meshkit.client._http import PATIENCE, TIMEOUT, Http
from meshkit.client._launches import Launches
from meshkit.client._members import Members
from meshkit.client._missions import Decisions, Missions
from meshkit.client._plan import Plans
from meshkit.client._plugins import Plugins
from meshkit.client._projects import Projects
from meshkit.client._questions import Questions
from meshkit.client._responding import Answerer, Approver
from meshkit.client._runtimes import Runtimes
from meshkit.client._sessions import Sessions
from meshkit.client._subject import Mode
from meshkit.client._tasks import Tasks
from meshkit.wire import MeshSession

_FAREWELL = 15.0
_STANDING_ANSWERS = {"all": "allow", "none": "deny"}
_STRICTER_POLICIES = {"reads": ("deny",), "edits": ("deny", "reads")}
log = logging.getLogger("meshkit")


class StartOptions(ConversationOptions, total=False):
    """How `connect` starts a runtime. The rest of `meshkit.connect`'s options are the agent's."""

    session: str
    """The session to start it in. By default, a new one."""
    cwd: StrPath
    output_type: Any
    """The host checks its schema, and this process makes `turn.output` an instance of it."""


class Subjects(Generic[Mode]):
    """What both forms of the client have: the calls of each subject, as an attribute."""

    def __init__(self, http: Http, loop: Mode) -> None:
        self._http = http
        self.access: Access[Mode] = Access(http, loop)
        self.agents: Agents[Mode] = Agents(http, loop)
        self.attachments: Attachments[Mode] = Attachments(http, loop)
        self.audit: Audit[Mode] = Audit(http, loop)
        self.checkouts: Checkouts[Mode] = Checkouts(http, loop)
        self.budgets: Budgets[Mode] = Budgets(http, loop)
        self.decisions: Decisions[Mode] = Decisions(http, loop)
        self.definitions: Definitions[Mode] = Definitions(http, loop)
        self.deliveries: Deliveries[Mode] = Deliveries(http, loop)
        self.diffs: Diffs[Mode] = Diffs(http, loop)
        self.launches: Launches[Mode] = Launches(http, loop)
        self.members: Members[Mode] = Members(http, loop)
        self.missions: Missions[Mode] = Missions(http, loop)
        self.personal_notes: PersonalNotes[Mode] = PersonalNotes(http, loop)
        self.plan: Plans[Mode] = Plans(http, loop)
        self.plugins: Plugins[Mode] = Plugins(http, loop)
        self.projects: Projects[Mode] = Projects(http, loop)
        self.questions: Questions[Mode] = Questions(http, loop)
        self.retention: Retention[Mode] = Retention(http, loop)
        self.runtimes: Runtimes[Mode] = Runtimes(http, loop)
        self.sessions: Sessions[Mode] = Sessions(http, loop)
        self.tasks: Tasks[Mode] = Tasks(http, loop)

    @property
    def url(self) -> str:
        """The host's address."""
        return self._http.address.url


class Client(Subjects[None]):
    """A meshkit host, on asyncio or trio. Use it with `async with`.

    With no `url`, it takes MESHKIT_URL, or else the host that runs on MONAD_HOME. `patience` is
    how many seconds a host may stay away, and `timeout` how long it may take over one reply.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        patience: float = PATIENCE,
        timeout: float = TIMEOUT,
    ) -> None:
        find = functools.partial(locate, url, token)
        super().__init__(Http(find, patience=patience, timeout=timeout), None)

    @classmethod
    def over(cls, transport: httpx.AsyncBaseTransport, *, patience: float = PATIENCE) -> Self:
        """Return a client of a host in this process. The transport must say who is calling."""
        address = Address("http://localhost", "local", is_local=True)
        http = Http(lambda: address, patience=patience, timeout=TIMEOUT, transport=transport)
        client = cls.__new__(cls)
        Subjects.__init__(client, http, None)
        return client

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        """Close the connections. Leaving `async with` does this."""
        await self._http.aclose()

    @asynccontextmanager
    async def connect(
        self,
        agent: str | MeshSession,
        /,
        *,
        approvals: ApprovalPolicy | None = None,
        questions: QuestionPolicy = None,
        **options: Unpack[StartOptions],
    ) -> AsyncIterator[RemoteAgent]:
        """Start the named agent, and stop it on leaving. Or attach to a runtime, which lives on.

        `approvals` and `questions` are as for `meshkit.connect`. The default `approvals` is "deny"
        for a runtime that this starts, and "ask" for one that it attaches to.
        """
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
            runtime = await self._start(agent, options, questions)
        else:
            runtime = await self.runtimes.get(agent.id, session=agent.session_id)
        remote = RemoteAgent(self._http, runtime, asking=policy == "ask", shape=shape)
        with ExitStack() as stack:
            try:
                _require_agreement(runtime, approvals, questions)
                if policy != "ask" and runtime.approvals not in _STANDING_ANSWERS:
                    stack.callback(self._http.start(Approver(remote._routes, policy).run).cancel)
                if callable(questions):
                    stack.callback(self._http.start(Answerer(remote._routes, questions).run).cancel)
                yield remote
            except BaseException:
                if starting:
                    await _stop_quietly(remote)
                raise
            if starting:
                with anyio.CancelScope(shield=True):
                    await remote.stop()

    async def _start(
        self, agent: str, options: StartOptions, questions: QuestionPolicy
    ) -> MeshSession:
        if "session" not in options:
            await self.agents.get(agent)  # A mistyped name should leave no session behind.
            options = options | {"session": (await self.sessions.create(agent)).id}
        given: dict[str, Any] = {**options, "questions": "ask" if questions else None}
        return await self.runtimes.start(agent, **given)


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


class SyncClient(Subjects[Loop]):
    """The blocking form of `Client`. Use it with `with`, from any thread."""

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        patience: float = PATIENCE,
        timeout: float = TIMEOUT,
    ) -> None:
        self._client = Client(url, token=token, patience=patience, timeout=timeout)
        self._stack = ExitStack()
        self._loop = self._stack.enter_context(background_loop())
        self._stack.enter_context(self._loop.enter(self._client))
        # Closing needs the loop's thread, which is gone by the time the interpreter collects this.
        atexit.register(self.close)
        super().__init__(self._client._http, self._loop)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the connections and end the client's thread. Leaving `with` does this."""
        atexit.unregister(self.close)
        self._stack.close()

    @contextmanager
    def connect(
        self,
        agent: str | MeshSession,
        /,
        *,
        approvals: ApprovalPolicy | None = None,
        questions: QuestionPolicy = None,
        **options: Unpack[StartOptions],
    ) -> Iterator[SyncRemoteAgent]:
        """The blocking form of `Client.connect`."""
        connecting = self._client.connect(
            agent, approvals=approvals, questions=questions, **options
        )
        with self._loop.enter(connecting) as remote:
            yield SyncRemoteAgent(self._loop, remote)
