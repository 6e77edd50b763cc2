"""The OpenAPI document's routes and shapes."""

import json

from meshkit_host import HostApp

# Ends the name of a shape's twin in requests, which differs only in its bounds.
TWIN = "-Input"


def things():
    document = HostApp()._api.openapi()
    shapes = document["components"]["schemas"]
    sent = set()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            yield f"{method.upper()} {path}", route(operation)
            collect_shapes(operation.get("requestBody", {}), shapes, sent)
    for name, shape in shapes.items():
        if name.endswith(TWIN):
            continue
        promise = "needs" if {name, name + TWIN} & sent else "always"
        fields = shape.get("properties", {}).items()
        traits = [f"{field}={kind}" for field, schema in fields for kind in kinds(schema)]
        traits += [f"{promise}:{field}" for field in shape.get("required", ())]
        yield name, [*traits, *kinds(shape)]


def route(operation):
    for parameter in operation.get("parameters", ()):
        yield from (f"{parameter['name']}={kind}" for kind in kinds(parameter["schema"]))
        if parameter.get("required") and parameter["in"] != "path":
            yield f"needs:{parameter['name']}"
    body = operation.get("requestBody", {})
    if body.get("required"):
        yield "needs:body"
    replies = {code: reply for code, reply in operation["responses"].items() if code[0] == "2"}
    for name, message in {"body": body, **replies}.items():
        for media_type, content in message.get("content", {}).items():
            for kind in kinds(content.get("schema") or content.get("itemSchema", {})):
                yield f"{name}={kind}" + (f"@{media_type}" * (media_type != "application/json"))
    yield from replies


def kinds(schema):
    """Each kind of value that a schema allows."""
    if reference := schema.get("$ref"):
        return [reference.rpartition("/")[2].removesuffix(TWIN)]
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return [kind for choice in choices for kind in kinds(choice)]
    if values := schema.get("enum") or ("const" in schema and [schema["const"]]):
        return [json.dumps(value).replace(" ", "_") for value in values]
    if schema.get("type") == "array":
        return [f"[{kind}]" for kind in kinds(schema.get("items") or {})]
    return [schema.get("type", "any")]


def collect_shapes(node, shapes, found):
    if isinstance(node, dict):
        name = str(node.get("$ref", "")).rpartition("/")[2]
        if name in shapes and name not in found:
            found.add(name)
            collect_shapes(shapes[name], shapes, found)
        node = [*node.values()]
    for child in node if isinstance(node, list) else ():
        collect_shapes(child, shapes, found)
