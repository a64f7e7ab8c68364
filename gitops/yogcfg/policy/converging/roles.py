"""Converge each role's grant. One without `tools:` is left alone, and a denial beats all else."""

import contextlib

from yogcfg import formats
from yogcfg.calls.limits import tool_of
from yogcfg.errors import NotFoundError
from yogcfg.grants.globs import EVERYWHERE, is_glob, nearly_matches
from yogcfg.grants.providers import Providers, grant_keys, read_providers
from yogcfg.hosts.interface import Availability
from yogcfg.policy.converging.draft import Draft, Verb
from yogcfg.policy.limit_checks import limit_fault
from yogcfg.policy.toolbox import Ban, Toolbox
from yogcfg.snapshot import layout
from yogcfg.snapshot.tree import Blob

_FILE = layout.PROVIDERS


def converge_roles(draft: Draft, tools: Toolbox, committed: Providers) -> Providers:
    """The roles as they are once converged."""
    providers = (read_providers(draft.current) if _FILE in draft.files else None) or committed
    _check_role_keys(draft, tools, providers, committed)
    _check_near_misses(draft, tools, providers)
    for name in list(providers.roles):
        add, remove = _Role(draft, tools, committed, name).changes(providers.roles[name].tools)
        if add or remove:
            data = formats.edit_list(providers.document, grant_keys(name), add=add, remove=remove)
            draft.write({_FILE: Blob(data)})
            providers = read_providers(draft.current) or providers
    return providers


