"""An output schema in the strict form that OpenAI's API takes, and the answer back in the caller's.

That form has an object at the top, requires every property, and knows few keywords. So:

- an optional property may be null, and is then left out of the answer;
- a mapping is a list of `key` and `value` pairs;
- a value of any type is a string that holds JSON;
- anything but an object at the top is the property `value` of one.

Keywords that it lacks are dropped. meshkit checks the answer against the caller's own schema.
"""

import json
from contextlib import suppress
from typing import Any

import meshkit as mk

_KEPT = (
    *("type", "title", "description", "enum", "const", "pattern", "minLength", "maxLength"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
    *("minItems", "maxItems"),
)
_FORMATS = ("date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid")
_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    type(None): "null",
}
_MOST_HOPS = 32


class StrictSchema:
    """`sent` is the schema to give Codex, and `restore` reads an answer to it."""

    def __init__(self, schema: mk.Json) -> None:
        self._schema = schema
        self._names: dict[str, str] = {}
        self._definitions: mk.Json = {}
        top = self._strict(self._resolved(schema))
        self._wrapped = top.get("type") != "object"
        self.sent = _object({"value": top}) if self._wrapped else top
        if self._definitions:
            self.sent["$defs"] = self._definitions

    def restore(self, answer: Any) -> Any:
        """Return the answer as the caller's schema would have it."""
        if self._wrapped and isinstance(answer, dict) and answer.keys() == {"value"}:
            answer = answer["value"]
        return self._restore(answer, self._schema)

    def _strict(self, schema: Any) -> mk.Json:
        if isinstance(schema, dict) and isinstance(pointer := schema.get("$ref"), str):
            if pointer not in self._names:
                name = self._names[pointer] = f"type{len(self._names)}"
                self._definitions[name] = self._strict(self._resolved({"$ref": pointer}))
            return {"$ref": f"#/$defs/{self._names[pointer]}"}
        schema = self._resolved(schema)
        strict = {key: schema[key] for key in _KEPT if key in schema}
        if choices := _choices(schema):
            return _notes(strict) | {"anyOf": [self._strict(choice) for choice in choices]}
        match _type(schema):
            case None:
                hint = f"{schema.get('description', '')} Any value, written as JSON."
                return {"type": "string", "description": hint.strip()}
            case "object" if _is_mapping(schema):
                pair = _object({"key": {"type": "string"}, "value": self._strict(_values(schema))})
                return _notes(strict) | {"type": "array", "items": pair}
            case "object":
                names = schema.get("properties") or {}
                return strict | _object({name: self._property(schema, name) for name in names})
            case "array":
                return strict | {"type": "array", "items": self._strict(_items(schema))}
        known_format = {"format": schema["format"]} if schema.get("format") in _FORMATS else {}
        return strict | known_format | {"type": _type(schema)}

    def _property(self, schema: mk.Json, name: str) -> mk.Json:
        own = schema["properties"][name]
        if name in schema.get("required", ()) or self._takes_null(own):
            return self._strict(own)
        return {"anyOf": [self._strict(own), {"type": "null"}]}

    def _takes_null(self, schema: Any) -> bool:
        schema = self._resolved(schema)
        return any(_type(self._resolved(each)) == "null" for each in _choices(schema) or [schema])

    def _restore(self, value: Any, schema: Any) -> Any:
        schema = self._resolved(schema)
        if choices := _choices(schema):
            fitting = (choice for choice in choices if self._fits(value, choice))
            return self._restore(value, next(fitting, {"type": "null"}))
        match _type(schema), value:
            case None, str():
                with suppress(ValueError):
                    return json.loads(value)
            case "object", list() if _is_mapping(schema) and all(map(_is_pair, value)):
                return {p["key"]: self._restore(p["value"], _values(schema)) for p in value}
            case "object", dict():
                known, required = schema.get("properties") or {}, schema.get("required", ())
                return {
                    name: self._restore(each, known[name]) if name in known else each
                    for name, each in value.items()
                    if each is not None or name in required or self._takes_null(known.get(name))
                }
            case "array", list():
                return [self._restore(each, _items(schema)) for each in value]
        return value

    def _fits(self, value: Any, schema: Any) -> bool:
        """Return whether the value has the shape of this choice's strict form."""
        schema = self._resolved(schema)
        if choices := _choices(schema):
            return any(self._fits(value, choice) for choice in choices)
        if _type(schema) != "object":
            found = _TYPES[type(value)]
            return (_type(schema) or "string") in (found, found.replace("integer", "number"))
        if _is_mapping(schema):
            return isinstance(value, list) and all(map(_is_pair, value))
        known = {name: self._resolved(each) for name, each in schema.get("properties", {}).items()}
        return (
            isinstance(value, dict)
            and value.keys() == known.keys()
            and all(
                value[name] in (each.get("const", value[name]), None)
                for name, each in known.items()
            )
        )

    def _resolved(self, schema: Any) -> mk.Json:
        """Return the schema with what its `$ref` and `allOf` name merged into it."""
        merged: mk.Json = {}
        waiting = [schema]
        for _ in range(_MOST_HOPS):
            if waiting and isinstance(part := waiting.pop(0), dict):
                joined = {
                    "properties": merged.get("properties", {}) | part.get("properties", {}),
                    "required": [*merged.get("required", ()), *part.get("required", ())],
                }
                merged = part | merged | {key: each for key, each in joined.items() if each}
                waiting += [self._target(part["$ref"])] if "$ref" in part else []
                waiting += part.get("allOf", ())
        return {key: each for key, each in merged.items() if key not in ("$ref", "allOf")}

    def _target(self, pointer: str) -> Any:
        found: Any = self._schema if pointer.partition("/")[0] == "#" else None
        for step in pointer.split("/")[1:]:
            name = step.replace("~1", "/").replace("~0", "~")
            found = found.get(name) if isinstance(found, dict) else None
        return found


def _object(properties: mk.Json) -> mk.Json:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


def _notes(schema: mk.Json) -> mk.Json:
    return {key: schema[key] for key in ("title", "description") if key in schema}


def _choices(schema: mk.Json) -> list[Any]:
    if isinstance(types := schema.get("type"), list):
        return [{"type": "null"} if each == "null" else schema | {"type": each} for each in types]
    if "enum" in schema and "type" not in schema:
        types = dict.fromkeys(_TYPES[type(each)] for each in schema["enum"])
        values = schema["enum"]
        return [{"type": t, "enum": [v for v in values if _TYPES[type(v)] == t]} for t in types]
    # Beside properties, these only narrow the one object.
    return [] if "properties" in schema else schema.get("anyOf") or schema.get("oneOf") or []


def _type(schema: mk.Json) -> str | None:
    if "const" in schema:
        return _TYPES[type(schema["const"])]
    implied = "object" if "properties" in schema else "array" if "items" in schema else None
    return schema.get("type", implied)


def _is_mapping(schema: mk.Json) -> bool:
    closed = schema.get("additionalProperties") is False and not schema.get("patternProperties")
    return not (schema.get("properties") or closed)


def _is_pair(value: Any) -> bool:
    return (
        isinstance(value, dict) and value.keys() == {"key", "value"} and type(value["key"]) is str
    )


def _values(mapping: mk.Json) -> Any:
    patterned = list(mapping.get("patternProperties", {}).values())
    return {"anyOf": patterned} if patterned else mapping.get("additionalProperties")


def _items(array: mk.Json) -> Any:
    places = array.get("prefixItems") or array.get("items")
    return {"anyOf": places} if isinstance(places, list) else places
