"""The hosts that Qwen Code needs under a network limit."""

from collections.abc import Iterator

import meshkit as mk

from .._settings_files import read_object, values_of
from ._setup import folder, with_variables

_DASHSCOPE = ("dashscope", "dashscope-intl", "coding.dashscope", "coding-intl.dashscope")


@mk.hookimpl
def meshkit_hosts(launch: mk.Launch) -> Iterator[str | None]:
    yield from ("https://chat.qwen.ai", "https://portal.qwen.ai")
    yield from (f"https://{name}.aliyuncs.com" for name in _DASHSCOPE)
    yield with_variables(launch).env.get("OPENAI_BASE_URL")
    yield from values_of(read_object(folder(launch) / "settings.json"), "baseUrl")
