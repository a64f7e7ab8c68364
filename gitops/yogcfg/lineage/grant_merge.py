"""Merge `providers.yaml`: each grant as a three-way set, and the rest by rows.

A tool stays granted if both sides grant it, or if one side added it. So a revocation on either
side wins, and it still does when a conflict in the rest of the file is settled for one side.
To limit a tool is to revoke its other calls.
"""

from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence

from yogcfg import formats
from yogcfg.calls.limits import is_limited, tool_of
from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.formats.limits import LIMIT_CODES
from yogcfg.formats.nodes import trail
from yogcfg.formats.source import Splice
from yogcfg.formats.splicer import Splicer
from yogcfg.grants.providers import Providers, grant_keys, parse_providers
from yogcfg.hosts.interface import Host
from yogcfg.lineage.row_merge import TextMerge, merge_rows
from yogcfg.snapshot import layout


class GrantMerge:
    """Three versions of the file. One that does not parse is an `InvalidInputError`."""

    def __init__(self, base: bytes, ours: bytes, theirs: bytes, host: Host) -> None:
        self._host, self._canonical = host, host.canonical
        self._versions = (_parse(base), _parse(ours), _parse(theirs))

    def merged(self, merge_text: TextMerge) -> bytes | None:
        """None if the rest of the file conflicts. A result that is past a limit is an error."""
        if self._removes_a_regranted_role():
            return None
        # Lines that merge keep both sides' comments, but can spoil a list. Equal grants cannot.
        too_much = None
        for versions in (lambda: self._versions, self._with_equal_grants):
            try:
                data = merge_rows([version.document for version in versions()], merge_text)
                if data is not None:
                    return self.regranted(data)
            except (InvalidInputError, RefusedError) as error:
                too_much = error if error.code in LIMIT_CODES else too_much
        if too_much:
            cause = f"once both sides are merged, it is {too_much.cause}"
            hint = "shorten it on one side, and merge again"
            raise InvalidInputError(too_much.code, cause, hint, path=layout.PROVIDERS)
        return None

    def regranted(self, data: bytes) -> bytes:
        """`data`, with the merged grant for each role that both sides have."""
        base, ours, theirs = (version.grants for version in self._versions)
        wanted = {
            role: self._grant(base.get(role, ()), ours[role], theirs[role])
            for role in _parse(data).roles
            if role in ours and role in theirs
        }
        return with_grants(data, wanted)

    def _grant(self, base: Sequence[str], ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
        """Writing a tool as its alias grants nothing anew, so it undoes no revocation."""
        had, mine, other = ({*map(self._canonical, side)} for side in (base, ours, theirs))
        revoked = had - (mine & other)
        limited = {tool_of(each) for each in (*had, *mine, *other) if is_limited(each)}

        def stays(written: str) -> bool:
            grant = self._canonical(written)
            if tool_of(grant) in limited:
                return self._stays(grant, had, other if grant in mine else mine)
            return grant not in revoked and (
                written not in base or (written in ours and written in theirs)
            )

        return [*filter(stays, dict.fromkeys((*ours, *theirs)))]

    def _stays(self, grant: str, base: set[str], other: set[str]) -> bool:
        """Whether one side's grant allows no call that the `other` side took away."""
        host, tool = self._host, tool_of(grant)
        left = [each for each in other if tool_of(each) == tool]
        lost = [each for each in base if tool_of(each) == tool and not host.covered(each, left)]
        is_apart = bool(left) and not any(host.overlap(grant, each) for each in lost)
        return host.covered(grant, left) or not lost or is_apart

    def _removes_a_regranted_role(self) -> bool:
        """The role may have been renamed, and a revocation would then be left behind."""
        base, ours, theirs = (version.grants for version in self._versions)
        return any(
            role not in one and role in other and set(other[role]) != set(tools)
            for role, tools in base.items()
            for one, other in ((ours, theirs), (theirs, ours))
        )

    def _with_equal_grants(self) -> Sequence[Providers]:
        """The versions with each grant written alike in all, as the side that touched it has it."""
        splices: list[list[Splice]] = [[], [], []]
        for role in self._versions[1].roles:
            base, ours, theirs = rows = [_written_grant(each, role) for each in self._versions]
            untouched = ours is None or (base is not None and base.text == ours.text)
            if kept := theirs if untouched and theirs else ours:
                for row, planned in zip(rows, splices, strict=True):
                    if row and row.text != kept.text:
                        planned.append(row._replace(text=kept.text))
        return [
            _spliced(version.document, version.document.source.spliced(planned))
            for version, planned in zip(self._versions, splices, strict=True)
        ]


def with_grants(data: bytes, wanted: Mapping[str, list[str]]) -> bytes:
    """`data`, with just the wanted tools in each of those roles."""
    providers = _parse(data)
    for role, tools in wanted.items():
        try:
            providers = _granting(providers, role, tools)
        except RefusedError:
            # Roles share the list through an anchor, and may if they are to end alike.
            shared = _granting_all_sharers(providers, role, tools)
            moved = [each for each in wanted if shared.grants[each] != providers.grants[each]]
            if any({*shared.grants[each]} != {*wanted[each]} for each in (role, *moved)):
                raise
            providers = shared
    return providers.document.data


def _parse(data: bytes) -> Providers:
    return parse_providers(formats.load(data, layout.PROVIDERS))


def _spliced(document: formats.Document, text: str) -> Providers:
    return _parse((BOM_UTF8 if document.data.startswith(BOM_UTF8) else b"") + text.encode())


def _granting(providers: Providers, role: str, tools: list[str]) -> Providers:
    document, keys, found = providers.document, grant_keys(role), providers.roles[role].tools
    if set(found or ()) == set(tools):
        return providers
    if found is None:
        return _parse(formats.set_value(document, keys, tools))
    unwanted = [tool for tool in found if tool not in tools]
    return _parse(formats.edit_list(document, keys, add=tools, remove=unwanted))


def _granting_all_sharers(providers: Providers, role: str, tools: list[str]) -> Providers:
    """Edit a role's list where it is written, and so for every role that has an alias of it."""
    document, found = providers.document, providers.roles[role].tools
    if found is None:
        return providers
    owner, splicer = trail(document.root, grant_keys(role))[-1], Splicer(document)
    node = owner.node.resolved
    removed = [item for item, tool in zip(node.entries, found, strict=True) if tool not in tools]
    splices = splicer.change(node, owner, removed, [tool for tool in tools if tool not in found])
    return _spliced(document, splicer.source.spliced(splices).removesuffix(splicer.padding))


def _written_grant(providers: Providers, role: str) -> Splice | None:
    """A role's `tools` row, unless it has none or takes it from another place in the file."""
    keys = grant_keys(role)
    steps = trail(providers.document.root, keys)
    if len(steps) < len(keys) or steps[-1] not in steps[-2].node.entries:
        return None
    start, end = steps[-1].start, steps[-1].end
    return Splice(start, end, providers.document.source.text[start:end])
