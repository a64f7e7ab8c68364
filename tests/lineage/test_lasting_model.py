"""Random work on three clones and their hub, against a model of what must and must not be held.

The model knows no files and no merges. A copy of a workspace is the set of grants and revocations
that it has heard of, and each of those knows which ones came before it. A tool keeps its identity
through renames. Where people's wishes crossed, the model only insists that a revocation lasts.
"""

import itertools
import logging
import os
import random
from dataclasses import dataclass, field

import pytest
from ruamel.yaml import YAML

import yogcfg
from tests.repositories import GitRepo
from tests.scripted_server import ScriptedServer, tool
from yogcfg.errors import RefusedError

TOOLS = "abc"
PARENTS = {"team": "default", "pay": "team", "ops": "default"}
NAMES = ["default", *PARENTS]
POLICY, PROVIDERS = ".yogcfg/policy.yaml", "providers.yaml"
CONTROL = ["control"]
SEEDS = range(60 if os.environ.get("YOGCFG_SOAK") else 3)


def line_of(name):
    """A workspace and its ancestors."""
    return [name, *line_of(PARENTS[name])] if name in PARENTS else [name]


@dataclass(frozen=True, eq=False)
class Event:
    kind: str  # grant, revoke, or doubt: the model promises no more that the tool is held
    tool: str
    where: str
    seen: frozenset = field(repr=False)


def is_forbidden(known, name, tool):
    """It was revoked here or above, and only granted again further up than that, if at all."""
    events = [event for event in known if event.tool == tool]
    return any(
        not any(
            grant.kind == "grant" and taken in grant.seen and taken.where in line_of(grant.where)
            for grant in events
        )
        for taken in events
        if taken.kind == "revoke" and taken.where in line_of(name)
    )


def is_owed(known, name, tool):
    """It was granted here or above, and whoever revoked it has granted it again."""
    events = [event for event in known if event.tool == tool]
    grants = [event for event in events if event.kind == "grant"]

    def answers(grant, taken):
        return grant.where == name or (grant.where == taken.where and taken.where in line_of(name))

    return any(grant.where in line_of(name) for grant in grants) and all(
        any(taken in grant.seen and answers(grant, taken) for grant in grants)
        for taken in events
        if taken.kind != "grant"
    )


class Clone:
    def __init__(self, repo, known):
        self.repo, self.known = repo, dict(known)
        self.undoable = []  # the grants and revocations that were made here

    @property
    def api(self):
        return yogcfg.open(self.repo.path)

    def grant_names(self, name):
        providers = YAML(typ="safe").load(self.repo.show(PROVIDERS, name))
        return providers["roles"]["main"]["tools"]

    def held(self, name):
        return {each.removeprefix("mcp__db__")[0] for each in self.grant_names(name) or ()}

    def pinned(self, name):
        files = [path.rpartition("/")[2] for path in self.repo.files(name) if "/servers/" in path]
        return sorted(file.removesuffix(".json") for file in files if file[0] in TOOLS)

    def git_merge(self, source, target, *, keeps_grants=False):
        """Whether it made a commit. With `keeps_grants`, the target's list is kept as it is."""
        git, ours, theirs = self.repo.git, f"config/{target}", f"config/{source}"
        tree, *conflicts = git("merge-tree", "--write-tree", ours, theirs, check=False).split("\n")
        paths = {row.partition("\t")[2] for row in conflicts} - {""}
        if keeps_grants and paths <= {PROVIDERS}:
            rows = [row for row in git("ls-tree", tree).split("\n") if PROVIDERS not in row]
            tree = git("mktree", input="\n".join([*rows, git("ls-tree", ours, PROVIDERS)]))
        elif conflicts:
            return False
        if not git("rev-list", theirs, f"^{ours}"):
            return False
        self.repo.branch(ours, git("commit-tree", tree, "-p", ours, "-p", theirs, "-m", "Merge"))
        granted = {each.removeprefix("mcp__db__") for each in self.grant_names(target) or ()}
        if is_broken := bool(granted - {*self.pinned(target)}):
            self.repo.branch(ours, f"{ours}~")  # nobody keeps a merge that `drift` fails
        return not is_broken

    def note(self, kind, tool, name):
        self.known[name] |= {Event(kind, tool, name, self.known[name])}


