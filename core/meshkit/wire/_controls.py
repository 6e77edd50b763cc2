"""What a running agent offers, and the settings that can change while it runs."""

from typing import Annotated

from pydantic import Field

from meshkit._schema import offers
from meshkit._schema.fields import AsField
from meshkit.wire._base import Label, Maybe, Model

_Name = Annotated[Label, Field(min_length=1)]


class Configuration(Model):
    """Settings for the next turn on. One that is left out stays as it is."""

    model: Maybe[_Name] = None
    reasoning_effort: Maybe[_Name] = None
    mode: Maybe[offers.Mode] = None


class ModelList(Model):
    models: list[Annotated[offers.Model, AsField(offers.Model)]]


class CommandList(Model):
    commands: list[Annotated[offers.Command, AsField(offers.Command)]]
