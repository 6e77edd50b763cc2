"""The models, efforts and modes that a session offers, in ACP's newer form or its older ones."""

import re
from dataclasses import dataclass
from typing import Literal

import meshkit as mk

Category = Literal["model", "thought_level", "mode"]
_APPROVING = {"acceptedits", "autoapprove", "autoedit", "autopilot", "bypasspermissions", "yolo"}
_ASKING = ("default", "ask", "agent", "approve")


@dataclass
class Setting:
    method: str
    address: mk.Json
    """The request's params, but for the value."""
    parameter: str
    current: str
    labels: dict[str, str]
    """By the values that it can take."""

    def params(self, value: str) -> mk.Json:
        """Return the params of the request that chooses this value."""
        is_switch = self.address.get("type") == "boolean"
        return self.address | {self.parameter: value == "true" if is_switch else value}


def settings_in(answer: mk.Json) -> dict[str, Setting]:
    """Return the settings that an answer or an update lists, by category and by id.

    An id has `#` before it.
    """
    found = {}
    for name, key in (("model", "modelId"), ("mode", "id")):
        if isinstance(offer := answer.get(f"{name}s"), dict):
            labels = _labels(offer.get(f"available{name.title()}s"), key)
            current = str(offer.get(f"current{name.title()}Id") or "")
            found[name] = Setting(f"session/set_{name}", {}, f"{name}Id", current, labels)
    for option in reversed(answer.get("configOptions") or ()):
        address, labels = {"configId": option["id"]}, _labels(option.get("options"))
        current = str(option.get("currentValue") or "")
        if option.get("type") == "boolean":
            address["type"], labels = "boolean", {"true": "On", "false": "Off"}
        setting = Setting("session/set_config_option", address, "value", current, labels)
        found[str(option.get("category"))] = found[f"#{option['id']}"] = setting
    return found


def is_plan(mode: object) -> bool:
    """Return whether this is the id of plan mode, which some agents give as a URL."""
    return str(mode).rpartition("#")[2] == "plan"


def asking_mode(modes: Setting) -> str | None:
    """Return the mode to change to, if the present one is known to approve calls by itself."""
    if re.sub(r"[-_]", "", modes.current.rpartition("#")[2]).lower() not in _APPROVING:
        return None
    return next((mode for mode in modes.labels if mode.rpartition("#")[2] in _ASKING), None)


def _labels(choices: list[mk.Json] | None, key: str = "value") -> dict[str, str]:
    ungrouped = (each for choice in choices or () for each in choice.get("options", [choice]))
    return {str(each[key]): str(each.get("name") or each[key]) for each in ungrouped}
