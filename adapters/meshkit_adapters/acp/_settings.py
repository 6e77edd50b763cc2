"""The models, efforts and modes that a session offers, in ACP's newer form or its older ones."""

from dataclasses import dataclass
from typing import Literal

import meshkit as mk

Category = Literal["model", "thought_level", "mode"]


@dataclass
class Setting:
    method: str
    address: mk.Json
    """The request's params, but for the value."""
    parameter: str
    current: str
    labels: dict[str, str]
    """By the values that it can take."""


def settings_in(answer: mk.Json) -> dict[str, Setting]:
    """Return the settings that an answer or an update lists, by category."""
    found = {}
    for name, key in (("model", "modelId"), ("mode", "id")):
        if isinstance(offer := answer.get(f"{name}s"), dict):
            labels = _labels(offer.get(f"available{name.title()}s"), key)
            current = str(offer.get(f"current{name.title()}Id") or "")
            found[name] = Setting(f"session/set_{name}", {}, f"{name}Id", current, labels)
    for option in reversed(answer.get("configOptions") or ()):
        current, labels = str(option.get("currentValue") or ""), _labels(option.get("options"))
        found[str(option.get("category"))] = Setting(
            "session/set_config_option", {"configId": option["id"]}, "value", current, labels
        )
    return found


def _labels(choices: list[mk.Json] | None, key: str = "value") -> dict[str, str]:
    ungrouped = (each for choice in choices or () for each in choice.get("options", [choice]))
    return {str(each[key]): str(each.get("name") or each[key]) for each in ungrouped}
