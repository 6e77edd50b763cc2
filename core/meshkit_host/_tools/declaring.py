"""How a tool is declared: once, as a function whose name, docstring and types say the rest."""

import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeVar

from meshkit.hosting import Feed
from meshkit.wire import Model, Producer
from meshkit_host._base.permissions import Permission
from meshkit_host._rules.runtimes.runtime_tokens import MemberCaller, require_active
from meshkit_host._rules.teams.bindings import require_unreplaced
from meshkit_host._rules.teams.folders import Scopes, scopes_of
from meshkit_host._rules.teams.repeats import Once
from meshkit_host._store.database import Database, Transaction
from meshkit_host._store.tables.runtimes import RuntimeRow
from meshkit_host._tools.shapes import Arguments, Repeatable, ToolEntry

Method = Literal["GET", "POST"]
Reply = TypeVar("Reply", bound=Model)


@dataclass(frozen=True)
class ToolUse:
    """One use of a tool. A call can outlast its runtime, so each transaction checks that anew."""

    actor: MemberCaller
    database: Database
    home: Path
    feed_of: Callable[[RuntimeRow], Awaitable[Feed]]
    """Gives what there is to read of a runtime."""

    @property
    def scopes(self) -> Scopes:
        actor = self.actor
        return scopes_of(self.home, actor.project_id, actor.session_id, actor.id, actor.extra)

    @property
    def producer(self) -> Producer:
        return Producer(kind="mesh-agent", mesh_session_id=self.actor.runtime_id)

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[Transaction]:
        with self.database.write() if writing else self.database.read() as tx:
            member = require_active(tx, self.actor.runtime_id, self.actor.epoch)
            if writing:
                require_unreplaced(member, self.actor.runtime_id)
            yield tx

    def keyed(self, arguments: Repeatable) -> Once:
        """Return this call as a request that its `requestId` makes safe to repeat."""
        return Once.in_session(
            self.actor.session_id, self.actor.id, arguments.request_id, arguments
        )

    def once(
        self, arguments: Repeatable, shape: type[Reply], work: Callable[[Transaction], Reply]
    ) -> Reply:
        with self.transaction(writing=True) as tx:
            return self.keyed(arguments)(tx, shape, lambda: work(tx))


Function = Callable[[ToolUse, Any], Awaitable[Model]]


@dataclass(frozen=True)
class MemberTool:
    name: str
    description: str
    method: Method
    path: str
    permission: Permission
    arguments: type[Arguments]
    result: type[Model]
    run: Function

    @functools.cached_property
    def entry(self) -> ToolEntry:
        schema = self.arguments.model_json_schema()
        plain = _inlined(schema, schema.pop("$defs", {}))
        # An argument that may be left out has no use for null, which some vendors refuse.
        for argument in plain["properties"].values():
            argument |= argument.pop("anyOf", [{}])[0]
        return ToolEntry(**vars(self), input_schema=plain)


def tool(method: Method, path: str, permission: Permission) -> Callable[[Function], MemberTool]:
    def declare(run: Function) -> MemberTool:
        _, arguments, result = inspect.get_annotations(run).values()
        description = " ".join((run.__doc__ or "").split())
        return MemberTool(
            run.__name__, description, method, path, permission, arguments, result, run
        )

    return declare


def _inlined(schema: Any, definitions: dict[str, Any]) -> Any:
    """Return the schema as every vendor takes it: with no references and no needless words."""
    if isinstance(schema, list):
        return [_inlined(item, definitions) for item in schema]
    if not isinstance(schema, dict):
        return schema
    if "$ref" in schema:
        return _inlined(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    return {
        key: _inlined(value, definitions)
        for key, value in schema.items()
        if value is not None and not (key in ("title", "pattern") and isinstance(value, str))
    }
