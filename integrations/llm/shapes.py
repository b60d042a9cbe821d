"""From a pydantic model to a schema for a language model, and from its reply back."""

import json
import re
from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from twosource.integrations.llm import Shape
from twosource.integrations.llm.reasoning import without_thoughts

T = TypeVar("T", bound=BaseModel)
Schema = dict[str, Any]

# What strict mode accepts. `parse` still enforces the model's other constraints.
_KEYWORDS = ("type", "description", "enum", "minimum", "maximum", "minItems", "maxItems")
_MAX_DEPTH = 10
_MAX_CANDIDATES = 50
_OBJECT_START = re.compile(r'\{\s*["}]')


@cache
def shape_of(model: type[BaseModel], name: str | None = None) -> Shape:
    """The model's schema for strict mode. Raises TypeError if it has no such form."""
    root = model.model_json_schema()
    schema = _strict(root, root.get("$defs", {}), depth=0)
    description = schema.pop("description", "")
    return Shape(name=name or model.__name__, json_schema=schema, description=description)


def _strict(node: Schema, definitions: Schema, depth: int) -> Schema:
    if depth > _MAX_DEPTH:
        raise TypeError("A strict schema cannot be recursive or more than ten levels deep.")
    if "$ref" in node:  # inlined, because strict mode allows no description beside a $ref
        target = definitions[node["$ref"].rpartition("/")[2]]
        node = {key: value for key, value in target.items() if key != "description"} | node
    schema = {key: node[key] for key in _KEYWORDS if key in node}
    if "const" in node:
        schema["enum"] = [node["const"]]
    if options := node.get("anyOf") or node.get("oneOf"):
        schema["anyOf"] = [_strict(option, definitions, depth) for option in options]
    elif node.get("type") == "array":
        schema["items"] = _strict(node.get("items", {}), definitions, depth + 1)
    elif node.get("type") == "object" and "properties" in node:
        fields = {k: _strict(v, definitions, depth + 1) for k, v in node["properties"].items()}
        schema |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    elif node.get("type") in (None, "object"):
        raise TypeError("A strict schema cannot hold a dict, a fixed tuple or an untyped value.")
    return schema


def instruction(shape: Shape) -> str:
    """The shape as a line for a prompt, in far fewer tokens than its JSON schema."""
    return f"Reply with only a JSON object of this form: {_sketch(shape.json_schema)}"


def _sketch(schema: Schema) -> str:
    if "enum" in schema:
        form = "|".join(json.dumps(value, ensure_ascii=False) for value in schema["enum"])
    elif "anyOf" in schema:
        form = "|".join(map(_sketch, schema["anyOf"]))
    elif "properties" in schema:
        fields = (f'"{name}": {_sketch(field)}' for name, field in schema["properties"].items())
        form = "{" + ", ".join(fields) + "}"
    elif "items" in schema:
        form = f"[{_sketch(schema['items'])}, ...]"
    else:
        form = str(schema.get("type", "any"))
    bounds = {"minimum": "at least", "minItems": "at least"}
    bounds |= {"maximum": "at most", "maxItems": "at most"}
    notes = [f"{words} {schema[key]}" for key, words in bounds.items() if key in schema]
    notes += [schema["description"].rstrip(".")] if "description" in schema else []
    return f"{form} ({'; '.join(notes)})" if notes else form


def parse(text: str, model: type[T]) -> T:
    """Read the reply's JSON object. A ValueError's message tells the model what to repair."""
    text = without_thoughts(text)
    objects, broken = _objects(text)
    keys = shape_of(model).json_schema["properties"].keys()
    # Without this, any stray object would pass as a model whose fields all have defaults.
    meant = [found for found in objects if found.keys() & keys or text == "{}"]
    problems = []
    for found in reversed(meant):  # drafts and examples come before the answer
        try:
            encoded = json.dumps(found, ensure_ascii=False).encode(errors="replace")
            return model.model_validate_json(encoded)
        except ValidationError as error:
            problems.append(_explain(error))
    if broken:
        raise ValueError("The JSON is invalid or incomplete. Send one whole JSON object.")
    if problems:
        raise ValueError(problems[0])
    raise ValueError(f"Send one JSON object with the keys {', '.join(keys)}.")


def _objects(text: str) -> tuple[list[Schema], bool]:
    """The outermost JSON objects, and whether another was broken."""
    decoder = json.JSONDecoder(strict=False)  # models write raw line breaks in strings
    objects: list[Schema] = []
    position, broken = 0, False
    for _ in range(_MAX_CANDIDATES):
        if not (start := _OBJECT_START.search(text, position)):
            break
        try:
            found, position = decoder.raw_decode(text, start.start())
            objects.append(found)
        except json.JSONDecodeError as error:
            position, broken = max(error.pos, start.end()), True
        except (ValueError, RecursionError):  # an endless number, or endless nesting
            return [], True
    return objects, broken


def _explain(error: ValidationError) -> str:
    faults = (
        f"{'.'.join(map(str, fault['loc'])) or 'the object'}: {fault['msg']}"
        for fault in error.errors()[:3]
    )
    return f"Correct the JSON object. {'; '.join(faults)}"[:400] + "."