class Fleet:
    """Upgrades and denials are made on the first clone, in `default`, and undone in reverse."""

    def __init__(self, folder, seed):
        self.random, self.folder, self.numbers = random.Random(seed), folder, itertools.count()
        hub = GitRepo.create(folder / "hub")
        hub.commit({POLICY: "version: 2\n", PROVIDERS: "roles:\n  main:\n    tools: []\n"})
        api = yogcfg.open(hub.path)
        api.server_add("db", self.server(TOOLS))
        api.grant("main", ["mcp__db__a", "mcp__db__b"])
        for child, parent in PARENTS.items():
            api.fork(parent, child)
        granted = frozenset(Event("grant", each, "default", frozenset()) for each in "ab")
        start = dict.fromkeys(NAMES, granted)
        self.hub = Clone(hub, start)
        self.clones = [Clone(hub.clone(folder / name, "--bare"), start) for name in "xyz"]
        self.changes = []  # the commits of each upgrade and denial that stands
        self.denied = None

    def server(self, names):
        folder = self.folder / f"server{next(self.numbers)}"
        return ScriptedServer(folder, tools=[*map(tool, ["keep", *names])]).command

    def grant(self, here, name):
        held = here.held(name)
        if pinned := [each for each in here.pinned(name) if each[0] not in held]:
            chosen = self.random.choice(pinned)
            try:
                commit = here.api.grant("main", f"mcp__db__{chosen}", workspace=name).commit
            except RefusedError as error:
                assert error.code == "denied-tool"
                return
            here.note("grant", chosen[0], name)
            here.undoable.append((name, commit))
            if name == "default" and here is not self.clones[0]:
                here.note("doubt", chosen[0], name)  # an undo restores only what its commit took

    def revoke(self, here, name):
        if held := here.grant_names(name):
            chosen = self.random.choice(held)
            here.undoable.append((name, here.api.revoke("main", chosen, workspace=name).commit))
            here.note("revoke", chosen.removeprefix("mcp__db__")[0], name)

    def revert(self, here, _):
        if here.undoable:
            name, commit = here.undoable.pop(self.random.randrange(len(here.undoable)))
            before = here.held(name)
            here.api.revert(commit, workspace=name, allow=CONTROL)
            for each in here.held(name) - before:
                here.note("grant", each, name)
                if name == "default":
                    here.note("doubt", each, name)
            for each in before - here.held(name):
                here.note("revoke", each, name)

    def upgrade(self, *_):
        here = self.clones[0]
        if pinned := here.pinned("default"):
            old = pinned.pop(self.random.randrange(len(pinned)))
            rename = self.random.choice([{}, {old: f"{old[0]}{next(self.numbers)}"}])
            command = self.server([*pinned, *rename.values()])
            done = here.api.server_update("db", command, rename=rename, allow=CONTROL)
            self.changes.append([done.commit])

    def deny(self, _, name):
        here = self.clones[0]
        if self.denied is None and (pinned := here.pinned("default")):
            chosen = self.random.choice(pinned)
            scope = "" if name == "default" else f", workspaces: [{name}]"
            text = f"version: 2\ndeny: [{{tools: [mcp__db__{chosen}]{scope}}}]\n"
            commits = [here.api.file_put(text.encode(), POLICY, allow=CONTROL).commit]
            here.api.converge()
            self.changes.append([*dict.fromkeys([*commits, here.repo.tip()])])
            self.denied = chosen[0], NAMES if name == "default" else [name], len(self.changes)

    def undo(self, *_):
        if self.denied and self.denied[2] == len(self.changes):
            self.denied = None
        for commit in self.changes.pop() if self.changes else ():
            self.clones[0].api.revert(commit, allow=CONTROL)

    def inherit(self, here, name):
        if name in PARENTS:
            here.api.inherit(name)
            here.known[name] |= here.known[PARENTS[name]]

    def join(self, here, name):
        if name in PARENTS:
            self._take(here, name, lambda: here.api.join(name, allow=CONTROL))

    def git_merge(self, here, name):
        """git knows no revocations, so whatever it adds must have been listed for review."""

        def merge():
            parent = PARENTS[name]
            listed = here.api.drift(parent, rev=name).wider
            before = here.grant_names(parent) or ()
            here.git_merge(name, parent)
            assert {*(here.grant_names(parent) or ())} <= {*before, *(w.tool for w in listed)}

        if name in PARENTS:
            self._take(here, name, merge, is_reviewed=True)

    def git_merge_down(self, here, name):
        """git may give back or pass over what was revoked, but only until the next inherit."""
        if name not in PARENTS:
            return
        parent = PARENTS[name]
        keeps = self.random.random() < 0.5 and here.pinned(name) == here.pinned(parent)
        if here.git_merge(parent, name, keeps_grants=keeps):
            here.known[name] |= here.known[parent]
            for each in here.held(parent) - here.held(name) if keeps else ():
                here.note("doubt", each, name)
            if self.random.random() < 0.5:
                self.grant(here, name)
        self.inherit(here, name)

    def _take(self, here, child, merge, *, is_reviewed=False):
        """What a parent accepts from its child counts as its own doing."""
        parent = PARENTS[child]
        before, tip = here.held(parent), here.repo.tip(parent)
        merge()
        if tip == here.repo.tip(parent):
            return
        here.known[parent] |= here.known[child]
        if not is_reviewed:
            self.check(here, parent)
        after = here.held(parent)
        for each in before - after:
            here.note("doubt", each, parent)
        for each in after - before:
            here.note("grant", each, parent)
            here.note("doubt", each, parent)

    def sync(self, here, _=None):
        assert here.api.sync().error is None
        for name in NAMES:
            here.known[name] = self.hub.known[name] = here.known[name] | self.hub.known[name]

    def check(self, here, name):
        forbidden = {each for each in TOOLS if is_forbidden(here.known[name], name, each)}
        assert not here.held(name) & forbidden, f"{name} holds what was revoked"

    def settle(self):
        """Let everybody hear of everything. Returns the clone that did it."""
        first = self.clones[0]
        for here in (*self.clones, first):
            self.sync(here)
        for name in PARENTS:
            self.inherit(first, name)
        for name in NAMES:
            self.check(first, name)
        return first

    def walk(self, steps):
        kinds = ["grant", "grant", "revoke", "revoke", "revert", "upgrade", "deny", "undo"]
        kinds += ["join", "git_merge", *["inherit", "git_merge_down", "sync", "sync"] * 2]
        for _ in range(steps):
            step = self.random.choice(kinds)
            here, name = (
                self.random.choice([self.clones[0], *self.clones]),
                self.random.choice(NAMES),
            )
            logging.warning("%s on clone %d in %s", step, self.clones.index(here), name)
            getattr(self, step)(here, name)
            for each in NAMES if step == "sync" else [name]:
                self.check(here, each)


@pytest.mark.parametrize("seed", SEEDS)
def test_revocations_last_and_what_was_only_lost_returns(tmp_path, seed):
    fleet = Fleet(tmp_path, seed)
    fleet.walk(40)
    here = fleet.settle()
    if fleet.denied:
        denied, names, _ = fleet.denied
        here.api.converge()
        assert not any(denied in here.held(name) for name in names)
    while fleet.changes:
        fleet.undo()
    fleet.settle()
    for name in NAMES:
        owed = {each for each in TOOLS if is_owed(here.known[name], name, each)}
        assert owed <= here.held(name), f"{name} lacks what nobody revoked"
