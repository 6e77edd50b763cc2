"""What is wrong with a request's fields, in plain words."""

from collections.abc import Mapping
from typing import Any

from meshkit.wire._agents import AGENT_NAME, DEFINITION_NAME, PROGRAM
from meshkit.wire._base import ABSOLUTE, NO_NUL

_BY_PATTERN = {
    NO_NUL: "can't hold a NUL character",
    r"\S": "can't be empty",
    ABSOLUTE: "must be an absolute path, which starts with /",
    AGENT_NAME: "can't be empty or only dots, or hold /, \\, : or a control character",
    DEFINITION_NAME: "must be up to 64 small letters, digits, - and _",
    PROGRAM: "must be one program's name or path, with no spaces or shell signs; "
    "give its arguments apart",
}
_BY_TYPE = {
    "missing": "is required",
    "extra_forbidden": "is no known field",
    "string_too_long": "may have at most {max_length:,} characters",
    "url_too_long": "may have at most {max_length:,} characters",
    "string_too_short": "is too short",
    "too_long": "may have at most {max_length:,} items",
    "too_short": "has too few items",
}


def describe_issue(issue: Mapping[str, Any]) -> str:
    """Return one of pydantic's errors as `path: problem`. It quotes no value: some are secret."""
    context = issue.get("ctx", {})
    if issue["type"] == "string_pattern_mismatch":
        problem = _BY_PATTERN.get(context["pattern"], "doesn't have the form that it must have")
    elif issue["type"] in _BY_TYPE:
        problem = _BY_TYPE[issue["type"]].format_map(context)
    elif issue["msg"].startswith("Input should "):
        problem = issue["msg"].replace("Input should", "must", 1)
    else:
        problem = f"is not valid: {issue['msg'].removeprefix('Value error, ')}"
    return f"{'.'.join(map(str, issue['loc']))[:200] or 'body'}: {problem}"
