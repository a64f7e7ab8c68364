"""Load a policy, and refuse one that no workspace could ever meet."""

import functools
from typing import Any

from msgspec.structs import replace

from yogcfg import formats
from yogcfg.base.disk import Disk
from yogcfg.calls.limits import is_limited, read_options, scope_of, tool_of
from yogcfg.errors import InvalidInputError, NotFoundError, near_matches
from yogcfg.formats.fitting import fits
from yogcfg.formats.validation import published_schema, validate
from yogcfg.grants.descriptions import Schema, checked_schema, checked_tool_name, is_tool_name
from yogcfg.grants.globs import Globs, Scope
from yogcfg.grants.tool_lists import Tool
from yogcfg.hosts.interface import NO_HOST, Host
from yogcfg.hosts.registry import HOSTS, host_named
from yogcfg.policy.policy import CallLogging, Denial, DeniedCalls, Policy, RolePolicy
from yogcfg.policy.rules import DeleteRule, IfMissing, ListRule, MirrorRule, Rule, SetRule
from yogcfg.policy.tool_sources import Files, committed_files, disk_files, read_sources
from yogcfg.snapshot import layout
from yogcfg.snapshot.paths import checked_path, folded_name
from yogcfg.snapshot.tree import Snapshot
from yogcfg_templates import ROOT

BUILT_IN = tuple(HOSTS)
EMPTY_POLICY = Policy("none", 1)
VERSION = 2  # what a new policy gets, so that releases before 0.3 can still read it
WITH_GUARDS = NEWEST = 3  # what it needs where those releases would read a wider grant
_NEVER_MIRRORED = (layout.OURS, layout.PROVIDERS, layout.SERVERS, "descriptions")
_NEVER_EDITED = (layout.OURS, layout.CAPABILITY, layout.DESCRIPTIONS, layout.PINS)


def built_in_text(name: str) -> bytes:
    return (ROOT / "policies" / f"{name}.yaml").read_bytes()


@functools.cache
def built_in_policy(name: str) -> Policy:
    return _load(built_in_text(name), f"{name}.yaml", f"built-in {name}", disk_files(Disk()))


def committed_policy(default: Snapshot) -> Policy | None:
    if (ours := default.entry(layout.OURS)) and ours.is_file:
        # What a symlink becomes when it is committed from a checkout that has none.
        cause, hint = "is a file, so the policy cannot be read", "commit a folder in its place"
        raise InvalidInputError("not-a-folder", cause, hint, path=layout.OURS)
    data = default.read(layout.POLICY, formats.MAX_BYTES)
    if data is None:
        return None
    name = f"config/{layout.DEFAULT}:{layout.POLICY}"
    return _load(data, layout.POLICY, name, committed_files(default), committed=True)


def disk_policy(path: str, disk: Disk) -> Policy:
    return _load(_read(path, disk), path, path, disk_files(disk))


def policy_text(path: str) -> bytes:
    """The bytes of a policy file, provided that it loads."""
    data = _read(path, Disk())
    _load(data, path, path, disk_files(Disk()))
    return data


def _read(path: str, disk: Disk) -> bytes:
    if path != "-" and not disk.exists(path):
        hint = near_matches(path, BUILT_IN) or f"give a file, or one of {', '.join(BUILT_IN)}"
        raise NotFoundError("unknown-policy", f"there is no policy {path}", hint)
    return disk_files(disk).read(path, formats.MAX_BYTES) or b""


def _load(data: bytes, path: str, name: str, files: Files, *, committed: bool = False) -> Policy:
    document = _validated(data, path)
    # A key whose entries are all commented out is null, and means the same as no key.
    given = {key: value for key, value in document.value.items() if value is not None}
    host = _host(document, given.get("engine"))
    retired = host.globs((*given.get("retired", ()), *host.retired))
    sources = tuple(files.beside(path, source) for source in given.get("tools_from", ()))
    own_sources = sources if committed else ()
    rules = tuple(
        _rule(document, index, own_sources) for index in range(len(given.get("rules", ())))
    )
    control = [
        _path(document, ["control", index]) for index in range(len(given.get("control", ())))
    ]
    mirrored = (rule.file for rule in rules if isinstance(rule, MirrorRule))
    return Policy(
        name=name,
        version=int(given["version"]),
        host=host,
        tools=_tools(document, given.get("tools", {}), read_sources(files, sources)),
        retired=retired,
        roles={key: _role(document, key, host, retired) for key in given.get("roles", {})},
        denials=tuple(_denial(document, n, host) for n in range(len(given.get("deny", ())))),
        rules=rules,
        control=(*layout.CONTROL, *own_sources, *(rule.file for rule in rules), *control),
        inputs=(layout.POLICY, layout.CAPABILITY, *own_sources, *mirrored),
        strict_ledgers=given.get("ledger", {}).get("strict", False),
        multi_valued=frozenset(given.get("claims", {}).get("multi_valued", ())),
        export_bank=given.get("bank", {}).get("export", False),
        calls=_calls(document, CallLogging(**given.get("calls", {}))),
    )


@functools.lru_cache(maxsize=8)
def _validated(data: bytes, path: str) -> formats.Document:
    """One write loads the policy for its plan, its guards and its report."""
    document = formats.load(data, path)
    if not isinstance(document.value, dict):
        cause = f"a policy is a mapping that starts with `version: {VERSION}`"
        raise _invalid(document, (), cause)
    version = document.value.get("version")
    if type(version) is int and version > NEWEST:
        cause = f"the policy has version {version}, and this release reads up to {NEWEST}"
        line = document.line(["version"])
        raise InvalidInputError("unknown-version", cause, "upgrade yogcfg", path=path, line=line)
    schema = published_schema("policy")
    if not fits(document.value, schema, schema):
        validate(document, document.value, "policy", "invalid-policy")
    for keys, tag in document.foreign_tags():
        cause = f"{formats.dotted(keys)} has the tag {tag}, which a policy would ignore"
        raise _invalid(document, keys, cause, "remove the tag, or quote it if it is text")
    return document


