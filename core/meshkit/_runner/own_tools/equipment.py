"""What a launch's `tools`, `output_type` and `output_schema` come to on one provider."""

import importlib
from typing import NamedTuple

from meshkit._adapting.adapter import Adapter
from meshkit._runner.own_tools.functions import OwnTool, as_tools
from meshkit._runner.typed_answers import INSTRUCTIONS, TypedAnswers
from meshkit._schema.launch import Launch


class Equipment(NamedTuple):
    launch: Launch
    """As the adapter is to see it, with an `output_schema` only if its provider takes one."""
    tools: list[OwnTool]
    answers: TypedAnswers | None


def equipment_of(adapter: Adapter, launch: Launch) -> Equipment:
    """Raises `InvalidOption` for a function or a shape that can't be used."""
    tools, answers = as_tools(launch.tools), TypedAnswers.of(launch)
    features = adapter.provider.features
    changes: dict[str, object] = {}
    if answers and "output_schema" in features:
        changes["output_schema"] = answers.shape.object_schema
    elif answers:
        tools.append(answers.tool)
        changes["output_schema"] = None
        if "instructions" in features:
            changes["instructions"] = "\n\n".join(filter(None, [launch.instructions, INSTRUCTIONS]))
    return Equipment(launch.model_copy(update=changes), tools, answers)


def check_equipment(adapter: Adapter, launch: Launch) -> None:
    """Raise what the start would, and do its slow imports away from the event loop. This blocks."""
    if equipment_of(adapter, launch).tools:
        importlib.import_module("meshkit._runner.own_tools.server")
