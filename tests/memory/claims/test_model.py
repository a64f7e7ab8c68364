"""Random histories, held against a model that keeps a list and searches all of it every time."""

import random
from dataclasses import dataclass

import pytest

from yogcfg.memory.claims.audit import claim_faults
from yogcfg.memory.commands.ask import ask
from yogcfg.memory.commands.blast import blast
from yogcfg.memory.commands.claim_reads import claim_list
from yogcfg.memory.commands.claim_writes import claim_add, claim_revise, claim_withdraw

NAMES = "abc"
WINDOWS = [(0, 0)] * 4 + [(1, 3), (3, 0)]


@dataclass(eq=False)
class Said:
    topic: tuple
    value: str
    window: tuple
    replaces: list
    id: str = ""


class Model:
    def __init__(self):
        self.said = []

    def live(self):
        return [c for c in self.said if not any(c in later.replaces for later in self.said)]

    def ends(self, claim):
        later = [each for each in self.said if claim in each.replaces]
        return [end for each in later for end in self.ends(each)] if later else [claim]

    def same(self, topic, value, window):
        return [c for c in self.said if (c.topic, c.value, c.window) == (topic, value, window)]

    def twins(self, old):
        if not old.value or old not in self.live():
            return [old]
        return [c for c in self.same(old.topic, old.value, old.window) if c in self.live()]

    def add(self, topic, value, window):
        same = self.same(topic, value, window)
        if any(claim in self.live() for claim in same):
            return None
        return Said(topic, value, window, [end for claim in same for end in self.ends(claim)])

    def revise(self, old, value):
        if any(end.value == value and self.twins(old) in ([old], [end]) for end in self.ends(old)):
            return None
        return Said(old.topic, value, old.window, self.twins(old))

    def withdraw(self, old):
        if old.value and old in self.live():
            return Said(old.topic, "", old.window, self.twins(old))
        return None

    def state(self, claim):
        if claim not in self.live():
            return "historical"
        rivals = [
            other
            for other in self.live()
            if other.topic == claim.topic and other.value not in ("", claim.value)
            if any(holds(other, at) and holds(claim, at) for at in range(6))
        ]
        single = claim.topic[1] != "depends_on"
        return (
            "withdrawn" if not claim.value else "contradicted" if rivals and single else "current"
        )

    def values(self, topic, at):
        return sorted({c.value for c in self.live() if c.topic == topic and holds(c, at)} - {""})

    def answer(self, subject, predicate, via, at):
        edges = {claim.value for claim in self.said if claim.topic[1] == "depends_on"}
        if subject not in edges | {claim.topic[0] for claim in self.said}:
            return "out_of_scope"
        topic = (subject, via or predicate)
        values = self.values(topic, at)
        if not any(claim.topic == topic and holds(claim, at) for claim in self.said):
            return "never_stated"
        if not values:
            return "retracted"
        if len(values) > 1 and (via or predicate != "depends_on"):
            return "contradicted"
        if not via:
            return ", ".join(values)
        onward = self.answer(values[0], predicate, None, at)
        return "unconnected" if onward in ("out_of_scope", "never_stated") else onward

    def distances(self, start):
        found = {start: 0}
        for step in range(len(NAMES)):
            for name in NAMES:
                if any(found.get(v) == step for v in self.values((name, "depends_on"), None)):
                    found.setdefault(name, step + 1)
        return {name: steps for name, steps in found.items() if steps}


def holds(claim, at):
    since, until = claim.window
    return until == 0 if at is None else since <= at and (until == 0 or at <= until)


@pytest.mark.parametrize("seed", range(3))
def test_a_random_history_agrees_with_the_model(session, seed):
    chance, model = random.Random(seed), Model()
    for step in range(60):
        action, value = chance.choice("aarrw") if model.said else "a", chance.choice(NAMES)
        if action == "a":
            topic = chance.choice(NAMES), chance.choice(["vendor", "depends_on"])
            since, until = window = chance.choice(WINDOWS)
            new = model.add(topic, value, window)
            written = claim_add(session, *topic, value, since=since, until=until)
        elif old := chance.choice(chance.choice([model.said, model.live()])):
            if action == "r":
                new, written = model.revise(old, value), claim_revise(session, old.id, value)
            else:
                new, written = model.withdraw(old), claim_withdraw(session, old.id)
        assert written.changed == (new is not None)
        if new:
            new.id = written.id
            model.said.append(new)
        if step % 6 == 5:
            compare(session, model)

    assert not list(claim_faults(session.read("default")[1]))
    edges = [claim for claim in model.said if claim.topic[1] == "depends_on" and claim.replaces]
    assert {bool(edge.value) for edge in edges} == {True, False}
    assert any(sum(old in new.replaces for new in model.said) > 1 for old in model.said)


def compare(session, model):
    listed = {claim.id: claim.state for claim in claim_list(session).claims}
    assert listed == {claim.id: model.state(claim) for claim in model.said}
    for name in NAMES:
        distances = {each.name: len(each.path) - 1 for each in blast(session, name).affected}
        assert distances == model.distances(name)
        for predicate, via in (("vendor", None), ("depends_on", None), ("depends_on", "vendor")):
            for at in (None, 2, 3):
                answer = ask(session, name, predicate, via=via, at=at)
                assert (answer.answer or answer.reason) == model.answer(name, predicate, via, at)
