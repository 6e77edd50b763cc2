"""What `Launch` and `McpServer` are built from."""

from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import core_schema

from meshkit._schema.budget import Budget


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a NUL character can't be passed to a program")
    return text


Argument = Annotated[str, AfterValidator(_without_nul)]
Variable = Annotated[str, Field(pattern=r"^[^=\x00]+$")]


class Checked(BaseModel):
    """A frozen model that refuses a field that it doesn't know."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


@dataclass(frozen=True)
class AsField:
    """Lets a pydantic model hold one of the core's msgspec types, as an annotation."""

    shape: type[msgspec.Struct]

    def __get_pydantic_core_schema__(self, *_: Any) -> core_schema.CoreSchema:
        return core_schema.no_info_plain_validator_function(
            lambda value: msgspec.convert(value, self.shape),
            serialization=core_schema.plain_serializer_function_ser_schema(msgspec.to_builtins),
        )

    def __get_pydantic_json_schema__(self, *_: Any) -> Any:
        (root,), schemas = msgspec.json.schema_components([self.shape], ref_template="{name}")

        def inlined(node: Any) -> Any:
            if isinstance(node, dict):
                whole = schemas[node["$ref"]] if "$ref" in node else node
                return {key: inlined(value) for key, value in whole.items()}
            return list(map(inlined, node)) if isinstance(node, list) else node

        return inlined(root)


BudgetField = Annotated[Budget, AsField(Budget)]


def problems_in(error: ValidationError) -> str:
    """Return what is wrong and where. pydantic's own text quotes the input, secrets and all."""
    problems = [
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    ]
    return "; ".join(problem.removeprefix(": ") for problem in problems)
