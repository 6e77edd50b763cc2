"""What every shape of the protocol is built from."""

import functools
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

from meshkit._schema.events import Diagnostic, Usage
from meshkit._schema.fields import AsField
from meshkit._schema.offers import ContextUse
from meshkit._schema.questions import AgentQuestion
from meshkit._schema.tools import Tool

T = TypeVar("T")


class Model(BaseModel):
    """camelCase on the wire. Unknown keys are dropped."""

    model_config = ConfigDict(
        alias_generator=functools.cache(to_camel),
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
        defer_build=True,  # A command uses a few of them, and would spend most of its time on all.
    )


Maybe = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""A field that is left out when it has no value. A plain `T | None` is sent as null."""
NoEffect = Annotated[Maybe[T], Field(json_schema_extra={"deprecated": True})]
"""A field that the Monad protocol obliges a host to take, and that changes nothing here."""


def id_pattern(prefix: str) -> str:
    return rf"^{prefix}_[0-9a-zA-Z]{{12}}$"


NO_NUL = r"^[^\x00]*$"
ABSOLUTE = r"^/[^\x00]*$"
SessionId = Annotated[str, Field(pattern=id_pattern("ses"))]
MessageId = Annotated[str, Field(pattern=id_pattern("msg"))]
AbsolutePath = Annotated[str, Field(pattern=ABSOLUTE, max_length=4096)]
Label = Annotated[str, Field(pattern=NO_NUL, max_length=200)]
PermissionNames = Annotated[list[Label], Field(max_length=100)]


UsageField = Annotated[Usage, AsField(Usage)]
ToolField = Annotated[Tool, AsField(Tool)]
ContextField = Annotated[ContextUse, AsField(ContextUse)]
DiagnosticField = Annotated[Diagnostic, AsField(Diagnostic)]
QuestionField = Annotated[AgentQuestion, AsField(AgentQuestion)]


class Ok(Model):
    ok: Literal[True] = True


class Health(Model):
    status: Literal["ok"] = "ok"
    version: str
