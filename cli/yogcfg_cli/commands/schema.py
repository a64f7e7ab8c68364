"""`yogcfg schema`."""

from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.errors import NotFoundError, near_matches
from yogcfg_cli import terminal
from yogcfg_cli.sharing import takes
from yogcfg_templates import ROOT


def schema_names() -> list[str]:
    return sorted(path.stem for path in (ROOT / "schemas").glob("*.json"))


@takes("repo")
def command(
    shared: Options,
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="NAME",
            help="policy, a stored format, or a command. Without it, the names are listed.",
            autocompletion=schema_names,
        ),
    ] = None,
) -> None:
    """Print the JSON Schema of the policy, a stored record or a command's --json.

    Example: yogcfg schema policy > policy.schema.json
    """
    name, known = "-".join(words or ()), schema_names()
    if not name:
        terminal.show(known)
    elif name in known:
        terminal.write((ROOT / "schemas" / f"{name}.json").read_bytes())
    else:
        hint = near_matches(name, known) or "yogcfg schema lists them"
        raise NotFoundError("unknown-schema", f"there is no schema {name}", hint)
