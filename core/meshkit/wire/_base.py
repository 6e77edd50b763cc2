"""What every shape of the protocol is built from."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from pydantic import BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel
from pydantic_core import core_schema

from meshkit._schema.events import Tool, Usage

T = TypeVar("T")


class Model(BaseModel):
    """camelCase on the wire. Unknown keys are dropped."""

    model_config = ConfigDict(
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        frozen=True,
    )


Maybe = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""A field that is left out when it has no value. A plain `T | None` is sent as null."""
NoEffect = Annotated[Maybe[T], Field(json_schema_extra={"deprecated": True})]
"""A field that the Monad protocol obliges a host to take, and that changes nothing here."""


def id_pattern(prefix: str) -> str:
    return rf"^{prefix}_[0-9a-zA-Z]{{12}}$"


NO_NUL = r"^[^\x00]*$"
SessionId = Annotated[str, Field(pattern=id_pattern("ses"))]
MessageId = Annotated[str, Field(pattern=id_pattern("msg"))]
AbsolutePath = Annotated[str, Field(pattern=r"^/[^\x00]*$", max_length=4096)]
Label = Annotated[str, Field(pattern=NO_NUL, max_length=200)]
PermissionNames = Annotated[list[Label], Field(max_length=100)]


@dataclass(frozen=True)
class _Struct:
    """Lets a model hold one of the core's flat msgspec types."""

    shape: type[msgspec.Struct]

    def __get_pydantic_core_schema__(self, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda value: msgspec.convert(value, self.shape),
            serialization=core_schema.plain_serializer_function_ser_schema(msgspec.to_builtins),
        )

    def __get_pydantic_json_schema__(self, *_: Any) -> dict[str, Any]:
        _, schemas = msgspec.json.schema_components([self.shape])
        return dict(schemas[self.shape.__name__])


UsageField = Annotated[Usage, _Struct(Usage)]
ToolField = Annotated[Tool, _Struct(Tool)]


class Ok(Model):
    ok: Literal[True] = True


class Health(Model):
    status: Literal["ok"] = "ok"
    version: str
