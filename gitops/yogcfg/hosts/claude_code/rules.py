"""Read Claude Code's permission rules, such as `Bash(git log:*)`, as limits on a call."""

import re
from collections.abc import Iterable, Iterator

from yogcfg.calls import patterns, shell
from yogcfg.calls.limits import Limits, scope_of, tool_of

# The tools that take a rule, with its kind and the argument that it is about.
SCOPES = {
    "Bash": ("shell", "command"),
    "Monitor": ("shell", "command"),
    "Read": ("path", "file_path"),
    "Edit": ("path", "file_path"),
    "Write": ("path", "file_path"),
    "NotebookEdit": ("path", "notebook_path"),
    "Grep": ("path", "path"),
    "Glob": ("path", "path"),
    "LSP": ("path", "filePath"),
    "WebFetch": ("domain", "url"),
    "Agent": ("where", "subagent_type"),
    "Skill": ("where", "skill"),
}
# As in Claude Code, a denial of some calls of one of these also covers the others.
_ALONG = {
    "Bash": ("Monitor", "PowerShell"),
    "Read": ("Grep", "Glob", "LSP"),
    "Edit": ("Write", "NotebookEdit"),
}


def granted(tool: str, scope: str) -> Limits:
    """A `ValueError` says why the rule cannot be read."""
    limits = _limits(tool, _patterns(tool, scope))
    # Glob's own pattern may be absolute, and then its path counts for nothing.
    return (*limits, ("below", "pattern", "**")) if tool == "Glob" else limits


def denied(tool: str, scope: str) -> Iterator[tuple[str, Limits]]:
    found = _patterns(tool, scope)
    if SCOPES[tool][0] == "path" and scope[0] == "/" and scope[:2] != "//":
        found.append(patterns.checked("path", scope))  # it may be meant as absolute
    elif SCOPES[tool][0] == "path" and re.fullmatch(
        r"\./[^/*][^/]*(?:/\*\*)?|\./\*[^/*]+", found[0]
    ):
        found = [f"./**{found[0][1:]}"]  # Claude Code denies one name at any depth
    for each in (tool, *_ALONG.get(tool, ())):
        yield each, _limits(each if each in SCOPES else tool, found)


def has_exception(rule: str, others: Iterable[str]) -> bool:
    """Whether a rule such as `Read(!.env.example)` gives back some of what `rule` denies."""
    tool = tool_of(rule)
    spared = [each[len(tool) + 2 : -1] for each in others if each.startswith(f"{tool}(!")]
    if not spared or SCOPES[tool][0] != "path":
        return False
    ours = next(denied(tool, scope_of(rule)))[1]
    paths = (f"./{each.removeprefix('./').lstrip('/')}" for each in spared)
    return any(patterns.covers("path", p, "path", path) for path in paths for _, _, p in ours)


def _limits(tool: str, found: list[str]) -> Limits:
    return tuple((*SCOPES[tool], pattern) for pattern in found)


def _patterns(tool: str, scope: str) -> list[str]:
    if tool not in SCOPES:
        raise ValueError(f"of the built-in tools, only {', '.join(SCOPES)} take a limit")
    if scope.strip("*") == "" or scope.startswith("--"):
        raise ValueError("a built-in tool takes a rule in Claude Code's spelling, or no brackets")
    kind = SCOPES[tool][0]
    if kind == "shell":
        return [shell.pattern_of(scope)]
    if kind == "domain":
        if not scope.startswith("domain:"):
            raise ValueError(f"write it as {tool}(domain:example.com)")
        return [patterns.checked(kind, scope.removeprefix("domain:"))]
    if kind == "path":
        return [patterns.checked(kind, _path(scope))]
    names = [name.strip().removesuffix(":*").removesuffix(" *") for name in scope.split(",")]
    if not all(names):
        raise ValueError("a name in its list is empty")
    return names


def _path(rule: str) -> str:
    """`//` starts at the root and `/` at the project, and a bare name is found at any depth."""
    if rule.startswith("!"):
        raise ValueError("a limit has no exceptions, so it cannot start with !")
    if rule.startswith("/"):
        return rule[1:] if rule.startswith("//") else f".{rule}"
    return rule if "/" in rule.rstrip("/") or patterns.anchor_of(rule) else f"./**/{rule}"
