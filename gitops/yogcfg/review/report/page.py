"""Fill in the report's template. Whatever goes into it is escaped."""

import base64
import functools
import hashlib
import os
import re
from collections.abc import Sequence
from datetime import UTC, datetime

import jinja2
from markupsafe import Markup, escape

from yogcfg.base.suggestions import as_argument, suggest
from yogcfg.base.text import counted, printable
from yogcfg.review.report import handoffs, tree
from yogcfg.review.report.contents import Chosen, Contents
from yogcfg.review.report.patches import coloured
from yogcfg.review.report.sharing import Shared, fingerprint, packed, union
from yogcfg.review.report.timelines import TopicHistory
from yogcfg.review.status import cells
from yogcfg.review.status.results import Overview, WorkspaceStatus
from yogcfg.review.status.shared_claims import Among, members
from yogcfg.version import __version__
from yogcfg.workspace.fleet import Asked
from yogcfg_templates import ROOT

_FOLDER = ROOT / "report"
_FEW = 4
_LISTED_CHARACTERS = 1_500_000


def report_page(overview: Overview, contents: Contents, chosen: Chosen, asked: Asked) -> str:
    branches = tree.branches(overview.workspaces, contents.nodes)
    drawn, sets = list(tree.top_down(branches)), _Sets(branches)
    jinja = jinja2.Environment(
        loader=jinja2.FunctionLoader(_unindented),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
    )
    jinja.filters |= {
        "counted": counted,
        "fingerprint": fingerprint,
        "slug": tree.slug,
        "union": union,
        "mark": handoffs.mark,
        "number": sets.number,
        "brief": sets.brief,
        "count": sets.count,
        "listed": sets.listed,
        "link": _link,
        "coloured": coloured,
    }
    repositories = list(dict.fromkeys(branch.row.repository for branch in branches))
    departures = dict(contents.access.departures())
    jinja.globals |= {
        "overview": overview,
        "access": contents.access,
        "chosen": chosen,
        "branches": branches,
        "drawn": drawn,
        "totals": list(tree.totals(drawn)),
        "vocabulary": tree.vocabulary(overview.workspaces),
        "repositories": repositories,
        "title": _title(repositories),
        "count": cells.totals(overview.workspaces)[0],
        "reasons": contents.changes.reasons,
        "pending": chosen.pending,
        "departures": departures,
        "unlisted": contents.access.unlisted(departures),
        "reasons_of": contents.changes.reasons.by_place(),
        "diffs_of": chosen.pending.by_place(),
        "grants_of": contents.access.grants.by_place(),
        "handoff_of": {at: each for each in chosen.handoffs for at in members(each.resumed)},
        "topic_of": _first_topics(chosen.timelines),
        "servers": contents.access.servers.versions(),
        "sets": sets,
        "command": functools.partial(_command, overview.workspaces, asked),
        "folder": os.getcwd(),
        "variable": os.environ.get("YOGCFG_REPO"),  # a suggested command does not repeat it
        "made": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC by yogcfg {__version__}",
    }
    style, script = ((_FOLDER / name).read_text("utf-8") for name in ("page.css", "page.js"))
    return jinja.get_template("page.html").render(
        style=style, script=script, style_hash=_hash(style), script_hash=_hash(script)
    )


class _Sets:
    """The sets of workspaces that the page refers to, each stored once and known by its number.

    The script lists any set when it is opened. For a reader without it, a set is spelt out where
    it first appears and linked to from then on, for as long as there is room.
    """

    def __init__(self, branches: Sequence[tree.Branch]) -> None:
        self._labels = [branch.label for branch in branches]
        self._links = [_link(branch) for branch in branches]
        self._numbers: dict[Among, int] = {}
        self._spelt: set[Among] = set()
        self._room = _LISTED_CHARACTERS

    def number(self, among: Among) -> int:
        return self._numbers.setdefault(among, len(self._numbers))

    def table(self) -> str:
        """For the script. It is complete once the rest of the page is rendered."""
        return " ".join(map(packed, self._numbers))

    def brief(self, among: Among) -> str:
        if among.bit_count() == 1:
            return self._labels[among.bit_length() - 1]
        return counted(among.bit_count(), "workspace")

    def count(self, among: Among, kind: str = "") -> str:
        """`brief`, which the script keeps true under a filter. A `kind` counts such facts."""
        if among.bit_count() <= 1:
            return self.brief(among)
        return Markup(f'<span data-count="{kind}">{self.brief(among)}</span>')

    def listed(self, among: Among) -> Markup:
        number = self.number(among)
        if among.bit_count() <= _FEW:
            links = self._linked(among) or "none"
            return Markup(f'<span class="who" data-who="{number}">{links}</span>')
        opening = Markup('<span class="who" data-who="{}"').format(number)
        if among in self._spelt:
            same = Markup('><a href="#set-{}">the same {}</a> as above</span>')
            return opening + same.format(number, self.brief(among))
        others = ~among & ((1 << len(self._links)) - 1)
        if not others:
            text = Markup("every workspace")
        elif self._room < 0:
            text = Markup("too many to list without JavaScript")
        else:
            is_nearly_all = others.bit_count() * _FEW < among.bit_count()
            text = (
                "every workspace but " + self._linked(others)
                if is_nearly_all
                else self._linked(among)
            )
            self._room -= len(text)
            self._spelt.add(among)
            opening += Markup(' id="set-{}"').format(number)
        return opening + Markup(">{}</span>").format(text)

    def _linked(self, among: Among) -> Markup:
        return Markup(" ".join(self._links[place] for place in members(among)))


def _link(branch: tree.Branch) -> Markup:
    return Markup(f'<a href="#{escape(branch.link)}">{escape(printable(branch.label))}</a>')


def _first_topics(timelines: Sequence[TopicHistory]) -> dict[tuple[int, str], str]:
    """For a workspace's place and a state, the link of its first topic in that state."""
    found, reached = {}, Shared[str]()
    for timeline in timelines:
        for state in timeline.states:
            for place in members(timeline.among & ~reached.get(state, 0)):
                found[place, state] = timeline.link
            reached.add(state, timeline.among)
    return found


def _command(
    rows: Sequence[WorkspaceStatus],
    asked: Asked,
    name: str,
    *arguments: str,
    among: Among | None = None,
    flags: Sequence[str] = (),
    **options: str,
) -> str:
    """A line that runs as it is: in the first workspace of `among`, or else on them all."""
    words = [*(["--"] if any(word.startswith("-") for word in arguments) else []), *arguments]
    if among is None:
        return suggest(name, *flags, *asked.fleet, *words, **options)
    chosen = [rows[place] for place in members(among & -among)]
    row = next(row for row in (*chosen, *rows) if row.name)
    repo, workspace = row.repository if asked.fleet else None, as_argument(row.name or "")
    return suggest(name, *flags, *words, repo=repo, workspace=workspace, **options)


def _title(repositories: Sequence[str]) -> str:
    if len(repositories) > 1:
        return counted(len(repositories), "repository", "repositories")
    return os.path.basename(os.path.abspath(repositories[0]))


def _unindented(name: str) -> str:
    """A template without its indentation, which 2,000 rows would repeat."""
    return re.sub(r"(?m)^ +", "", (_FOLDER / name).read_text("utf-8"))


def _shown(value: object) -> object:
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable():
        return printable(value.replace("\r\n", "\n"))
    return "" if value is None else value


def _hash(inline: str) -> str:
    """What the page's Content-Security-Policy knows its own style or script by."""
    return "sha256-" + base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()
