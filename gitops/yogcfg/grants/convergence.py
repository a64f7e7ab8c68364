"""Work out what a tree needs in order to meet its policy.

Rules go first, then grants, then descriptions, so that whatever ends up granted is described in
the same plan. A problem never blocks the other fixes.
"""

import functools
from dataclasses import dataclass, replace

from yogcfg import edit
from yogcfg.errors import InvalidInputError
from yogcfg.grants.catalog import Availability, Catalog
from yogcfg.grants.changes import compare_grants
from yogcfg.grants.descriptions import Schema, description, is_described, is_tool_name
from yogcfg.grants.engine_checks import engine_findings
from yogcfg.grants.findings import Finding, FindingKind, note, problem
from yogcfg.grants.policy import Policy, RolePolicy, Rule
from yogcfg.grants.providers import Providers, grant_keys, parse_providers, read_document
from yogcfg.grants.rules import apply_rule, describe_rule, fitted_rule, is_list_rule
from yogcfg.snapshot import layout
from yogcfg.snapshot.plan import Plan
from yogcfg.snapshot.tree import Blob, Snapshot


@dataclass(frozen=True)
class Convergence:
    policy: str
    files: dict[str, Blob]
    findings: tuple[Finding, ...]
    summary: str

    @property
    def reasons(self) -> list[str]:
        changes = (found for found in self.findings if found.kind is FindingKind.CHANGE)
        return [f"{change.path}: {change.message}" for change in changes]

    def plan(self) -> Plan:
        return Plan("converge", self.summary, self.files, self.reasons, self.policy)


def plan_convergence(snapshot: Snapshot, catalog: Catalog) -> Convergence:
    """The edits that remove a tree's drift, and what is left for a person."""
    planned = _Pass(snapshot, catalog).run()
    if planned.files and (again := _Pass(snapshot.changed(planned.files), catalog).run()).files:
        raise InvalidInputError(
            "policy-conflict",
            f"the policy {planned.policy} undoes its own edits: {'; '.join(again.reasons)}",
            "remove one of the rules or requirements that disagree",
        )
    return planned


def paths_read(policy: Policy) -> tuple[str, ...]:
    """Trees that agree on these paths have the same convergence."""
    files = (rule.file for rule in policy.rules)
    return tuple(dict.fromkeys((layout.PROVIDERS, "descriptions", layout.SOULS, *files)))


