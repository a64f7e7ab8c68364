"""Whether a call may run. The proxy, the gate and a replay of the log all ask `check_call`.

A permit is plain data, so that the gate can keep it between calls. No reason quotes an argument,
since reasons are logged.
"""

import re

from yogcfg.calls import paths, patterns
from yogcfg.calls.limits import Limits, by_field

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any, TypedDict

    class ToolPermit(TypedDict):
        grants: dict[str, Limits]  # by how each is written; none if the tool is unlimited
        denials: dict[str, Limits]  # by the reason to give
        fields: dict[str, dict[str, Any]]  # its known arguments, with any `type` and `default`
        is_pinned: bool  # and so has no other arguments
        bases: list[str]  # other folders from which its server may read a relative path

    Permit = Mapping[str, ToolPermit | str]  # a text says why the tool is withheld
    Arguments = Mapping[str, Any]

_PLAIN_TYPES = {bool: ("boolean",), int: ("integer", "number"), float: ("number",)}


class RefusedCallError(Exception):
    """`allowed` names the grants that the caller could use in its place."""

    def __init__(self, why: str, allowed: "tuple[str, ...]" = ()) -> None:
        self.why, self.allowed = why, allowed
        super().__init__(f"{why}. Allowed: {', '.join(allowed)}" if allowed else why)


def check_call(
    permit: "Permit", role: str, tool: str, arguments: object, folder: str, current: str = ""
) -> "dict[str, Any]":
    """Refuse the call, or give the arguments whose paths it read as other, absolute ones.

    `folder` is where the agent started, and `current` where it is now.
    """
    rules = permit.get(tool, f"it is not granted to {role}")
    if isinstance(rules, str):
        raise RefusedCallError(rules)
    if not looks_at_arguments(rules):
        return {}
    if not isinstance(arguments, dict):
        raise RefusedCallError("its arguments are no object")
    call, resolved = _Call(rules, arguments, folder, current or folder), {}
    if rules["grants"]:
        resolved = call.granted(role)
    call.arguments = {**arguments, **resolved}
    for why, limits in rules["denials"].items():
        try:
            if call.is_denied(limits):
                raise RefusedCallError(why)
        except ValueError as error:
            raise RefusedCallError(f"{error}, and {why}") from None
        except OSError as error:  # its own text would quote the argument
            raise RefusedCallError(
                f"its path cannot be read ({error.strerror}), and {why}"
            ) from None
    return resolved


def looks_at_arguments(rules: "ToolPermit") -> bool:
    return bool(rules["grants"] or rules["denials"])


