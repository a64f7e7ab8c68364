"""`yogcfg demo`."""

import contextlib
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.errors import InvalidInputError
from yogcfg_cli import terminal
from yogcfg_cli.sharing import takes
from yogcfg_cli.tour import run_tour


@takes("repo")
def command(
    shared: Options,
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A new or empty folder to build the demo in, and keep."),
    ] = None,
) -> None:
    """Take a tour: real commands on a sample project with a tiny MCP server.

    Example: yogcfg demo playground
    """
    if folder and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInputError("not-empty", f"{folder} is not empty", "name a new or empty folder")
    scratch = tempfile.TemporaryDirectory(prefix="yogcfg-demo-") if folder is None else None
    with scratch or contextlib.nullcontext(folder) as place:
        run_tour(Path(str(place)).resolve(), is_kept=folder is not None)
    ending = f"Go on from here: cd {folder}" if folder else "To keep it and go on: yogcfg demo DIR"
    terminal.show(["", ending])
