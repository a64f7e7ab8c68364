"""Load a policy, and refuse one that no workspace could ever meet."""

import functools
from typing import Any

from yogcfg import edit
from yogcfg.base.disk import Disk
from yogcfg.edit.validation import validate
from yogcfg.errors import InvalidInputError
from yogcfg.grants import engines
from yogcfg.grants.descriptions import Schema, checked_schema, checked_tool_name
from yogcfg.grants.policy import Policy, RolePolicy, Rule, callable_tools
from yogcfg.grants.tool_sources import Files, committed_files, disk_files, read_source
from yogcfg.snapshot import layout
from yogcfg.snapshot.paths import checked_path
from yogcfg.snapshot.tree import Snapshot
from yogcfg_templates import ROOT

BUILT_IN = ("yog", "litany")
_VERSION = 2


def built_in_text(name: str) -> bytes:
    return (ROOT / "policies" / f"{name}.yaml").read_bytes()


@functools.cache
def built_in_policy(name: str) -> Policy:
    return _load(built_in_text(name), f"{name}.yaml", f"built-in {name}", disk_files(Disk()))


def committed_policy(default: Snapshot) -> Policy | None:
    data = default.read(layout.POLICY, edit.MAX_BYTES)
    if data is None:
        return None
    name = f"config/{layout.DEFAULT}:{layout.POLICY}"
    return _load(data, layout.POLICY, name, committed_files(default), committed=True)


def disk_policy(path: str, disk: Disk) -> Policy:
    files = disk_files(disk)
    return _load(files.read(path, edit.MAX_BYTES) or b"", path, path, files)


def _load(data: bytes, path: str, name: str, files: Files, *, committed: bool = False) -> Policy:
    document = edit.load(data, path)
    if not isinstance(document.value, dict):
        raise _invalid(document, (), "a policy is a mapping that starts with `version: 1`")
    version = document.value.get("version")
    if type(version) is int and version > _VERSION:
        cause = f"the policy has version {version}, and this release reads up to {_VERSION}"
        line = document.line(["version"])
        raise InvalidInputError("unknown-version", cause, "upgrade yogcfg", path=path, line=line)
    validate(document, document.value, "policy", "invalid-policy")
    for keys, tag in document.foreign_tags():
        cause = f"{edit.dotted(keys)} has the tag {tag}, which a policy would ignore"
        raise _invalid(document, keys, cause, "remove the tag, or quote it if it is text")

    # A key whose entries are all commented out is null, and means the same as no key.
    given = {key: value for key, value in document.value.items() if value is not None}
    engine = _engine(document, given.get("engine"))
    retired = frozenset(given.get("retired", ())) | (engines.RETIRED if engine else frozenset())
    sources = tuple(files.beside(path, source) for source in given.get("tools_from", ()))
    schemas = _schemas(document, given.get("tools", {}), sources, files)
    everything = tuple(sorted(callable_tools(engine, schemas, retired) - engines.INJECTED))
    committed_sources = sources if committed else ()
    return Policy(
        name=name,
        engine=engine,
        schemas=schemas,
        retired=retired,
        roles={
            role: _role(document, role, wanted or {}, everything, retired)
            for role, wanted in given.get("roles", {}).items()
        },
        rules=tuple(
            _rule(document, index, rule, committed_sources)
            for index, rule in enumerate(given.get("rules", ()))
        ),
        sources=committed_sources,
        strict_ledgers=given.get("ledger", {}).get("strict", False),
        multi_valued=frozenset(given.get("claims", {}).get("multi_valued", ())),
        export_bank=given.get("bank", {}).get("export", False),
    )


def _engine(document: edit.Document, spelt: str | None) -> engines.Engine | None:
    if spelt is None:
        return None
    name, pinned, release = spelt.partition("@")
    if name not in BUILT_IN or (pinned and release not in engines.LITANY_RELEASES):
        releases = ", ".join(engines.LITANY_RELEASES)
        hint = f"use litany or yog, alone or with @ and a release of litany: {releases}"
        raise _invalid(document, ["engine"], f"unknown engine {spelt}", hint)
    return engines.Engine(name, release or None)


def _schemas(
    document: edit.Document, inline: dict[str, Any], sources: tuple[str, ...], files: Files
) -> dict[str, Schema]:
    schemas: dict[str, Schema] = {}
    for index, source in enumerate(sources):
        for tool, schema in read_source(files, source).items():
            if tool not in inline and not edit.same(
                schemas.setdefault(tool, schema).value, schema.value
            ):
                cause = f"{source} and an earlier source give {tool} different schemas"
                raise _invalid(document, ["tools_from", index], cause, "settle it under `tools`")
    for tool, value in inline.items():
        line = document.line(["tools", tool])
        checked_tool_name(tool, document.path, line)
        schemas[tool] = checked_schema(Schema.of(value), document.path, line)
    return schemas


def _role(
    document: edit.Document,
    role: str,
    wanted: dict[str, Any],
    everything: tuple[str, ...],
    retired: frozenset[str],
) -> RolePolicy:
    require = wanted.get("require") or ()
    if require == "all":
        return RolePolicy(everything, wanted.get("prune", False))
    for index, tool in enumerate(require):
        keys: edit.KeyPath = ["roles", role, "require", index]
        checked_tool_name(tool, document.path, document.line(keys))
        if tool in retired:
            raise _invalid(document, keys, f"{role} requires {tool}, which is retired")
    return RolePolicy(tuple(dict.fromkeys(require)), wanted.get("prune", False))


def _rule(
    document: edit.Document, index: int, rule: dict[str, Any], sources: tuple[str, ...]
) -> Rule:
    keys: edit.KeyPath = ["rules", index]
    try:
        file = checked_path(rule["file"])
    except InvalidInputError as error:
        raise _invalid(document, keys, error.cause) from None
    if layout.is_under(file, layout.OURS, layout.CAPABILITY, layout.DESCRIPTIONS, *sources):
        cause = f"a rule may not edit {file}, which is one of the policy's own inputs"
        raise _invalid(document, keys, cause)
    add, remove = tuple(rule.get("add", ())), tuple(rule.get("remove", ()))
    if any(edit.same(added, removed) for added in add for removed in remove):
        raise _invalid(document, keys, "the rule adds and removes the same item")
    value = rule.get("set", edit.MISSING)
    # JSON Schema takes 1.0 for an integer, but it is no index: it names the key spelt that way.
    steps = zip(rule["path"], document.texts["rules"][index]["path"], strict=True)
    path = tuple(text if isinstance(key, float) else key for key, text in steps)
    return Rule(file, path, add, remove, "delete" in rule, value)


def _invalid(
    document: edit.Document, keys: edit.KeyPath, cause: str, hint: str | None = None
) -> InvalidInputError:
    line = document.line(keys)
    return InvalidInputError("invalid-policy", cause, hint, path=document.path, line=line)
