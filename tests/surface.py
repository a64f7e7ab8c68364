"""List what programs can rely on, one fact a line.

At a release, `python -m tests.surface > fixtures/surface-VERSION.txt` records it.
"""

import dataclasses
import enum
import inspect
import json
import typing

import anyio
import msgspec
import typer
from mcp import Client, StdioServerParameters

import yogcfg
from tests.commands import YOGCFG
from yogcfg_cli.app import root_command
from yogcfg_templates import ROOT

REQUIRES = " requires "


def facts(repository):
    """`repository` is any repository, for the MCP server to start on."""
    return sorted({*commands(root_command()), *python(), *json_fields(), *mcp_tools(repository)})


def commands(command, name="command yogcfg"):
    yield name
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    for place, argument in enumerate(arguments):
        yield f"{name} : argument {place}"
        if argument.required:
            yield f"{name}{REQUIRES}argument {place}"
    for option in (each for each in command.params if each not in arguments):
        for flag in (*option.opts, *option.secondary_opts):
            yield f"{name} : {flag}{'' if option.is_flag else ' VALUE'}"
        kind = option.type_descriptor.annotation
        for each in (kind, *typing.get_args(kind)):
            if isinstance(each, enum.EnumType):
                yield from (f"{name} : {option.opts[0]}={choice.value}" for choice in each)
        if option.envvar:
            yield f"{name} : ${option.envvar}"
        if option.multiple:
            yield f"{name} : {option.opts[0]} repeats"
        if option.required:
            yield f"{name}{REQUIRES}{option.opts[0]}"
    if hasattr(command, "list_commands"):
        context = typer.Context(command)
        for each in command.list_commands(context):
            yield from commands(command.get_command(context, each), f"{name} {each}")


def python():
    for name in yogcfg.__all__:
        value, where = getattr(yogcfg, name), f"python {name}"
        yield where
        if not isinstance(value, type):
            yield from signature(value, where)
            continue
        bases = (base.__name__ for base in value.__mro__[1:])
        yield from (f"{where} : is a {base}" for base in bases if base in yogcfg.__all__)
        if issubclass(value, enum.Enum):
            yield from (f"{where}.{each.name} = {each.value}" for each in value)
        elif dataclasses.is_dataclass(value):
            yield from (f"{where}.{field.name}" for field in dataclasses.fields(value))
        elif issubclass(value, msgspec.Struct):
            yield from (f"{where}.{field}" for field in value.__struct_fields__)
        for member, found in inspect.getmembers(value):
            if isinstance(found, property) and member[0] != "_":
                yield f"{where}.{member}"
        if value in (yogcfg.Repository, yogcfg.Fleet):
            for member, found in vars(value).items():
                if member[0] != "_":
                    yield from signature(found, f"{where}.{member}", skip=1)


def signature(function, where, skip=0):
    yield where
    for place, each in enumerate(list(inspect.signature(function).parameters.values())[skip:]):
        shown = each.default.__name__ if inspect.isfunction(each.default) else repr(each.default)
        default = "" if each.default is each.empty else f" = {shown}"
        yield f"{where} : {each.name}"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{where} : {each.name} is argument {place}"
        if default:
            yield f"{where} : {each.name}{default}"
        elif each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"{where}{REQUIRES}{each.name}"


def json_fields():
    for path in (ROOT / "schemas").iterdir():
        schema = json.loads(path.read_text())
        yield from fields(schema, schema, f"json {path.stem} ")


def fields(schema, root, where, within=()):
    if not isinstance(schema, dict):
        return
    if (target := schema.get("$ref")) and target not in within:
        found = root
        for step in target.split("/")[1:]:
            found = found[step]
        yield from fields(found, root, where, (*within, target))
    for each in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), *schema.get("allOf", ())):
        yield from fields(each, root, where, within)
    kinds = schema.get("type", ())
    yield from (f"{where}: {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
    constants = [schema["const"]] if "const" in schema else schema.get("enum", ())
    yield from (f"{where}= {json.dumps(value)}" for value in constants)
    for name, each in schema.get("properties", {}).items():
        yield f"{where}.{name}"
        yield from fields(each, root, f"{where}.{name} ", within)
    yield from fields(schema.get("items"), root, f"{where}[] ", within)
    yield from fields(schema.get("additionalProperties"), root, f"{where}.* ", within)


def mcp_tools(repository):
    async def listed():
        server = StdioServerParameters(command=YOGCFG, args=["mcp", "-C", str(repository)])
        async with Client(server) as client:
            return (await client.list_tools()).tools

    for tool in anyio.run(listed):
        where = f"mcp {tool.name}"
        yield where
        yield from fields(tool.input_schema, tool.input_schema, f"{where} takes ")
        yield from (f"{where}{REQUIRES}{name}" for name in tool.input_schema.get("required", ()))


if __name__ == "__main__":
    import sys
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        yogcfg.init(folder)
        sys.stdout.writelines(f"{fact}\n" for fact in facts(folder))
