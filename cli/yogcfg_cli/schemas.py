"""`make schemas`: write each `--json` output's schema, and each command's options for hints."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec
from typer.main import get_command_name

from yogcfg.base.options import DECLARED
from yogcfg.base.results import JSON_VERSION, Failure
from yogcfg.snapshot.records import NEWEST_VERSION, VERSION
from yogcfg_cli.app import command_module
from yogcfg_cli.overview import COMMANDS
from yogcfg_templates import ROOT


@dataclass(frozen=True)
class Error:
    """What any command prints with --json when it fails."""

    error: Failure


def output_types(commands: Iterable[str] = COMMANDS) -> dict[str, type]:
    """Each output by its schema's name: the command's words, joined by `-`."""
    types: dict[str, type] = {"error": Error}
    for name in commands:
        types |= getattr(command_module(name), "OUTPUTS", {})
    return types


def output_schema(result: type) -> dict[str, Any]:
    """Every field is always printed. More may come in a later release, so none is forbidden."""
    (reference,), parts = msgspec.json.schema_components([result], ref_template="#/$defs/{name}")
    later = getattr(result, "LATER_FIELDS", ())  # of a stored record that has several versions
    for part in parts.values():
        if "properties" in part:
            part["required"] = [name for name in part["properties"] if name not in later]
            for field in part["properties"].values():
                field.pop("default", None)
    top = parts.pop(reference["$ref"].rpartition("/")[2])
    version = {"enum": [*range(VERSION, NEWEST_VERSION + 1)]} if later else {"const": JSON_VERSION}
    top["properties"] = {"version": version, **top["properties"]}
    top["required"].insert(0, "version")
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {**dialect, **top, **({"$defs": parts} if parts else {})}


def shared_options() -> str:
    """The text of `commands.json`: each command's options that a hint repeats, but for `-C`."""
    functions: dict[str, Any] = {}
    for name in sorted(COMMANDS):
        command = command_module(name).command
        for each in getattr(command, "registered_commands", ()):
            functions[f"{name} {each.name or get_command_name(each.callback.__name__)}"] = (
                each.callback
            )
        functions[name] = command
    repeated = [name for name, option in DECLARED.items() if option.in_hints and name != "repo"]
    rows = (
        f'  "{words}": {json.dumps(names)}'
        for words, function in functions.items()
        if (names := [name for name in repeated if name in getattr(function, "shared", ())])
    )
    return "{\n" + ",\n".join(rows) + "\n}\n"


def main() -> None:
    (ROOT / "commands.json").write_text(shared_options(), encoding="utf-8")
    for name, result in output_types(sys.argv[1:] or COMMANDS).items():
        text = json.dumps(output_schema(result), indent=2) + "\n"
        (ROOT / "schemas" / f"{name}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
