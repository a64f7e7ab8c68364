"""Read an ordinary Markdown note as a handoff, by its headings.

The parser only says where blocks start. Text is cut from the note's own lines, and every line
belongs to a block, so nothing is reworded or lost. What fits no field is kept as a finding.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from yogcfg.memory.claims.words import FILLER, words_in

_FIELDS = {
    "next_steps": {"next", "todo", "todos", "remaining", "pending"},
    "decisions": {"decision", "decisions", "decided"},
    "findings": {"finding", "findings", "learned", "learnt", "learnings", "discoveries", "gotchas"},
    "refs": {"files", "refs", "references"},
    "task": {"task", "goal", "goals", "objective", "summary"},
}
# Words that add nothing to a heading.
_PLAIN = FILLER | {"handoff", "handover", "hand", "off", "note", "notes", "step", "steps", "and"}
_PLAIN |= {"key", "main", "important", "relevant", "made", "work", "lessons", "read", "session"}
_HEADING = re.compile(r"^#{1,6}[ \xa0]", re.MULTILINE)
_CONTENT = re.compile(r"^(?!---|%YAML) *([^#\s].*)", re.MULTILINE)
_DATA = re.compile(r"""["']?[a-z_]+["']? *:|\{""")
_FRONT_MATTER = re.compile(r"\A---\r?\n(.*?\n)---\r?\n", re.DOTALL)
_BULLET = re.compile(r" *(?:[-*+\u2022]|\d+[.)])(?:[ \t]+|$)(?:\[ \] +)?")
_SOURCES = re.compile(r"(?:^|\s|(?<=\W))\(sources?:([^()]{1,2000})\)", re.IGNORECASE)
_FILE = re.compile(r"`([^`]+)`|\[[^]]*\]\(([^)]+)\)|\*\*`?([^*`]+)`?\*\*|(\S+?)(?=[:,]?(?:\s|$))")


@dataclass
class _Section:
    heading: str
    level: int
    blocks: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


def is_note(name: str, data: bytes) -> bool:
    """By its name or, where that says nothing, by having headings, and no key to open its text."""
    suffix = name.rpartition(".")[2].lower()
    if suffix in ("md", "markdown", "json", "yaml", "yml"):
        return suffix in ("md", "markdown")
    text = _FRONT_MATTER.sub("", data.decode("utf-8-sig", "replace"))
    first = _CONTENT.search(text)
    return bool(_HEADING.search(text) and first and not _DATA.match(first[1]))


def read_note(text: str, is_file: Callable[[str], bool]) -> tuple[dict[str, Any], list[str]]:
    """A handoff in the input's format, and warnings about what fitted no field."""
    found: dict[str, list[Any]] = {name: [] for name in _FIELDS}
    unplaced, warnings = list[dict[str, Any]](), list[str]()

    def item(text: str) -> dict[str, Any]:
        """Prose may cite a person or a page. Such a citation binds nothing, and stays as text."""
        cited = [each.strip(" `\n") for said in _SOURCES.findall(text) for each in said.split(",")]
        files = list(filter(is_file, cited))
        strays = (each for each in cited if each not in files)
        warnings.extend(
            f'the source "{each[:60]}" is no file, so it is not checked' for each in strays
        )
        said = _SOURCES.sub("", text).strip() if files == cited else ""
        return {"text": said or text, "sources": files}

    for name, label, section in _placed(text):
        if name == "task":
            found[name] += filter(None, [label, "\n".join(section.lines).strip()])
        elif name is None or (name == "refs" and label and not section.blocks):
            unplaced.append(item(_joined(label, "\n".join(section.lines).strip())))
            warnings.append(f'the section "{section.heading[:60]}" was kept as one finding')
        elif name == "refs" and section.blocks:
            for block in section.blocks:
                if ref := _ref(block, label, is_file):
                    found[name].append(ref)
                else:
                    unplaced.append(item(_joined(section.heading, block)))
                    warnings.append(f'"{block[:60]}" names no file, and was kept as a finding')
        else:
            blocks = section.blocks or ([""] if label else [])
            found[name] += (item(_joined(label, block)) for block in blocks)
    if any(map(_SOURCES.search, found["task"])):
        warnings.append("a task has no sources, so what it cites is not checked")
    # The cap keeps the last findings, so those that were written as such outlast the others.
    findings = [*unplaced, *found["findings"]]
    return found | {"task": "\n".join(found["task"]), "findings": findings}, warnings


def _placed(text: str) -> Iterator[tuple[str | None, str, _Section]]:
    """Each section with its field, and its heading if that says more than the field's name."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    # Pasted text has these, and Markdown sees no heading or list item before a no-break space.
    text = "\n".join(line.rstrip() for line in text.replace("\xa0", " ").split("\n"))
    if front := _FRONT_MATTER.match(text):
        yield None, "", _Section("front matter", 0, lines=[front[1]])
    opening, *sections = _sections(text[front.end() :] if front else text)
    yield "task", "", opening
    above: list[tuple[int, str | None]] = []
    for index, section in enumerate(sections):
        name, is_bare = _field_of(section.heading)
        above = [(level, each) for level, each in above if level < section.level]
        is_title = index == 0 and all(section.level < each.level for each in sections[1:])
        if is_title and not (name and is_bare):
            above.append((section.level, None))
            yield "task", "" if is_bare else section.heading, section
            continue
        if above and above[-1][1] and not (name and is_bare):
            name = above[-1][1]
        above.append((section.level, name))
        yield name, "" if name and is_bare else section.heading, section


def _field_of(heading: str) -> tuple[str | None, bool]:
    """The field that a heading names, and whether it says nothing else."""
    words = words_in(re.sub(r"(?i)\bto[ -]?do\b", "todo", re.sub(r"^\d+[.)] ", "", heading)))
    name = next((name for word in words for name in _FIELDS if word in _FIELDS[name]), None)
    return name, set(words) <= _PLAIN | _FIELDS.get(name or "", set())


def _sections(text: str) -> list[_Section]:
    """The first holds what comes before any heading."""
    # Imported here because it is slow to load, and most handoffs are not Markdown.
    from markdown_it import MarkdownIt

    lines = text.split("\n")
    tokens = MarkdownIt().disable("inline").parse(text.replace("\u2022", "-"))
    headings: dict[int, tuple[int, _Section]] = {}  # by its first line, each with the next one
    starts, rules = {0}, set()
    for token, following in zip(tokens, [*tokens[1:], None], strict=False):
        if token.map is None or token.level != (1 if token.type == "list_item_open" else 0):
            continue
        first, end = token.map
        said = following.content if following else ""
        if token.type == "heading_open":
            headings[first] = end, _Section(said, int(token.tag[1]))
        elif token.type == "paragraph_open" and _acts_as_heading(lines[first]):
            headings[first] = first + 1, _Section(lines[first].strip("*_: "), 7)
        elif token.type == "hr":
            rules.add(first)
        elif token.type in ("paragraph_open", "list_item_open"):
            starts.add(first)  # code and quotations stay with the text that they follow

    sections, resume, indent = [_Section("", 0)], 0, 0
    for number, line in enumerate(lines):
        if number in headings:
            resume, section = headings[number]
            sections.append(section)
        if number < resume or number in rules:
            continue
        sections[-1].lines.append(line)
        blocks = sections[-1].blocks
        if number in starts or not blocks:
            bullet = _BULLET.match(line)
            indent = bullet.end() if bullet else 0
            blocks.append(line[indent:])
        else:
            blocks[-1] += "\n" + line[:indent].lstrip(" ") + line[indent:]
    for section in sections:
        section.blocks = [block.strip() for block in section.blocks if block.strip()]
    return sections


def _acts_as_heading(line: str) -> bool:
    """Such as `**Next steps**` or `Decisions:`, on a line of its own."""
    name, is_bare = _field_of(line) if line.rstrip().endswith((":", "**", "__")) else (None, False)
    return name is not None and is_bare


def _ref(block: str, label: str, is_file: Callable[[str], bool]) -> dict[str, Any] | None:
    """What the note says of a file takes the place of its excerpt."""
    named = _FILE.match(block)
    if named is None or not is_file(path := named[named.lastindex or 0]):
        return None
    is_bare = not label and block.strip("`*") == path
    return {"path": path} if is_bare else {"path": path, "text": _joined(label, block)}


def _joined(label: str, text: str) -> str:
    return ": ".join(filter(None, (label.rstrip(":"), text)))
