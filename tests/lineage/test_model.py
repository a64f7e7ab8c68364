"""Random walks over two machines and their hub, against a model in which work is a set of events.

Each tool is granted at most once, so what a workspace grants is exactly the grants that have
reached it, less the revocations that have.
"""

import os
import tempfile
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.lineage.families import CLAIM, granted, lineage, refs, write
from tests.repositories import GitRepo, config
from yogcfg.base.options import Options
from yogcfg.errors import RefusedError
from yogcfg.grants.commands.grant import grant
from yogcfg.grants.commands.revoke import revoke
from yogcfg.lineage.commands.fork import fork
from yogcfg.lineage.commands.inherit import inherit
from yogcfg.lineage.commands.join import join
from yogcfg.lineage.commands.retire import retire
from yogcfg.lineage.commands.show import lineage_show
from yogcfg.lineage.commands.sync import sync
from yogcfg.workspace.context import Context

STEPS = 40
TOOLS = [f"t{n}" for n in range(STEPS + 3)]
machines, picks = st.integers(0, 1), st.integers(0, 11)


@dataclass
class Machine:
    repo: GitRepo
    events: dict[str, frozenset]  # of each living workspace
    retired: set[str] = field(default_factory=set)
    checked: dict[str, str] = field(default_factory=dict)

    @property
    def session(self):
        return Context.open(Options(repo=self.repo.path))

    def having(self, kind, name):
        return {value for each, value in self.events[name] if each == kind}

    def tools(self, name):
        return self.having("grant", name) - self.having("revoke", name)


class Family(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        root = Path(self.folder.name)
        hub = GitRepo.create(root / "hub")
        described = {f"descriptions/tools/{tool}.json": "{}" for tool in TOOLS}
        hub.commit(config("t0, t1, t2") | described | {".yogcfg/policy.yaml": "version: 1\n"})
        start = frozenset(("grant", tool) for tool in TOOLS[:3])
        repos = [*(hub.clone(root / name, "--bare") for name in "ab"), hub]
        self.machines = [Machine(repo, {"default": start}) for repo in repos]
        self.parents, self.numbers, self.unused = {}, count(), iter(TOOLS[3:])

    def pick(self, machine, pick, *, child=False):
        here = self.machines[machine]
        gone = {name for each in self.machines for name in each.retired}
        names = [n for n in here.events if n not in gone and (n in self.parents or not child)]
        return here, names[pick % len(names)] if names else None

    @initialize()
    def start_with_three_generations(self):
        self.fork(0, 0)
        self.fork(0, 1)
        self.settle()

    @rule(machine=machines, pick=picks)
    def fork(self, machine, pick):
        here, parent = self.pick(machine, pick)
        child = f"w{next(self.numbers)}"
        fork(here.session, parent, child)
        here.events[child], self.parents[child] = here.events[parent], parent

    @rule(machine=machines, pick=picks)
    def grant(self, machine, pick):
        here, name = self.pick(machine, pick)
        tool = next(self.unused)
        grant(here.session, "worker", [tool], workspace=name)
        claim = CLAIM.replace("one", tool)
        write(here.repo, name, {claim: tool})
        here.events[name] |= {("grant", tool), ("claim", claim)}

    @rule(machine=machines, pick=picks, which=picks)
    def revoke(self, machine, pick, which):
        here, name = self.pick(machine, pick)
        if tools := sorted(here.tools(name)):
            tool = tools[which % len(tools)]
            revoke(here.session, "worker", [tool], workspace=name)
            here.events[name] |= {("revoke", tool)}

    @rule(machine=machines, pick=picks)
    def join(self, machine, pick):
        here, name = self.pick(machine, pick, child=True)
        if name:
            parent = self.parents[name]
            before = here.tools(parent)
            here.events[parent] |= here.events[name]
            if set(here.tools(parent)) - set(before):
                with pytest.raises(RefusedError, match="wider"):
                    join(here.session, name)
            join(here.session, name, allow=["control"])
            assert not join(here.session, name).changed

    @rule(machine=machines, pick=picks)
    def inherit(self, machine, pick):
        here, name = self.pick(machine, pick, child=True)
        if name:
            before = here.tools(name)
            here.events[name] |= here.events[self.parents[name]]
            listed = inherit(here.session, name).grants
            assert {t for each in listed for t in each.added} == here.tools(name) - before
            assert {t for each in listed for t in each.removed} == before - here.tools(name)

    @rule(machine=machines, pick=picks, joined=st.booleans())
    def retire(self, machine, pick, joined):
        here, name = self.pick(machine, pick, child=True)
        if not name:
            return
        self.settle()
        if any(self.parents.get(other) == name for other in here.events):
            with pytest.raises(RefusedError, match="living children"):
                retire(here.session, name)
            return
        if joined:
            join(here.session, name, retire=True, allow=["control"])
            here.events[self.parents[name]] |= here.events[name]
        else:
            retire(here.session, name)
        here.retired.add(name)
        del here.events[name]

    @rule(machine=machines)
    def sync(self, machine):
        here, hub = self.machines[machine], self.machines[-1]
        assert sync(here.session).error is None
        retired = here.retired | hub.retired
        events = {
            name: here.events.get(name, frozenset()) | hub.events.get(name, frozenset())
            for name in {**here.events, **hub.events}
            if name not in retired
        }
        for side in (here, hub):
            side.events, side.retired = dict(events), set(retired)
        assert refs(here.repo) == refs(hub.repo)

    def settle(self):
        for machine in (0, 1, 0):
            self.sync(machine)

    @invariant()
    def the_repositories_match_the_model_and_lose_no_commit(self):
        for here in self.machines:
            tips = refs(here.repo)
            assert set(tips) == {
                *(f"refs/heads/config/{name}" for name in here.events),
                *(f"refs/yogcfg/retired/{name}" for name in here.retired),
            }
            for ref, tip in tips.items():
                name = ref.rpartition("/")[2]
                old, here.checked[name] = here.checked.get(name), tip
                if old and old != tip:
                    here.repo.git("merge-base", "--is-ancestor", old, tip)
                if old != tip and name in here.events:
                    files = here.repo.files(name)
                    assert set(granted(here.repo, name).split(", ")) - {""} == here.tools(name)
                    assert {p for p in files if "/claims/" in p} == here.having("claim", name)
                    assert (lineage(name) in files) == (name != "default")

    def teardown(self):
        with self.folder:
            self.settle()
            self.the_repositories_match_the_model_and_lose_no_commit()
            for here in self.machines:
                shown = {node.name: node.parent for node in lineage_show(here.session).workspaces}
                assert shown == {name: self.parents.get(name) for name in here.events}
                here.repo.fsck()


TestFamily = Family.TestCase
TestFamily.settings = settings(
    max_examples=100 if os.environ.get("YOGCFG_SOAK") else 6,
    stateful_step_count=STEPS,
    phases=[Phase.generate],
)
