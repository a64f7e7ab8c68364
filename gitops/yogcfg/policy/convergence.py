"""Work out what a tree needs in order to meet its policy.

Rules go first, then grants, then descriptions, so that whatever ends up granted is described in
the same plan. A problem never blocks the other fixes.
"""

from collections.abc import Mapping

from msgspec import Struct

from yogcfg.base.suggestions import suggest
from yogcfg.errors import InvalidInputError
from yogcfg.grants.findings import Finding, FindingKind
from yogcfg.grants.providers import Providers, read_providers
from yogcfg.hosts.interface import Config
from yogcfg.policy.converging.describing import describe_grants
from yogcfg.policy.converging.draft import Draft
from yogcfg.policy.converging.files import apply_rules
from yogcfg.policy.converging.roles import converge_roles
from yogcfg.policy.limit_checks import limit_findings
from yogcfg.policy.policy import Policy
from yogcfg.policy.policy_file import WITH_GUARDS
from yogcfg.policy.toolbox import PinnedDefinitions, Toolbox
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Change, Snapshot

_ALWAYS_READ = (layout.PROVIDERS, layout.SERVERS, "descriptions", layout.SOULS)
_KINDS = list(FindingKind)


class Convergence(Struct, frozen=True):
    policy: str
    files: dict[str, Change]
    findings: tuple[Finding, ...]
    summary: str
    regranted: Mapping[tuple[str, str], str]  # each role and tool that changes, with why

    @property
    def reasons(self) -> list[str]:
        changes = (found for found in self.findings if found.kind is FindingKind.CHANGE)
        return [f"{change.path}: {change.message}" for change in changes]

    def plan(self) -> Plan:
        return Plan("converge", self.summary, self.files, self.reasons, self.policy)


def plan_convergence(
    snapshot: Snapshot, policy: Policy, pins: PinnedDefinitions | None = None
) -> Convergence:
    """The edits that remove a tree's drift, and what is left for a person.

    Whoever plans for several trees with the same pins may supply those.
    """
    planned, after, pins = _one_pass(snapshot, policy, pins)
    if planned.files and (again := _one_pass(after, policy, pins)[0]).files:
        raise InvalidInputError(
            "policy-conflict",
            f"the policy {planned.policy} undoes its own edits: {'; '.join(again.reasons)}",
            "remove one of the rules or requirements that disagree",
        )
    return planned


def paths_read(policy: Policy) -> tuple[str, ...]:
    """Under one policy, trees with the same entries or links here have the same convergence."""
    files = (rule.file for rule in policy.rules)
    return tuple(dict.fromkeys((*_ALWAYS_READ, *policy.host.paths, *files)))


def _one_pass(
    snapshot: Snapshot, policy: Policy, pins: PinnedDefinitions | None
) -> tuple[Convergence, Snapshot, PinnedDefinitions]:
    """With the tree that results, and the pins that it went by."""
    draft = Draft(snapshot)
    committed = read_providers(snapshot)
    apply_rules(draft, policy)
    tools = Toolbox(policy, draft.current, pins)
    if committed:
        providers = converge_roles(draft, tools, committed)
        describe_grants(draft, tools, providers, committed)
        converged = Config(draft.current, providers)
        draft.findings += policy.host.findings(Config(snapshot, committed), converged)
        draft.findings += limit_findings(tools, providers, committed)
        _check_version(draft, policy, committed)
    elif policy.host.name or policy.roles:
        draft.problem("missing-file", "the file is missing", layout.PROVIDERS)
    findings = sorted(draft.findings, key=lambda found: _KINDS.index(found.kind))
    planned = Convergence(policy.name, draft.files, tuple(findings), draft.summary, draft.regranted)
    return planned, draft.current, tools.definitions


def _check_version(draft: Draft, policy: Policy, providers: Providers) -> None:
    """An older release would ignore a role's guards, so the policy has to turn it away."""
    for name, role in providers.roles.items() if policy.version < WITH_GUARDS else ():
        if keys := policy.host.guarding_keys(role.settings):
            how = suggest("file edit", layout.POLICY, workspace=layout.DEFAULT, policy="")
            message = f"{name} has {keys[0]}, which needs a policy of version {WITH_GUARDS}: {how}"
            draft.problem("old-policy", message, layout.PROVIDERS, providers.line(name))
