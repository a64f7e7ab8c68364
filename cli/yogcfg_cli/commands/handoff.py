"""`yogcfg handoff`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from yogcfg import formats
from yogcfg.base.atomic_file import replace_file
from yogcfg.base.options import Options
from yogcfg.base.results import WriteResult, json_text
from yogcfg.base.text import counted, decode
from yogcfg.errors import InvalidInputError
from yogcfg.memory.commands import handoff_reads as read
from yogcfg.memory.commands import handoff_transfer as transfer
from yogcfg.memory.commands.handoff_writes import (
    HandoffCreated,
    HandoffsCleared,
    handoff_clear,
    handoff_create,
)
from yogcfg.memory.handoffs.lookup import LATEST
from yogcfg.memory.handoffs.notes import is_note
from yogcfg.memory.handoffs.record import Handoff, Mark
from yogcfg.memory.handoffs.request import load_input
from yogcfg.memory.handoffs.transfer import MAX_IMPORT_BYTES, load_export
from yogcfg.memory.handoffs.views import ServedLedger
from yogcfg.workspace.context import Context
from yogcfg_cli import options, terminal
from yogcfg_cli.render.ledgers import (
    cited_text,
    dropped_text,
    handoff_lines,
    item_lines,
    list_lines,
)
from yogcfg_cli.sharing import runs
from yogcfg_cli.sources import FlagPaths
from yogcfg_cli.terminal import Line

OUTPUTS = {
    "handoff-create": HandoffCreated,
    "handoff-list": read.HandoffList,
    "handoff-show": ServedLedger,
    "handoff-merge": transfer.HandoffsMerged,
    "handoff-pull": transfer.HandoffPulled,
    "handoff-export": read.HandoffExport,
    "handoff-import": transfer.HandoffImported,
    "handoff-clear": HandoffsCleared,
    "ledger-record": Handoff,  # no command prints it, but `make schemas` keeps it current
}

command = typer.Typer(
    help="Leave notes for the next agent. A note is hidden once the code that it cites changes.\n\n"
    "Example: yogcfg handoff create --task 'Stream the parser' --ref src/parser.py"
)

Id = Annotated[str, typer.Argument(metavar="ID", help="An id, a unique start of one, or latest.")]
Check = Annotated[
    bool, typer.Option("--check", help="Exit 1 if anything is stale, or 2 if it cannot be checked.")
]


def _texts(flag: str, help: str, metavar: str = "TEXT") -> object:
    return typer.Option(flag, metavar=metavar, help=f"{help} May be repeated.")


class _InOrder(TyperCommand):
    """Notes the order of the options, since a `--source` belongs to the text before it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.meta["order"] = [option.name for option in self.make_parser(ctx).parse_args([*args])[2]]
        return super().parse_args(ctx, args)


def _with_sources(
    order: list[str], texts: Mapping[str, list[str] | None], sources: list[str]
) -> dict[str, list[dict[str, Any]]]:
    items: dict[str, list[dict[str, Any]]] = {name: [] for name in texts}
    unplaced, last = iter(sources), None
    for name in order:
        if name in texts:
            last = {"text": (texts[name] or [])[len(items[name])], "sources": list[str]()}
            items[name].append(last)
        elif name == "sources":
            if last is None:
                cause = "--source must follow the --finding, --decision or --next that it backs"
                raise InvalidInputError("usage", cause)
            last["sources"] = [*last["sources"], next(unplaced)]
    return {name: [item for item in items[name] if item["text"].strip()] for name in items}


