"""Drift for other programs: GitHub Actions, Markdown and Claude Code.

An Actions runner takes a line for a command if it starts with `::`, after any blanks, or holds
`##[` anywhere. So every line here starts with a mark of ours, and `##[` is spelt `##\\[`. In
Markdown a repository's text is always code, the one place where links and mentions are dead too.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from yogcfg.base.results import Failure
from yogcfg.base.text import counted, one_line, printable
from yogcfg.grants.findings import Finding, FindingKind
from yogcfg.policy.results import DriftReport, DriftStatus, WorkspaceDrift
from yogcfg_cli import terminal
from yogcfg_cli.render.claude_hook import hook_output
from yogcfg_cli.render.drift import is_fleet, summary, title, wider_lines
from yogcfg_cli.terminal import Line

# GitHub drops a step's whole summary if it is past 1 MiB, and other commands may add to it.
MAX_SUMMARY_BYTES = 900_000
MAX_ANNOTATIONS = 10  # of one level in one step; GitHub drops the rest without a word
_PROPOSES = "grants, servers and pins that differ from the workspace's tip"

Proposal = Sequence[str] | None  # the lines of `proposal_lines`, if a commit was checked


class _Annotation(NamedTuple):
    code: str
    message: str
    path: str | None = None
    line: int | None = None


def github(
    report: DriftReport,
    converge: str,
    strict: bool,
    proposal: Proposal = None,
    no_wider: bool = False,
) -> None:
    """Annotate the findings, print those that GitHub would hide, and add to the step's summary."""
    fleet = is_fleet(report)
    levels: dict[str, list[_Annotation]] = {"error": [], "warning": [], "notice": []}
    if report.wider:
        message = "\n".join([f"{title(report.workspaces[0], fleet)}: wider:", *wider_lines(report)])
        levels["error" if no_wider else "warning"].append(_Annotation("wider", message))
    if proposal:
        message = "\n".join([f"{title(report.workspaces[0], fleet)}: {_PROPOSES}:", *proposal])
        levels["notice"].append(_Annotation("proposal", message))
    for workspace in sorted(
        report.workspaces, key=lambda each: (not each.error, each.status is DriftStatus.CLEAN)
    ):
        for found in workspace.findings:
            level = "notice" if found.kind is FindingKind.NOTE and not strict else "error"
            message = f"{title(workspace, fleet)}: {_said(workspace, found)}"
            if workspace.error and workspace.error.hint:
                message += f"\nhint: {workspace.error.hint}"
            levels[level].append(_Annotation(found.code, message, found.path, found.line))
    lines = [line for level, annotations in levels.items() for line in _capped(level, annotations)]
    for workspace in report.workspaces:
        if workspace.diff:
            lines += (f"| {line}" for line in (title(workspace, fleet), *_patch_lines(workspace)))
    terminal.show(map(_inert, [*lines, summary(report)]))
    _add_to_summary(map(terminal.flatten, markdown(report, converge, proposal)))


def _capped(level: str, annotations: list[_Annotation]) -> Iterator[str]:
    shown = MAX_ANNOTATIONS if len(annotations) <= MAX_ANNOTATIONS else MAX_ANNOTATIONS - 1
    yield from (_annotation(level, *each) for each in annotations[:shown])
    if rest := annotations[shown:]:
        more = counted(len(rest), f"more {level}")
        yield _annotation(level, "more", f"{more}: see the step's log or summary")
        yield from (f"| {line}" for each in rest for line in printable(each.message).split("\n"))


def github_failure(failure: Failure) -> None:
    """Print a failure that left no report. Plain text could hold a command."""
    message = failure.message + (f"\nhint: {failure.hint}" if failure.hint else "")
    terminal.show([_inert(_annotation("error", failure.code, message))])


def markdown(report: DriftReport, converge: str, proposal: Proposal = None) -> Iterable[Line]:
    """The totals, then a section for each workspace that has something to say."""
    return map(_inert, _markdown(report, converge, proposal))


