"""All output goes through here: results to stdout, and the rest to stderr.

A line is plain text, or pieces of it with styles. Whatever it holds is escaped, so renderers pass
users' text as it is.
"""

import contextlib
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TextIO, TypeVar

import typer

from yogcfg.base.results import Failure, json_text
from yogcfg.base.text import one_line, printable

R = TypeVar("R")


class Styled(NamedTuple):
    text: str
    style: str  # bold, dim, or a colour such as red


Line = str | Styled | Sequence[str | Styled]


def emit(result: R, render: Callable[[R], Iterable[Line]], as_json: bool, code: int = 0) -> None:
    """Print a result and its warnings, and end the command if `code` is not 0."""
    for warning in dict.fromkeys(getattr(result, "warnings", ())):
        warn(warning)
    if as_json:
        write_json(result)
    else:
        show(render(result))
    if code:
        raise typer.Exit(code)


def show(lines: Iterable[Line], stream: TextIO | None = None) -> None:
    write(text_for(stream or sys.stdout, lines), stream)


def text_for(stream: TextIO | None, lines: Iterable[Line]) -> str:
    colour = is_colourful(stream)
    return "".join(flatten(line, colour) + "\n" for line in lines)


def flatten(line: Line, colour: bool = False) -> str:
    """A line as text. Tabs stay, and a newline in it is spelt out."""
    text = ""
    for piece in [line] if isinstance(line, str | Styled) else line:
        words, style = (piece, "") if isinstance(piece, str) else piece
        words = printable(words).replace("\n", "\\n")
        if colour and style in ("bold", "dim"):
            words = typer.style(words, bold=style == "bold" or None, dim=style == "dim" or None)
        elif colour and style:
            words = typer.style(words, fg=style)
        text += words
    return text


def diff_lines(patch: str) -> Iterator[Line]:
    for line in patch.split("\n")[:-1]:
        is_header = line.startswith(("diff ", "--- ", "+++ "))
        style = "bold" if is_header else {"+": "green", "-": "red", "@": "cyan"}.get(line[:1], "")
        yield Styled(line.removesuffix("\r"), style)


def outcome(commit: str | None, changed: bool) -> Styled:
    """How a write ended, for the end of its line."""
    if commit:
        return Styled(f" ({commit[:7]})", "dim")
    return Styled(" (dry run: nothing written)" if changed else " (nothing to commit)", "dim")


def warn(message: str) -> None:
    show([[Styled("warning: ", "yellow"), message]], sys.stderr)


def show_failure(failure: Failure) -> None:
    """A message's further lines, such as a diff, are indented so that none can pose as ours."""
    first, *rest = failure.message.rstrip("\n").split("\n")
    lines: list[Line] = [[Styled("error: ", "red"), first], *(f"  | {line}" for line in rest)]
    if failure.hint:
        lines.append([Styled("hint: ", "cyan"), failure.hint])
    show(lines, sys.stderr)


def write_json(result: object, *, indent: int | None = 2) -> None:
    write(json_text(result, indent=indent))


def write(output: str | bytes, stream: TextIO | None = None) -> None:
    """Write without escaping. A reader that has gone away does not change the exit code."""
    stream = stream or sys.stdout
    if stream is None:
        return
    if isinstance(output, str):
        output = output.encode(stream.encoding or "utf-8", "backslashreplace")
    try:
        stream.buffer.write(output)
        stream.flush()
    except OSError as error:
        # Or Python would fail again as it flushes at exit, and change the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if not isinstance(error, BrokenPipeError):
            raise


def is_colourful(stream: TextIO | None) -> bool:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return not plain and stream is not None and stream.isatty()


@contextlib.contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """A callback that draws a bar on a terminal, once there is enough work to need one."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    with contextlib.ExitStack() as stack:
        started: list[Callable[[int, int], None]] = []

        def advance(done: int, total: int) -> None:
            if not started and done < total:
                from rich.console import Console
                from rich.progress import Progress

                bar = stack.enter_context(Progress(console=Console(stderr=True), transient=True))
                task = bar.add_task(one_line(label))
                started.append(lambda done, total: bar.update(task, completed=done, total=total))
            for update in started:
                update(done, total)

        yield advance
