"""Fill in the report's template. Whatever goes into it is escaped."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby

import jinja2

from yogcfg.base.text import counted, printable
from yogcfg.ledger.views import ServedLedger
from yogcfg.operations.report.contents import LEDGERS_EACH, Contents
from yogcfg.operations.report.drawing import ROW, Member, lay_out
from yogcfg.operations.status import cells
from yogcfg.operations.status.results import Overview, WorkspaceStatus, urgency
from yogcfg.operations.status.shared_claims import Among, members
from yogcfg.snapshot import layout
from yogcfg.version import __version__
from yogcfg_templates import ROOT

_FOLDER = ROOT / "report"
_NAMED = 3


def report_page(overview: Overview, contents: Contents) -> str:
    rows = overview.workspaces
    labels = cells.repository_labels(rows)
    names = [cells.name_cell(row, labels) for row in rows]
    is_large = len(rows) > cells.WHOLE

    def who(among: Among) -> str:
        held = [names[place] for place in members(among)]
        shown = held if len(held) <= _NAMED + 1 else held[:_NAMED]
        return ", ".join(shown) + f" and {len(held) - len(shown):,} more" * (shown != held)

    jinja = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters |= {"who": who, "places": _places, "ranges": _ranges, "counted": counted}
    jinja.filters["grants_first"] = _grants_first
    jinja.tests["served"] = lambda ledger: isinstance(ledger, ServedLedger)
    style, script = ((_FOLDER / name).read_text("utf-8") for name in ("page.css", "page.js"))
    order = range(len(rows))
    boxes = lay_out(list(_family(rows, names)), fold=is_large)
    granted = [grants for _, grants in contents.grants.shown if grants]
    jinja.globals |= {
        "overview": overview,
        "contents": contents,
        "rows": rows,
        "names": names,
        "cells": cells,
        "is_large": is_large,
        "order": sorted(order, key=lambda place: urgency(rows[place])) if is_large else order,
        "depths": [0] * len(rows) if is_large else cells.depths(rows),
        "boxes": boxes,
        "drawing": (max(box.x + box.width for box in boxes) + 1, boxes[-1].y + ROW // 2),
        "tools": sorted({tool for grants in granted for each in grants.values() for tool in each}),
        "ledgers_each": LEDGERS_EACH,
        "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC by yogcfg {__version__}",
    }
    return jinja.get_template("page.html").render(
        style=style, script=script, style_hash=_hash(style), script_hash=_hash(script)
    )


def _family(rows: Sequence[WorkspaceStatus], names: Sequence[str]) -> Iterator[Member]:
    for row, name, parent in zip(rows, names, cells.parents(rows), strict=True):
        label = name if parent is None else row.name or ""
        yield Member(printable(label), parent, row.concerns[:1])


def _shown(value: object) -> object:
    if type(value) is str:
        return printable(value.replace("\r\n", "\n"))
    return "" if value is None else value


def _grants_first(diff: str) -> str:
    """A reviewer should not have to scroll past descriptions to see what is granted."""
    files = re.split(r"(?m)^(?=diff --git )", diff)
    header = f"diff --git a/{layout.PROVIDERS} "
    return "".join(sorted(files, key=lambda file: not file.startswith(header)))


def _places(among: Among) -> str:
    return _ranges(members(among))


def _ranges(places: Sequence[int]) -> str:
    """Such as `0-4,9-9`. A family is next to each other, so these stay short."""
    runs = (list(run) for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0][1]}-{run[-1][1]}" for run in runs)


def _hash(inline: str) -> str:
    """What the page's Content-Security-Policy knows its own style or script by."""
    return "sha256-" + base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()