def _host(document: formats.Document, spelt: str | None) -> Host:
    try:
        return NO_HOST if spelt is None else host_named(spelt)
    except InvalidInputError as error:
        raise _invalid(document, ["engine"], error.cause, error.hint) from None


def _calls(document: formats.Document, calls: CallLogging) -> CallLogging:
    if calls.arguments and not calls.log:
        raise _invalid(document, ["calls", "arguments"], "with the log off, no argument is logged")
    return calls


def _tools(
    document: formats.Document, inline: dict[str, Any], listed: dict[str, Tool]
) -> dict[str, Tool]:
    """`tools` settles a schema, and the text stays that of the source."""
    for name, value in inline.items():
        line = document.line(["tools", name])
        checked_tool_name(name, document.path, line)
        schema = checked_schema(Schema(value), document.path, line)
        tool = listed.get(name) or Tool(name, document.path, schema)
        listed[name] = replace(tool, origin=document.path, schema=schema, flaw=None)
    return listed


def _role(document: formats.Document, key: str, host: Host, retired: Globs) -> RolePolicy:
    wanted = document.get(["roles", key]) or {}
    require, prune = wanted.get("require") or (), wanted.get("prune", False)
    if require == "all":
        return RolePolicy(key, require_all=True, prune=prune)
    for index, tool in enumerate(require):
        keys: formats.KeyPath = ["roles", key, "require", index]
        if not is_tool_name(
            tool_of(tool)
        ):  # finding a line is slow, and a role may require hundreds
            checked_tool_name(tool, document.path, document.line(keys))
        if host.canonical(tool_of(tool)) in retired:
            raise _invalid(document, keys, f"{key} requires {tool}, which is retired")
    return RolePolicy(key, tuple(dict.fromkeys(map(host.canonical, require))), prune=prune)


def _denial(document: formats.Document, index: int, host: Host) -> Denial:
    entry = document.value["deny"][index]
    roles = Globs.of(entry["roles"]) if "roles" in entry else None
    reason, calls = " ".join(entry.get("reason", "").split()) or None, []
    for rule in filter(is_limited, entry["tools"]):
        try:
            tool, scope = tool_of(rule), scope_of(rule)
            takes_options = scope.startswith("--") or tool.startswith("mcp__")
            found = (
                [(tool, read_options(scope))] if takes_options else host.denied_calls(tool, scope)
            )
        except ValueError as error:
            keys: formats.KeyPath = ["deny", index, "tools"]
            raise _invalid(document, keys, f"{rule} cannot be denied: {error}") from None
        why = f"the policy denies {rule}{f': {reason}' if reason else ''}"
        calls += [DeniedCalls(rule, host.globs([name]), limits, why) for name, limits in found]
    whole = host.globs(tool for tool in entry["tools"] if not is_limited(tool))
    return Denial(whole, roles, _scope(entry), reason, tuple(calls))


def _scope(entry: dict[str, Any]) -> Scope:
    def workspaces(key: str) -> Globs | None:
        names = entry.get(key)
        return Globs.of(name.removeprefix("config/") for name in names) if names else None

    return Scope(workspaces("workspaces"), workspaces("except"))


def _rule(document: formats.Document, index: int, sources: tuple[str, ...]) -> Rule:
    keys: formats.KeyPath = ["rules", index]
    rule, is_strict = document.typed["rules"][index], document.value["version"] > 1
    file, scope = _path(document, [*keys, "file"]), _scope(rule)
    if "optional" in rule:
        if_missing = IfMissing.NOTHING if rule["optional"] else IfMissing.PROBLEM
    else:
        if_missing = IfMissing.PROBLEM if is_strict or "mirror" in rule else IfMissing.NOTE
    if "mirror" in rule:
        if folded_name(file.partition("/")[0]) in _NEVER_MIRRORED:
            cause = f"{file} cannot be mirrored: each workspace has its own"
            hint = "`inherit` brings a workspace its parent's grants, servers and descriptions"
            raise _invalid(document, keys, cause, hint)
        return MirrorRule(file, scope, if_missing)
    if layout.is_under(file, *_NEVER_EDITED, *sources):
        cause = f"a rule may not edit {file}, which is one of the policy's own inputs"
        raise _invalid(document, keys, cause)
    target = (file, scope, if_missing, tuple(rule["path"]), rule.get("document"))
    if "set" in rule:
        return SetRule(*target, rule["set"])
    if "delete" in rule:
        return DeleteRule(*target)
    add, remove = tuple(rule.get("add", ())), tuple(rule.get("remove", ()))
    if any(formats.same(added, removed) for added in add for removed in remove):
        raise _invalid(document, keys, "the rule adds and removes the same item")
    return ListRule(*target, add, remove, creates=is_strict)


def _path(document: formats.Document, keys: formats.KeyPath) -> str:
    try:
        return checked_path(document.get(keys))
    except InvalidInputError as error:
        raise _invalid(document, keys, error.cause) from None


def _invalid(
    document: formats.Document, keys: formats.KeyPath, cause: str, hint: str | None = None
) -> InvalidInputError:
    line = document.line(keys)
    return InvalidInputError("invalid-policy", cause, hint, path=document.path, line=line)
