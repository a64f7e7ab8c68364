"""What must hold of files that an operator writes directly.

Only what a change touches is judged, so a broken workspace can be fixed one file at a time.
"""

from collections.abc import Sequence

from yogcfg import formats
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.formats.detection import is_strict
from yogcfg.grants.descriptions import described_tool, parse_schema
from yogcfg.grants.providers import read_providers
from yogcfg.policy.capabilities import capability_rows
from yogcfg.policy.convergence import plan_convergence
from yogcfg.policy.policy_file import committed_policy
from yogcfg.servers.changes import is_pin
from yogcfg.servers.entries import read_servers
from yogcfg.servers.pins import read_pin
from yogcfg.snapshot import layout
from yogcfg.snapshot.paths import folded_name
from yogcfg.snapshot.tree import SYMLINK, Difference, Snapshot

_MALFORMED = ("invalid-json", "invalid-yaml", "not-utf8")
_CHECKED = (".yaml", ".yml", ".json", ".jsonc")


def refuse_protected(path: str) -> None:
    """Refuse a path under `.yogcfg/`, however it is spelt, but for the two that are config."""
    is_ours = folded_name(path.partition("/")[0]) == layout.OURS
    if is_ours and path not in (layout.POLICY, layout.ADOPTED):
        cause = f"only {layout.POLICY} and {layout.ADOPTED} can be changed this way"
        hint = f"keep your own files outside {layout.OURS}/; records have their own commands"
        raise RefusedError("protected-path", cause, hint, path=path)


def check_files(
    workspace: str, before: Snapshot, after: Snapshot, differences: Sequence[Difference]
) -> list[str]:
    """Refuse a change that leaves a file of its own unusable, or return its warnings."""
    warnings = []
    for path, _, new in differences:
        refuse_protected(path)
        if new and new.mode == SYMLINK and folded_name(path.rpartition("/")[2]) == ".gitmodules":
            raise InvalidInputError("invalid-path", "Git forbids a symlink of this name", path=path)
        if new:
            warnings += _check_file(after, path)
    if before.entry(layout.PROVIDERS) != after.entry(layout.PROVIDERS):
        read_providers(after)
    if before.entry(layout.SERVERS) != after.entry(layout.SERVERS):
        read_servers(after)
    if before.entry(layout.CAPABILITY) != after.entry(layout.CAPABILITY):
        capability_rows(after)
    touched = before.entry(layout.POLICY) != after.entry(layout.POLICY)
    if touched or (differences and workspace == layout.DEFAULT):
        _check_policy(before, after, touched=touched)
    if touched and workspace != layout.DEFAULT:
        warnings.append(f"config/{workspace}: this policy takes effect when it reaches default")
    return warnings


def _check_file(snapshot: Snapshot, path: str) -> list[str]:
    entry = snapshot.entry(path)
    if not (entry and path.lower().endswith(_CHECKED)):
        return []
    if described_tool(path):
        parse_schema(snapshot.read(path, formats.MAX_BYTES) or b"", path)
    elif is_pin(path):
        read_pin(snapshot, path)
    elif entry.is_file:
        try:
            data = snapshot.read(path, formats.MAX_BYTES) or b""
            formats.load(data, path, any_format=True, duplicate_keys=path == layout.CAPABILITY)
        except InvalidInputError as error:
            # A skill's data may be sound and yet beyond our reader, as a file past a limit is.
            if error.code in _MALFORMED or is_strict(path):
                raise
            return [f"{error.message}; it is stored unchecked"]
    return []


def _check_policy(before: Snapshot, after: Snapshot, *, touched: bool) -> None:
    """A change to a source, or to a file that a rule edits, can break the policy too."""
    fault = _policy_fault(after)
    if fault and (touched or not _policy_fault(before)):
        raise fault


def _policy_fault(default: Snapshot) -> InvalidInputError | None:
    try:
        policy = committed_policy(default)
    except InvalidInputError as error:
        return error
    try:
        if policy:
            plan_convergence(default, policy.under(lambda: default))
    except (InvalidInputError, RefusedError) as error:
        if isinstance(error, InvalidInputError) and error.code == "policy-conflict":
            return error
    return None
