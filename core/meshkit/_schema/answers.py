"""How a typed answer travels: always as an object, and through a tool if it has to.

History is read with no launch at hand, so both can be recognised by their names alone.
"""

import re
from typing import Any

SERVER = "meshkit"
"""The MCP server of the caller's tools. A number follows if the name is taken."""
ANSWER_TOOL = "StructuredOutput"
WRAPPER = "final_answer_value"
"""The one property of the object that carries an answer which is no object itself."""
_ANSWER_TOOL = re.compile(rf"(mcp_+)?{SERVER}\d*_+{ANSWER_TOOL}")


def is_answer_tool(name: str) -> bool:
    """Whether a provider's name for a tool, with the server's in it, means `ANSWER_TOOL`."""
    return _ANSWER_TOOL.fullmatch(name) is not None


def unwrapped(answer: Any) -> Any:
    return answer[WRAPPER] if isinstance(answer, dict) and answer.keys() == {WRAPPER} else answer