class _Call:
    def __init__(
        self, rules: "ToolPermit", arguments: "Arguments", folder: str, current: str
    ) -> None:
        self.rules, self.arguments, self.folder, self.current = rules, arguments, folder, current

    def granted(self, role: str) -> "dict[str, Any]":
        grants = self.rules["grants"]
        if self.rules["is_pinned"] and self.arguments.keys() - self.rules["fields"].keys():
            why = "it has an argument that the tool's pin does not declare"
            raise RefusedCallError(why, (*grants,))
        # Each command of a line may be allowed by another grant.
        merged = [each for limits in grants.values() if len(limits) == 1 for each in limits]
        is_shell = len(merged) == len(grants) and all(kind == "shell" for kind, _, _ in merged)
        for limits in [tuple(merged)] if is_shell else grants.values():
            try:
                found = {field: self._held(field, c) for field, c in by_field(limits).items()}
            except ValueError as error:
                why = str(error)
            else:
                return {name: it for name, it in found.items() if it != self.arguments.get(name)}
        raise RefusedCallError(f"{why}, so it is not granted to {role}", (*grants,))

    def is_denied(self, limits: Limits) -> bool:
        fields = by_field(limits).items()
        return all(any(self._hits(field, *each) for each in choices) for field, choices in fields)

    def _held(self, field: str, choices: list[tuple[str, str]]) -> "Any":
        """The field's value, with its paths made absolute. A `ValueError` says why it fails."""
        value = self.arguments.get(field)
        if value in (None, "", []) and any(not pattern for _, pattern in choices):
            return value
        if value in (None, []):
            raise ValueError(f"its {field} is missing")
        if isinstance(value, list):
            return [self._item(field, each, choices) for each in value]
        return self._item(field, value, choices)

    def _item(self, field: str, value: "Any", choices: list[tuple[str, str]]) -> "Any":
        of = {kind: [p for k, p in choices if k == kind and p] for kind, _ in choices}
        if "shell" in of and isinstance(value, str):
            from yogcfg.calls.shell import commands

            allowed = "|".join(patterns.regex("shell", each) for each in of["shell"])
            if all(re.fullmatch(allowed, each) for each in commands(value)):
                return value
            raise ValueError("it runs a command that is outside its limits")
        if any(self._matches(field, value, k, p) for k, p in choices if p and k != "path"):
            return value
        is_path = isinstance(value, str) and of.get("path")
        if is_path and paths.is_granted(value, of["path"], self.folder, self.current):
            return value if value[0] == "/" else paths.absolute(value, self.current)
        raise ValueError(f"its {field} is outside its limits")

    def _matches(self, field: str, value: "Any", kind: str, pattern: str) -> bool:
        if kind == "max":
            return type(value) in (int, float) and value <= patterns.number(pattern)
        if kind == "where" and type(value) in _PLAIN_TYPES:
            declared = self.rules["fields"].get(field, {}).get("type")
            value = str(value).lower() if declared in _PLAIN_TYPES[type(value)] else None
        if not isinstance(value, str):
            return False
        if kind == "below":  # a search pattern that cannot leave the folder that is searched
            return not re.search(r"(?:^|[{,])\s*[/~]|\.\.|\\", value)
        text = patterns.host_of(value) if kind == "domain" else value
        return text is not None and bool(re.fullmatch(patterns.regex(kind, pattern), text))

    def _hits(self, field: str, kind: str, pattern: str) -> bool:
        """For a tool that lacks the field, any argument counts: it may have another name there."""
        known, given = self.rules["fields"], self.arguments
        value = given.get(field)
        if not pattern:
            return field in known and value in (None, "", [])
        if field in known:
            value = known[field].get("default") if value is None else value
            items = value if isinstance(value, list) else [] if value is None else [value]
            if any(self._is_hit(field, each, kind, pattern, is_sure=True) for each in items):
                return True
        if field in known and not self.rules["is_pinned"]:
            return False
        others = [name for name in given if field not in known or name not in known]
        if kind == "path" and known and not self.rules["is_pinned"]:
            others = [name for name in others if name in known]  # and not a file's content
        return any(
            self._is_hit(name, each, kind, pattern, is_sure=False)
            for name in others
            for each in _scalars(given[name])
        )

    def _is_hit(self, field: str, value: "Any", kind: str, pattern: str, *, is_sure: bool) -> bool:
        """With `is_sure`, the value is the field's own, so one that cannot be judged is refused."""
        is_text = isinstance(value, str)
        if kind == "path" and is_text:
            bases = {self.current, *(paths.absolute(b, self.folder) for b in self.rules["bases"])}
            return paths.is_denied(value, pattern, self.folder, [*bases])
        if kind == "shell" and is_text:
            from yogcfg.calls.shell import runs

            return runs(value, pattern)
        if kind == "domain" and is_text and not patterns.host_of(value):
            is_sure, is_text = is_sure or bool(re.fullmatch(r"(?i)\s*https?:\S*\s*", value)), False
        if kind == "where" and (is_text or type(value) in _PLAIN_TYPES):
            value, pattern, is_text = str(value).lower(), pattern.lower(), True
        if is_sure and not (type(value) in (int, float) if kind == "max" else is_text):
            raise ValueError("it has an argument that cannot be judged")
        return self._matches(field, value, kind, pattern)


def _scalars(value: "Any") -> "Iterator[Any]":
    pending = [value]
    while pending:
        each = pending.pop()
        if isinstance(each, dict | list):
            pending += each.values() if isinstance(each, dict) else each
        else:
            yield each
