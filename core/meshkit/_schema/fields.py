"""What `Launch` and `McpServer` are built from."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("a NUL character can't be passed to a program")
    return text


Argument = Annotated[str, AfterValidator(_without_nul)]
Variable = Annotated[str, Field(pattern=r"^[^=\x00]+$")]


class Checked(BaseModel):
    """A frozen model that refuses a field that it doesn't know."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


def problems_in(error: ValidationError) -> str:
    """Return what is wrong and where. pydantic's own text quotes the input, secrets and all."""
    problems = [
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}"
        for problem in error.errors()
    ]
    return "; ".join(problem.removeprefix(": ") for problem in problems)