def claude_hook(report: DriftReport, converge: str, strict: bool) -> str:
    """The verdict comes first, and errors before drift, because a long context loses its end."""
    passes = report.clean and not (strict and any(each.notes for each in report.workspaces))
    if report.status is DriftStatus.ERROR:
        verdict = "the agent configuration could not be checked"
    elif passes:
        verdict = "the agent configuration matches its policy"
    else:
        verdict = "the agent configuration has drifted from its policy"
    message = f"yogcfg: {verdict}. {summary(report)}"
    context = [message, *(f"- {line}" for line in wider_lines(report))]
    if any(each.changes for each in report.workspaces):
        context.append(f"The operator can commit the changes below with `{converge}`.")
    fleet = is_fleet(report)
    for workspace in sorted(report.workspaces, key=lambda each: (not each.error, not each.changes)):
        where = title(workspace, fleet)
        context += (
            f"- {where}: {found.kind}: {_said(workspace, found)}" for found in workspace.findings
        )
        if workspace.error and workspace.error.hint:
            context.append(f"  hint: {workspace.error.hint}")
        context += (f"  | {line}" for line in _patch_lines(workspace))
    return hook_output(context, message)


def _said(workspace: WorkspaceDrift, found: Finding) -> str:
    """An error may lie in another workspace, such as the one that holds the policy."""
    if workspace.error and found.kind is FindingKind.ERROR:
        return workspace.error.message.removeprefix(f"config/{workspace.name}: ")
    return str(found)


def _patch_lines(workspace: WorkspaceDrift) -> list[str]:
    return [line.removesuffix("\r") for line in (workspace.diff or "").split("\n")[:-1]]


def _inert(line: str) -> str:
    return line.replace("##[", "##\\[")


def _annotation(
    level: str, code: str, message: str, path: str | None = None, line: int | None = None
) -> str:
    properties = {"file": path, "line": path and line, "title": f"yogcfg {code}"}
    spelt = ",".join(
        f"{name}={_escaped(one_line(str(value))).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    # The runner prints the message decoded, so its further lines are marked as well.
    return f"::{level} {spelt}::{_escaped(printable(message)).replace('%0A', '%0A| ')}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\n", "%0A")


def _markdown(report: DriftReport, converge: str, proposal: Proposal) -> Iterator[str]:
    verdict = f"{report.status}, and wider" if report.wider else report.status
    yield from (f"## yogcfg: {verdict}", "", _code(summary(report)))
    if report.wider:
        yield from _section("What gets wider", [*wider_lines(report)])
    if proposal:
        yield from _section(_PROPOSES.capitalize(), proposal)
    elif proposal is not None:
        yield from ("", f"There are no {_PROPOSES}.")
    fleet = is_fleet(report)
    for workspace in report.workspaces:
        if not workspace.findings:
            continue
        yield from ("", f"### {_code(title(workspace, fleet))}: {workspace.status}", "")
        for found in workspace.findings:
            yield f"- **{found.kind}** {_code(_said(workspace, found))}"
        if workspace.error and workspace.error.hint:
            yield f"- **hint** {_code(workspace.error.hint)}"
        if workspace.diff:
            fence = _fence(workspace.diff, 3)
            yield ""
            yield from (f"> {line}" for line in (f"{fence}diff", *_patch_lines(workspace), fence))
    if any(each.changes for each in report.workspaces):
        yield from ("", f"{_code(converge)} commits these changes.")


def _section(heading: str, lines: Sequence[str]) -> Iterator[str]:
    fence = _fence("".join(lines), 3)
    yield from ("", f"### {heading}", "")
    yield from (f"> {line}" for line in (fence, *lines, fence))


def _code(text: str) -> str:
    fence = _fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{one_line(text)}{padding}{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _add_to_summary(lines: Iterable[str]) -> None:
    path = os.environ.get("GITHUB_STEP_SUMMARY")
    if not path:
        return
    data = "".join(f"{line}\n" for line in lines).encode()
    if len(data) > MAX_SUMMARY_BYTES:
        end = data.rindex(b"\n", 0, MAX_SUMMARY_BYTES) + 1
        dropped = counted(data.count(b"\n", end), "more line")
        data = data[:end] + f"\nLeft out to fit: {dropped}. The step's log has them.\n".encode()
    try:
        with open(path, "ab") as file:
            file.write(data + b"\n")
    except OSError as error:
        terminal.warn(f"the step summary was not written: {error.strerror}")