class _Role:
    def __init__(self, draft: Draft, tools: Toolbox, committed: Providers, name: str) -> None:
        self._draft = draft
        self._tools = tools
        self._committed = committed
        self._name = name
        self._wanted = tools.policy.role(name)

    def changes(self, granted: tuple[str, ...] | None) -> tuple[list[str], list[str]]:
        """The tools to add, and those to remove."""
        name, wanted, canonical = self._name, self._wanted, self._tools.host.canonical
        if granted is None:
            if wanted.key == name or wanted.require or wanted.require_all:
                self._note("no-grant", f"{name} has no tools list, so it is left alone", "")
            return [], []
        stays = {tool: self._may_stay(tool) for tool in dict.fromkeys(granted)}
        kept = [tool for tool in stays if stays[tool]]
        in_grant = set(map(canonical, kept))
        missing = (t for t in self._required() if not self._tools.host.covered(t, in_grant))
        add = [tool for tool in missing if self._may_join(tool)]
        for tool in (*kept, *add):
            self._check_vouched(tool_of(tool))
        return add, [tool for tool in stays if not stays[tool]]

    def _may_stay(self, tool: str) -> bool:
        name, tools, prune = self._name, self._tools, self._wanted.prune
        if ban := tools.banned(name, tool):
            if ban.ban is Ban.DENIED:
                self._change(Verb.DENY, tool, f"remove {tool} from {name}: {ban.why}")
            elif prune:
                self._change(Verb.PRUNE, tool, f"prune {tool} from {name}: {ban.why}")
            else:
                code = "retired-grant" if ban.ban is Ban.RETIRED else ban.ban.value
                advice = "revoke it, or have the policy prune this role"
                self._problem(code, f"{tool} is granted to {name} though {ban.why}; {advice}", tool)
                return True
            return False
        if why := tools.why_dropped(tool):
            self._problem("unknown-tool", f"{tool} is granted to {name}, but {why}", tool)
        elif not prune:
            self._check_provided(tool)
        elif (availability := tools.availability(tool)) is Availability.UNKNOWN:
            self._change(Verb.PRUNE, tool, f"prune {tool} from {name}: {tools.why_unknown(tool)}")
            return False
        elif availability is Availability.DESCRIBED:
            message = f"{name} keeps {tool} only because this commit describes it"
            self._note("kept-by-description", message, tool)
        return True

    def _check_provided(self, tool: str) -> None:
        """A policy that lists no tools at all makes no claim about what is provided."""
        if not self._tools.policy.catalog:
            return
        why = "nothing provides it"
        with contextlib.suppress(NotFoundError):  # without `default`, nothing vouches for it
            if self._tools.availability(tool) is Availability.CALLABLE:
                return
            why = self._tools.why_unknown(tool)
        self._note("not-provided", f"{tool} is granted to {self._name}, but {why}", tool)

    def _check_vouched(self, tool: str) -> None:
        tools = self._tools

        def is_vouched() -> bool:
            with contextlib.suppress(NotFoundError):
                return any(tools.policy.rows_on(tool))
            return False

        why = tools.host.why_removed(self._name, tool, is_vouched)
        if why and not tools.banned(self._name, tool):
            self._note("not-vouched", why, tool)

    def _required(self) -> list[str]:
        tools = self._tools
        if not self._wanted.require_all:
            return list(self._wanted.require)
        offered = sorted(tools.policy.catalog - tools.host.injected)
        return [t for t in offered if not (tools.is_of_server(t) or tools.banned(self._name, t))]

    def _may_join(self, tool: str) -> bool:
        name, tools = self._name, self._tools
        if denial := tools.policy.denial(name, tool):
            # One that is for some workspaces, or some roles of a glob, is an exception on purpose.
            if denial.scope == EVERYWHERE and self._wanted.key == name:
                self._note("no-effect", f"{name} requires {tool}, but it is denied everywhere", "")
            return False
        if obstacle := self._obstacle(tool):
            self._problem(obstacle[0], f"{name} requires {tool}, but {obstacle[1]}", "")
            return False
        self._change(Verb.GRANT, tool, f"grant {tool} to {name}: it is required")
        return True

    def _obstacle(self, tool: str) -> tuple[str, str] | None:
        """The code and the reason, if a required tool cannot be granted."""
        tools = self._tools
        if ban := tools.banned(self._name, tool):
            return ban.ban.value, ban.why
        if fault := tools.fault(tool):
            return "unusable-tool", fault
        if unfit := limit_fault(tools.host, tools.pinned, tool):
            return unfit
        if why := tools.why_dropped(tool):
            return "unknown-tool", why
        if not tools.can_describe(tool):
            return "no-schema", "there is no schema for it; add one to the policy's tools"
        if self._wanted.prune and tools.availability(tool) is Availability.UNKNOWN:
            return "not-callable", "nothing provides it; add it to the policy's tools"
        return None

    def _change(self, verb: Verb, tool: str, message: str) -> None:
        self._draft.change(verb, tool, message, _FILE, self._committed.line(self._name, tool))
        self._draft.regranted[self._name, tool] = message

    def _problem(self, code: str, message: str, tool: str) -> None:
        self._draft.problem(code, message, _FILE, self._committed.line(self._name, tool))

    def _note(self, code: str, message: str, tool: str) -> None:
        self._draft.note(code, message, _FILE, self._committed.line(self._name, tool))


def _check_role_keys(
    draft: Draft, tools: Toolbox, providers: Providers, committed: Providers
) -> None:
    for key in tools.policy.roles:
        if key not in providers.roles and not is_glob(key):
            message = f"the policy names the role {key}, which is missing"
            draft.problem("missing-role", message, _FILE, committed.line(key, ""))


def _check_near_misses(draft: Draft, tools: Toolbox, providers: Providers) -> None:
    """Note a granted tool that only its case, or a `-` for a `_`, saves from being taken away."""
    policy = tools.policy
    entries = [("denies", each.tools, each.covers) for each in policy.denials]
    for does, globs, covers in (*entries, ("retires", policy.retired, bool)):
        if not globs.patterns:
            continue
        granted = (names for role, names in providers.grants.items() if covers(role))
        in_grant = {tool for names in granted for tool in names if tool not in globs}
        unknown = globs.patterns - {*tools.host.retired}
        for name in sorted(unknown and unknown - tools.names):
            if near := min((tool for tool in in_grant if nearly_matches(name, tool)), default=None):
                message = f"the policy {does} {name}, which does not match {near}; is it misspelt?"
                draft.note("no-effect", message, _FILE)
