"""What a change to the policy makes wider. A key with no judge here is wider when it changes."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from yogcfg.calls.limits import is_limited
from yogcfg.grants.globs import Globs, Scope, is_glob
from yogcfg.grants.providers import document_of
from yogcfg.policy.policy import DeniedCalls, Policy
from yogcfg.policy.policy_file import built_in_policy, built_in_text, committed_policy
from yogcfg.policy.wider.coverage import includes, patterns, still_denied, uncovered_grants
from yogcfg.policy.wider.results import Widening, WideningKind
from yogcfg.servers.fields import field_differences
from yogcfg.servers.wording import field_line
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Snapshot

_FILE = layout.POLICY
_FALLBACK = "yog"


class _Side(NamedTuple):
    policy: Policy
    written: Mapping[str, Any]

    @classmethod
    def of(cls, tree: Snapshot) -> "_Side":
        policy = committed_policy(tree) or built_in_policy(_FALLBACK)
        data = tree.read(_FILE) or built_in_text(_FALLBACK)
        written = document_of(data, _FILE, False).typed
        return cls(policy, {key: value for key, value in written.items() if value is not None})


def policy_widenings(before: Snapshot, after: Snapshot) -> Iterator[Widening]:
    old, new = _Side.of(before), _Side.of(after)
    for judge in _JUDGES.values():
        yield from judge(old, new)
    was, now = ({k: v for k, v in side.written.items() if k not in _JUDGES} for side in (old, new))
    yield from _unjudged(was, now)


def _unjudged(old: Any, new: Any, *keys: str) -> Iterator[Widening]:
    for field in field_differences(old, new, *keys):
        yield Widening(WideningKind.UNKNOWN, _FILE, field_line(field))


def _denials(old: _Side, new: _Side) -> Iterator[Widening]:
    host = old.policy.host
    for denial, entry in zip(old.policy.denials, old.written.get("deny", ()), strict=True):
        for tool in map(str, entry["tools"]):
            # The name as it is written, and the tools that it stands for by another spelling.
            whole = () if is_limited(tool) else host.globs([tool]).patterns - host.aliases.keys()
            forms: list[tuple[str, DeniedCalls | None]] = [(name, None) for name in whole]
            forms += [(n, c) for c in denial.calls if c.rule == tool for n in c.tools.patterns]
            for role in patterns(denial.roles):
                if all(still_denied(new.policy.denials, denial, n, role, c) for n, c in forms):
                    continue
                is_left = any(includes(each.tools, tool) for each in new.policy.denials)
                what = f"{tool}{f' to {role}' if denial.roles else ''}{_where(denial.scope)}"
                message = f"the denial of {what} is {'loosened' if is_left else 'lifted'}"
                named = role if denial.roles else None
                yield Widening(WideningKind.DENIAL, _FILE, message, named, tool)


def _where(scope: Scope) -> str:
    parts = {" in ": scope.only, " outside ": scope.but}
    return "".join(word + ", ".join(patterns(globs)) for word, globs in parts.items() if globs)


def _retired(old: _Side, new: _Side) -> Iterator[Widening]:
    for tool in map(str, old.written.get("retired", ())):
        if not includes(new.policy.retired, tool):
            yield Widening(WideningKind.DENIAL, _FILE, f"{tool} is no longer retired", tool=tool)


def _roles(old: _Side, new: _Side) -> Iterator[Widening]:
    globs = [[key for key in side.policy.roles if is_glob(key)] for side in (old, new)]
    if globs[0] != globs[1]:  # which glob wins for a role depends on all of them, in order
        yield from _unjudged(globs[0], globs[1], "roles")
    for key in {**old.policy.roles, **new.policy.roles}:
        was, now = old.policy.role(key), new.policy.role(key)
        if now.require_all and not was.require_all:
            yield Widening(WideningKind.GRANT, _FILE, f"{key} is required to hold all tools", key)
        for tool in uncovered_grants(was.require, now.require, new.policy.host):
            message = f"{key} is required to hold {tool}"
            yield Widening(WideningKind.GRANT, _FILE, message, key, tool)
        if was.prune and not now.prune:
            yield Widening(WideningKind.GUARD, _FILE, f"{key} is no longer pruned", key)


def _rules(old: _Side, new: _Side) -> Iterator[Widening]:
    """A new rule counts too: it writes to a control file, and may as well allow as forbid."""
    was, now = (
        [json.dumps(rule, ensure_ascii=False, sort_keys=True) for rule in rules]
        for rules in (old.written.get("rules", ()), new.written.get("rules", ()))
    )
    for verb, rules, others in (("lifted", was, now), ("new", now, was)):
        for rule in rules:
            if rule not in others:
                yield Widening(WideningKind.RULE, _FILE, f"a rule is {verb}: {rule}")


def _control(old: _Side, new: _Side) -> Iterator[Widening]:
    for path in map(str, old.written.get("control", ())):
        if not includes(Globs.of(new.policy.control), path):
            yield Widening(WideningKind.GUARD, _FILE, f"{path} is no longer a control file")


def _ledger(old: _Side, new: _Side) -> Iterator[Widening]:
    was, now = ({**side.written.get("ledger", {}), "strict": None} for side in (old, new))
    yield from _unjudged(was, now, "ledger")
    if old.policy.strict_ledgers and not new.policy.strict_ledgers:
        yield Widening(WideningKind.GUARD, _FILE, "ledger.strict is switched off")


def _calls(old: _Side, new: _Side) -> Iterator[Widening]:
    """To log less hides what agents do, and to log arguments keeps more of people's data."""
    was, now = old.policy.calls, new.policy.calls
    if was.log and not now.log:
        yield Widening(WideningKind.GUARD, _FILE, "the call log is switched off")
    elif was.arguments != now.arguments:
        message = f"the arguments of calls are {'now' if now.arguments else 'no longer'} logged"
        yield Widening(WideningKind.GUARD, _FILE, message)


_JUDGES: dict[str, Callable[[_Side, _Side], Iterable[Widening]]] = {
    "deny": _denials,
    "retired": _retired,
    "roles": _roles,
    "rules": _rules,
    "control": _control,
    "ledger": _ledger,
    "calls": _calls,
}
