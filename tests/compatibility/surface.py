"""The public surface of whichever twosource is installed, one promise a line."""

import inspect
from importlib import import_module
from pkgutil import resolve_name

import typer

from twosource import agent
from twosource.agent import methods
from twosource.agent.config import variable_name
from twosource.bots.cli import app
from twosource.integrations import sandbox
from twosource.integrations.tables import Table

FUNCTIONS = ("agent.run", "agent.validate_question", "integrations.sandbox.run_python")


def surface():
    yield from (f"name agent.{name}" for name in agent.__all__ if hasattr(agent, name))
    for name in FUNCTIONS:
        yield from parameters(name)
    yield from terminal()
    yield from chat()
    yield from (f"method {name}" for name in (*methods.METHODS, *methods.ALIASES))
    settings = agent.Config.model_json_schema(by_alias=False)
    for name, schema in settings["properties"].items():
        yield f"setting {name} {variable_name(name)}"
        yield from (f"setting {name} {each}" for each in choices(schema))
    for model in (agent.Report, agent.Progress, Table):
        schema = model.model_json_schema(mode="serialization")
        yield from fields(model.__name__, schema, schema.get("$defs", {}))
    names = inspect.signature(sandbox.Result).parameters
    yield from (f"field sandbox.Result.{name}" for name in names if name in ("ok", "output"))


def parameters(name):
    """A parameter's line has all that a caller relies on: its position, and its default."""
    found = inspect.signature(resolve_name(f"twosource.{name}")).parameters.values()
    yield f"function {name} requires {[each.name for each in found if each.default is each.empty]}"
    for position, each in enumerate(found):
        place = "" if each.kind is each.KEYWORD_ONLY else f" at {position}"
        default = "" if each.default is each.empty else f" = {each.default!r}"
        yield f"function {name} takes {each.name}{place}{default}"


def terminal():
    for name, command in typer.main.get_command(app).commands.items():
        yield f"command {name} requires {[each.name for each in command.params if each.required]}"
        for each in command.params:
            takes = "" if getattr(each, "is_flag", False) else " VALUE"
            repeats = "..." if each.multiple or each.nargs != 1 else ""
            for flag in (*each.opts, *each.secondary_opts):
                yield f"command {name} {flag}{takes}{repeats}"


def chat():
    """Buttons count too: those under old messages can still be pressed."""
    menu = import_module("twosource.bots.commands")
    if not hasattr(menu, "HANDLERS"):  # where 90c4880 has them
        menu = import_module("twosource.bots.commands.menu")
    yield from (f"chat command {name}" for name in menu.HANDLERS)
    yield from (f"chat button {name}" for name in menu.BUTTONS)


def fields(path, schema, definitions):
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if "type" in schema:
        yield f"json {path} {schema['type']} {schema.get('format', '')}".strip()
    yield from (f"json {path} = {value}" for value in schema.get("enum", ()))
    for each in schema.get("anyOf", ()):
        yield from fields(path, each, definitions)
    if "items" in schema:
        yield from fields(f"{path}[]", schema["items"], definitions)
    for name, each in schema.get("properties", {}).items():
        if f"{path}.{name}" != "Table.path":  # `describe --json` leaves it out
            yield from fields(f"{path}.{name}", each, definitions)


def choices(schema):
    yield from (f"= {value}" for value in schema.get("enum", ()))
    for each in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from choices(each)


if __name__ == "__main__":
    print(*surface(), sep="\n")
