"""Write the JSON Schema of each `--json` output from its result type: `make schemas`."""

import json
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import msgspec

from yogcfg.base.results import JSON_VERSION, Failure
from yogcfg.snapshot.records import NEWEST_VERSION, VERSION
from yogcfg_cli.app import JOB_OF, command_module
from yogcfg_templates import ROOT


@dataclass(frozen=True)
class Error:
    """What any command prints with --json when it fails."""

    error: Failure


def output_types(commands: Iterable[str] = JOB_OF) -> dict[str, type]:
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


def main() -> None:
    for name, result in output_types(sys.argv[1:] or JOB_OF).items():
        text = json.dumps(output_schema(result), indent=2) + "\n"
        (ROOT / "schemas" / f"{name}.json").write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