class _Pass:
    def __init__(self, snapshot: Snapshot, catalog: Catalog) -> None:
        self._snapshot = snapshot
        self._catalog = catalog
        self._policy = catalog.policy
        # Findings point into the committed files, which are the ones that a reader has.
        self._committed = functools.cache(functools.partial(read_document, snapshot))
        self._edited: dict[str, edit.Document] = {}
        self._files: dict[str, Blob] = {}
        self._findings: list[Finding] = []
        self._done: dict[str, list[str]] = {"grant": [], "prune": [], "describe": [], "edit": []}

    def run(self) -> Convergence:
        document = self._committed(layout.PROVIDERS)
        committed = parse_providers(document) if document else None
        for rule in self._policy.rules:
            self._apply(rule)
        if committed:
            for role, wanted in self._policy.roles.items():
                self._converge_role(role, wanted, committed)
            providers = self._providers(committed)
            self._describe(providers, committed)
            if engine := self._policy.engine:
                self._findings += engine_findings(engine, self._snapshot, providers, committed)
        else:
            self._findings.append(problem("missing-file", "the file is missing", layout.PROVIDERS))
        # In a subject, a grant implies its description.
        self._done["describe"] = [t for t in self._done["describe"] if t not in self._done["grant"]]
        summary = ", ".join(
            f"{verb} {' '.join(dict.fromkeys(names))}"
            for verb, names in self._done.items()
            if names
        )
        kinds = list(FindingKind)
        findings = sorted(self._findings, key=lambda found: kinds.index(found.kind))
        return Convergence(self._policy.name, self._files, tuple(findings), summary)

    def _providers(self, committed: Providers) -> Providers:
        edited = self._edited.get(layout.PROVIDERS)
        return parse_providers(edited) if edited else committed

    def _edit(self, document: edit.Document) -> None:
        self._edited[document.path] = document
        self._files[document.path] = Blob(document.data)

    def _change(self, verb: str, name: str, message: str, path: str, line: int | None) -> None:
        self._done[verb].append(name)
        self._findings.append(Finding(FindingKind.CHANGE, verb, message, path, line))

    def _apply(self, rule: Rule) -> None:
        place = edit.dotted(rule.keys)
        committed = self._committed(rule.file)
        if committed is None:
            message = f"the file is missing, so the rule for {place} is skipped"
            self._findings.append(note("rule-skipped", message, rule.file))
            return
        before = self._edited.get(rule.file, committed)
        rule = fitted_rule(rule, before)
        line, found = committed.line(rule.keys), before.get(rule.keys)
        if is_list_rule(rule) and (found is None or found is edit.MISSING):
            message = f"there is no list at {place}, so its rule is skipped"
            self._findings.append(note("rule-skipped", message, rule.file, line))
            return
        data = apply_rule(rule, before)
        if data == before.data:
            return
        after = edit.load(data, rule.file)
        if rule.file == layout.PROVIDERS:
            grants = (parse_providers(side).grants for side in (before, after))
            added = [tool for change in compare_grants(*grants) for tool in change.added]
            if lacking := [tool for tool in added if not self._can_describe(tool)]:
                message = f"the rule for {place} would grant {lacking[0]}, which has no schema"
                self._findings.append(problem("no-schema", message, rule.file, line))
                return
        self._edit(after)
        self._change("edit", rule.file, describe_rule(rule, before, after), rule.file, line)

    def _converge_role(self, name: str, wanted: RolePolicy, committed: Providers) -> None:
        providers, file = self._providers(committed), layout.PROVIDERS
        line = committed.line(name, "")
        if name not in providers.roles:
            message = f"the policy names the role {name}, which is missing"
            self._findings.append(problem("missing-role", message, file, line))
            return
        tools = providers.roles[name].tools
        if tools is None:
            message = f"{name} has no tools list, so it is left alone"
            self._findings.append(note("no-grant", message, file, line))
            return

        remove = []
        for tool in dict.fromkeys(tools) if wanted.prune else ():
            availability, at = (
                self._catalog.availability(tool, self._snapshot),
                committed.line(name, tool),
            )
            if availability.is_pruned:
                why = self._catalog.why_pruned(tool)
                self._change("prune", tool, f"prune {tool} from {name}: {why}", file, at)
                remove.append(tool)
            elif availability is Availability.DESCRIBED:
                message = f"{name} keeps {tool} only because this commit describes it"
                self._findings.append(note("kept-by-description", message, file, at))
        add = []
        for tool in wanted.require:
            if tool in tools and tool not in remove:
                continue
            if lack := self._lack(tool, wanted):
                message = f"{name} requires {tool}, but {lack.message}"
                self._findings.append(replace(lack, message=message, path=file, line=line))
            else:
                self._change("grant", tool, f"grant {tool} to {name}: it is required", file, line)
                add.append(tool)
        if add or remove:
            data = edit.edit_list(providers.document, grant_keys(name), add=add, remove=remove)
            self._edit(edit.load(data, file))

    def _lack(self, tool: str, wanted: RolePolicy) -> Finding | None:
        """Why a required tool cannot be granted."""
        if not self._can_describe(tool):
            return problem("no-schema", "there is no schema for it; add one to the policy's tools")
        if wanted.prune and self._catalog.availability(tool, self._snapshot).is_pruned:
            return problem("not-callable", "nothing provides it; add it to the policy's tools")
        return None

    def _can_describe(self, tool: str) -> bool:
        return self._supplied(tool) is not None or is_described(self._snapshot, tool)

    def _supplied(self, tool: str) -> Schema | None:
        engine = self._policy.engine
        return self._policy.schemas.get(tool) or (engine.schemas.get(tool) if engine else None)

    def _describe(self, providers: Providers, committed: Providers) -> None:
        holders: dict[str, list[str]] = {}
        for role, tools in providers.grants.items():
            for tool in dict.fromkeys(tools):
                holders.setdefault(tool, []).append(role)
        for tool, roles in holders.items():
            place = (layout.PROVIDERS, committed.line(roles[0], tool))
            granted = f"{tool} is granted to {', '.join(roles)}"
            if tool in self._policy.retired:
                message = f"{granted} though it is retired, and the policy does not prune it there"
                self._findings.append(note("retired-grant", message, *place))
            if not is_tool_name(tool):
                message = f"{granted}, but that name cannot have a description"
                self._findings.append(problem("invalid-tool-name", message, *place))
                continue
            path, found = layout.description_path(tool), description(self._snapshot, tool)
            schema = self._supplied(tool)
            if isinstance(found, Schema):
                ours = self._policy.schemas.get(tool)
                if ours is None or edit.same(ours.value, found.value):
                    continue
                why = "differs from the policy's"
            else:
                why = "is missing" if found is None else f"is invalid ({found.cause})"
            if schema:
                self._files[path] = Blob(schema.data)
                self._change("describe", tool, f"describe {tool}: its schema {why}", path, None)
            elif isinstance(found, InvalidInputError):
                message = f"{granted}, and its description {why}"
                self._findings.append(problem("invalid-description", message, path, found.line))
            else:
                message = f"{granted}, but {path} is missing and the policy has no schema for it"
                self._findings.append(problem("no-schema", message, *place))