@command.command(cls=_InOrder)
@runs(handoff_create)
def create(
    shared: Options,
    ctx: typer.Context,
    file: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Markdown, YAML or JSON; - is stdin."),
    ] = None,
    task: Annotated[str | None, typer.Option(metavar="TEXT", help="What the work is.")] = None,
    decisions: Annotated[list[str] | None, _texts("--decision", "What was settled.")] = None,
    findings: Annotated[list[str] | None, _texts("--finding", "What was learnt.")] = None,
    next_steps: Annotated[list[str] | None, _texts("--next", "What to do next.")] = None,
    sources: Annotated[
        list[str] | None,
        _texts("--source", "The file, or PATH:START-END, behind the text before it.", "PATH"),
    ] = None,
    refs: Annotated[
        list[str] | None, _texts("--ref", "A file, or PATH:START-END, worth reading.", "PATH")
    ] = None,
    withdraws: Annotated[
        list[str] | None,
        _texts("--withdraw", "Take back the earlier decision or finding that has these words."),
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Who hands off.")] = None,
    client: Annotated[
        str | None, typer.Option(metavar="NAME", help="The program that the agent runs in.")
    ] = None,
    request_id: Annotated[
        str | None, typer.Option(metavar="KEY", help="A retry with this key stores nothing new.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Store a handoff, from flags, a file or both. `yogcfg schema handoff-input` lists the fields.

    Example: yogcfg handoff create --finding 'It reads the whole file' --source parser.py:10-24
    """
    context, paths, given, note = Context.open(shared), FlagPaths(shared.project), None, None
    if file and is_note(file.name, data := options.read_input(file, formats.MAX_BYTES)):
        note = decode(data, str(file))
    elif file:
        given = load_input(data, str(file))
    texts = {"decisions": decisions, "findings": findings, "next_steps": next_steps}
    items = _with_sources(ctx.meta["order"], texts, paths.all(sources))
    result = handoff_create(
        context,
        given,
        note=note,
        task=task,
        decisions=items["decisions"],
        findings=items["findings"],
        next_steps=items["next_steps"],
        refs=paths.all(refs),
        withdraws=withdraws,
        agent=agent,
        client=client,
        request_id=request_id,
    )
    did = f"{'replayed' if result.replayed else 'stored'} {result.id[:12]}"
    did += f", {cited_text(result.bound, result.items)}" if result.items else ""
    did += f", withdrew {counted(result.withdraws, 'note')}" if result.withdraws else ""
    terminal.emit(paths.warned(result), lambda _: _stored(result, did, result.dropped), as_json)


@command.command("list")
@runs(read.handoff_list)
def list_(
    shared: Options,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent's.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", help="How many to list.")] = read.DEFAULT_LIMIT,
    all_projects: Annotated[
        bool, typer.Option("--all-projects", help="Those of other projects too.")
    ] = False,
    check: Check = False,
    as_json: options.Json = False,
) -> None:
    """List the project's handoffs, newest first. Exits 2 if one of them is damaged.

    Example: yogcfg handoff list --agent builder --limit 5
    """
    result = read.handoff_list(
        Context.open(shared), agent=agent, limit=limit, all_projects=all_projects
    )
    for failure in result.errors:
        terminal.show_failure(failure)
    stale = check and any(row.withheld or row.withheld_whole for row in result.ledgers)
    unseen = check and (result.only_elsewhere or any(row.unverified for row in result.ledgers))
    if unseen:
        terminal.warn("could not check what belongs to another project; --project DIR names it")
    terminal.emit(result, list_lines, as_json, 2 if result.errors or unseen else int(stale))


@command.command()
@runs(read.handoff_show)
def show(
    shared: Options,
    id: Id = LATEST,
    check: Check = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Show nothing, and exit 2, if any of it is stale.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Show a handoff, without the items whose sources have changed.

    Example: yogcfg handoff show latest --check
    """
    handoff = read.handoff_show(Context.open(shared), id, strict=strict)
    terminal.emit(handoff, handoff_lines, as_json, int(check and handoff.withheld > 0))


@command.command()
@runs(transfer.handoff_merge)
def merge(
    shared: Options,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="2 to 8 handoffs.")],
    as_json: options.Json = False,
) -> None:
    """Combine handoffs into a new one, and report the facts that disagree.

    Example: yogcfg handoff merge 4f2a9c1 b71e03d
    """
    result = transfer.handoff_merge(Context.open(shared), ids)

    def lines(_: object) -> Iterator[Line]:
        did = f"merged {len(result.merged_from)} handoffs as {result.id[:12]}"
        yield from _stored(result, did, result.dropped)
        yield from (f"dropped the task: {task}" for task in result.dropped_tasks)
        for conflict in result.conflicts:
            yield "these facts disagree:"
            yield from (line for fact in conflict.facts for line in item_lines(fact))

    terminal.emit(result, lines, as_json)


@command.command()
@runs(transfer.handoff_pull)
def pull(
    shared: Options,
    id: Id,
    source: Annotated[
        str,
        typer.Option(
            "--from",
            metavar="WORKSPACE",
            help="The workspace that holds it.",
            autocompletion=options.complete_workspace,
        ),
    ],
    as_json: options.Json = False,
) -> None:
    """Copy a handoff from another workspace, but not from a grandchild or below.

    Example: yogcfg handoff pull latest --from research -w build
    """
    result = transfer.handoff_pull(Context.open(shared), id, source=source)
    did = f"pulled {result.id[:12]} from {result.source}"
    terminal.emit(result, lambda _: _stored(result, did, {}), as_json)


@command.command()
@runs(read.handoff_export, policy=False)
def export(
    shared: Options,
    id: Id = LATEST,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Where to write; stdout by default."),
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a whole handoff as JSON, stale items included, for `handoff import`.

    Example: yogcfg handoff export latest -o handoff.json
    """
    result = read.handoff_export(Context.open(shared), id)
    to_file = output is not None and str(output) != "-"
    if output and to_file:
        replace_file(output, json_text(result).encode())
    if as_json or not to_file:
        terminal.write_json(result)


@command.command("import")
@runs(transfer.handoff_import, policy=False)
def import_(
    shared: Options,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The export; - is stdin.")],
    as_json: options.Json = False,
) -> None:
    """Store an exported handoff in this project, or one that the lean-ctx tool wrote.

    Example: yogcfg handoff import handoff.json
    """
    result = transfer.handoff_import(
        Context.open(shared), load_export(options.read_input(file, MAX_IMPORT_BYTES), str(file))
    )
    did = f"imported {result.id[:12]}" + (", unchecked" if result.mark is Mark.UNCHECKED else "")
    terminal.emit(result, lambda _: _stored(result, did, result.dropped), as_json)


@command.command()
@runs(handoff_clear, policy=False)
def clear(
    shared: Options,
    keep: Annotated[int, typer.Option(metavar="N", help="Keep the newest N.")] = 0,
    as_json: options.Json = False,
) -> None:
    """Drop the project's handoffs from a workspace. Git history keeps them.

    Example: yogcfg handoff clear --keep 5
    """
    result = handoff_clear(Context.open(shared), keep=keep)
    did = f"cleared {counted(result.cleared, 'handoff')}, kept {result.kept}"
    retained = ["Git history retains them"] if result.cleared else []
    terminal.emit(result, lambda _: [*_stored(result, did, {}), *retained], as_json)


def _stored(result: WriteResult, did: str, dropped: Mapping[str, int]) -> Iterator[Line]:
    yield [f"{result.workspace}: {did}", terminal.outcome(result.commit, result.changed)]
    if dropped:
        yield f"dropped {dropped_text(dropped)}"
