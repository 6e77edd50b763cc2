"""The bounds of a request, and how the OpenAPI document states them.

These hold wherever a shape states no bound of its own. They are applied to a request as it comes
in, and are no part of the shapes, so a stored record or a reply that is past one is still read.
"""

import re
from typing import Any, cast

from starlette.exceptions import HTTPException
from starlette.requests import Request

Schema = dict[str, Any]

MAX_PARAMETER = 8192
MAX_KEY = 1024
MAX_DEPTH = 100
MAX_VALUES = 10_000
USUAL = {"string": 1_000_000, "array": 1000, "object": 1000}
KEYWORDS = {"string": "maxLength", "array": "maxItems", "object": "maxProperties"}
_FREE_FORM = {
    "description": f"Any JSON, within these bounds at each of at most {MAX_DEPTH} levels.",
    "propertyNames": {"maxLength": MAX_KEY},
    **{KEYWORDS[kind]: most for kind, most in USUAL.items()},
}
_CREDENTIALS = ("authorization", "cookie")  # Others decide how long these are.
_OF_FIXED_LENGTH = re.compile(r"\^((?!,})[^*+|])*\$")


class PastBound(HTTPException):
    """Names what is too large. It is the one kind of error that FastAPI lets out of a body."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(400, f"{place[:200]}: {problem}")


def check_parameters(request: Request) -> None:
    """Refuse a value in the path, the query or a header that is too long."""
    places = {
        "path": request.path_params.items(),
        "query": request.query_params.multi_items(),
        "header": request.headers.items(),
    }
    for place, values in places.items():
        for name, value in values:
            if len(str(value)) > MAX_PARAMETER and name not in _CREDENTIALS:
                raise PastBound(f"{place}.{name}", f"may have at most {MAX_PARAMETER:,} characters")


def state_bounds(document: Schema) -> None:
    """Write the bounds into the requests of an OpenAPI document."""
    schemas = document["components"]["schemas"]
    operations = [one for path in document["paths"].values() for one in path.values()]
    bounding = _Bounding(schemas, _reached([one["responses"] for one in operations], schemas))
    for operation in operations:
        for parameter in operation.get("parameters", ()):
            parameter["schema"] = bounding.of(parameter["schema"], MAX_PARAMETER)
        for media in operation.get("requestBody", {}).get("content", {}).values():
            media["schema"] = bounding.of(media.get("schema", {}))


class _Bounding:
    """Makes bounded schemas. A shape that replies have too is kept, beside a `NAME-Input`."""

    def __init__(self, schemas: dict[str, Schema], in_replies: set[str]) -> None:
        self._schemas = schemas
        self._in_replies = in_replies
        self._names: dict[str, str] = {}

    def of(self, given: Schema | bool, longest: int = USUAL["string"]) -> Schema | bool:
        if isinstance(given, bool):
            return given and dict(_FREE_FORM)
        if "$ref" in given:
            return given | {"$ref": self._named(given["$ref"])}
        if not given.keys() & {"type", "anyOf", "oneOf", "allOf", "enum", "const"}:
            return _FREE_FORM | given
        schema = given | self._parts(given, longest)
        if _is_fixed(schema):
            return schema
        if (kind := schema.get("type")) == "object":
            schema["propertyNames"] = {"maxLength": MAX_KEY} | schema.get("propertyNames", {})
        if kind in USUAL:
            schema.setdefault(KEYWORDS[kind], longest if kind == "string" else USUAL[kind])
        return schema

    def _parts(self, schema: Schema, longest: int) -> Schema:
        parts: Schema = {}
        for key, part in schema.items():
            if key in ("anyOf", "oneOf", "allOf", "prefixItems"):
                parts[key] = [self.of(one, longest) for one in part]
            elif key in ("properties", "patternProperties"):
                parts[key] = {name: self.of(one) for name, one in part.items()}
            elif key in ("items", "additionalProperties"):
                parts[key] = self.of(part, longest)
            elif key == "discriminator":
                mapping = {tag: self._named(one) for tag, one in part["mapping"].items()}
                parts[key] = part | {"mapping": mapping}
        return parts

    def _named(self, reference: str) -> str:
        name = name_in(reference)
        if name not in self._names:
            shared = name in self._in_replies
            self._names[name] = f"{name}-Input" if shared else name  # It may refer to itself.
            if (bounded := self.of(self._schemas[name])) == self._schemas[name]:
                self._names[name] = name
            self._schemas[self._names[name]] = cast(Schema, bounded)
        return reference.removesuffix(name) + self._names[name]


def name_in(reference: str) -> str:
    return reference.rpartition("/")[2]


def _is_fixed(schema: Schema) -> bool:
    """Return whether its fields, its values or its pattern leave no size to state."""
    listed = schema.keys() & {"properties", "enum", "const"}
    return bool(listed or _OF_FIXED_LENGTH.fullmatch(schema.get("pattern", "")))


def _reached(start: object, schemas: dict[str, Schema]) -> set[str]:
    """Return the names of the schemas that something refers to, however indirectly."""
    names: set[str] = set()
    ahead = [start]
    while ahead:
        match ahead.pop():
            case {"$ref": str(reference)} if (name := name_in(reference)) not in names:
                names.add(name)
                ahead.append(schemas.get(name))
            case dict(node):
                ahead += node.values()
            case list(nodes):
                ahead += nodes
    return names
