"""`yogcfg search`."""

from collections.abc import Iterator
from typing import Annotated

import typer

from yogcfg.base.options import Options
from yogcfg.memory.commands.search import DEFAULT_LIMIT, SearchResults, search
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.sharing import runs
from yogcfg_cli.terminal import Line, Styled

OUTPUTS = {"search": SearchResults}


@runs(search)
def command(
    shared: Options,
    words: Annotated[list[str], typer.Argument(metavar="WORDS...", help="What to look for.")],
    limit: Annotated[int, typer.Option(metavar="N", help="How many to list.")] = DEFAULT_LIMIT,
    as_json: options.Json = False,
) -> None:
    """Find claims and handoffs by their words, the best first. Exits 2 if one is damaged.

    Example: yogcfg search line length
    """
    found = search(Context.open(shared), " ".join(words), limit=limit)
    for failure in found.errors:
        terminal.show_failure(failure)
    terminal.emit(found, _lines, as_json, 2 if found.errors else 0)


def _lines(found: SearchResults) -> Iterator[Line]:
    for hit in found.results:
        text = (
            hit.text
            if hit.state is None or hit.text.startswith(hit.title)
            else f"{hit.title} > {hit.text}"
        )
        yield [Styled(hit.id[:12], "dim"), f"  {hit.label:<12}  {text}"]
    if not found.results:
        yield "nothing has these words"
    if more := found.total - len(found.results):
        yield Styled(f"and {more:,} more: raise --limit", "dim")
