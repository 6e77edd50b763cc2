"""What a running agent says of itself: its models, commands, mode and context."""

from typing import Literal

from meshkit._schema.shape import Shape

Mode = Literal["default", "plan"]
"""In `plan`, the agent proposes and changes nothing."""


class Model(Shape, frozen=True):
    """A model that an agent can use. Give its `id` as `model`."""

    id: str
    label: str
    reasoning_efforts: tuple[str, ...] = ()


class Command(Shape, frozen=True):
    """One of a provider's slash commands. Run it with the prompt `/NAME`."""

    name: str
    description: str = ""


class ContextUse(Shape, frozen=True):
    """How many tokens the model's context holds, and how many it can. Either may be unknown.

    A driver yields one whenever it learns either. A field left out keeps its value.
    """

    used: int | None = None
    size: int | None = None
