"""One OpenAPI document for the pydantic shapes and the core's msgspec ones."""

from typing import Any

import msgspec
from fastapi import FastAPI, Response
from fastapi.openapi.utils import get_openapi

from meshkit import EventPage, Frame, RawFrame, RawPage, Usage
from meshkit.wire import ErrorBody
from meshkit_host._http.activity_shapes import ToolCalls, UiActivity
from meshkit_host._http.bounds import state_bounds
from meshkit_host._http.sse import EventStream

_REFERENCE = "#/components/schemas/{name}"
_CORE_SHAPES = (Frame, RawFrame, EventPage, RawPage, Usage, UiActivity, ToolCalls)


class StructResponse(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content)


def replies_with(shape: Any) -> dict[str, Any]:
    """Return the options of a route that gives a core shape as a `StructResponse`."""
    return _options(StructResponse, shape, "The page.")


def streams(shape: Any, *, also: type[msgspec.Struct] | None = None) -> dict[str, Any]:
    """Return the options of a route that gives an `EventStream`. `also` joins a union of models."""
    options = _options(EventStream, shape, "Server-sent events. The schema is that of each one.")
    if also:
        schema = {"anyOf": [{"$ref": _REFERENCE.format(name=also.__name__)}]}
        options["responses"][200]["content"] = {EventStream.media_type: {"schema": schema}}
    return options


def _options(kind: type[Response], shape: Any, description: str) -> dict[str, Any]:
    reply: dict[str, Any] = {"description": description}
    if shape in _CORE_SHAPES:
        (schema,), _ = msgspec.json.schema_components([shape], ref_template=_REFERENCE)
        reply["content"] = {kind.media_type: {"schema": schema}}
    else:
        reply["model"] = shape
    return {"response_class": kind, "response_model": None, "responses": {200: reply}}


def describe(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(title=app.title, version=app.version, routes=app.routes)
    schemas = document["components"]["schemas"]
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    schemas |= msgspec.json.schema_components(_CORE_SHAPES, ref_template=_REFERENCE)[1]
    schemas["ErrorBody"] = ErrorBody.model_json_schema(mode="serialization")
    error = {"application/json": {"schema": {"$ref": _REFERENCE.format(name="ErrorBody")}}}
    for operations in document["paths"].values():
        for replies in (operation["responses"] for operation in operations.values()):
            replies.pop("422", None)
            replies["4XX"] = {"description": "Refused.", "content": error}
            replies["5XX"] = {"description": "The host or a provider failed.", "content": error}
            for kind, media in replies.get("200", {}).get("content", {}).items():
                # FastAPI takes a reply that isn't its own JSON for a string.
                if media["schema"].keys() & {"$ref", "anyOf"}:
                    media["schema"].pop("type", None)
                if kind == EventStream.media_type:
                    media["schema"] = _event_carrying(media["schema"])
    state_bounds(document)
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return document | {"security": [{"token": []}]}


def _event_carrying(frame: dict[str, Any]) -> dict[str, Any]:
    data = {"type": "string", "contentMediaType": "application/json", "contentSchema": frame}
    fields = {"id": {"type": "string"}, "event": {"type": "string"}, "data": data}
    return {"type": "object", "properties": fields, "required": ["event", "data"]}
