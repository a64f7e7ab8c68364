"""After any mix of edits, claims and handoffs, every reader judges a value alike.

What is true is kept apart from the product: a claim of value v cites the line `PORT = v`.
"""

import random
from pathlib import Path

import pytest

import yogcfg

HERE = {"project_id": "shop"}
FILES = ("a.py", "b.py")


class Walk:
    def __init__(self, store, seed):
        self.store, self.random, self.ports, self.ended = store, random.Random(seed), {}, set()
        self.cited = {"1": set(), "2": set(), "3": set()}
        for name in FILES:
            self.edit(name)

    def edit(self, name=None):
        name = name or self.random.choice(FILES)
        port, above = self.random.choice("123"), self.random.randrange(2)
        Path(name).write_text("".join(["# a note\n"] * above) + f"PORT = {port}\n")
        self.ports[name] = port, above + 1

    def reading(self):
        name = self.random.choice(FILES)
        port, line = self.ports[name]
        self.cited[port].add(name)
        return port, self.random.choice([name, f"{name}:{line}"])

    def state(self):
        port, source = self.reading()
        self.store.claim_add("db", "port", port, sources=source, **HERE)

    def hand_off(self):
        port, source = self.reading()
        fact = {"subject": "db", "predicate": "port", "value": port, "sources": source}
        self.store.handoff_create({"facts": [fact]}, **HERE)

    def revise_or_withdraw(self):
        claims = self.store.claim_list(**HERE).claims
        if live := [c for c in claims if c.state in ("current", "contradicted")]:
            old = self.random.choice(live)
            if self.random.random() < 0.5:
                written = self.store.claim_withdraw(old.id, **HERE)
            else:
                port, source = self.reading()
                written = self.store.claim_revise(old.id, port, sources=source, **HERE)
            self.ended |= {old.id} - {written.id}

    def is_true(self, port):
        return any(self.ports[name][0] == port for name in self.cited[port])


@pytest.mark.parametrize("seed", range(3))
def test_no_reader_serves_what_is_false_or_differs_from_another(repo, seed):
    store = yogcfg.open(repo.path)
    walk = Walk(store, seed)
    steps = [walk.edit, walk.edit, walk.state, walk.hand_off, walk.revise_or_withdraw]
    for step in [walk.state, *walk.random.choices(steps, k=20)]:
        step()
        answer, resumed = store.ask("db", "port", **HERE), store.resume(**HERE)
        (row,) = store.status(**HERE).workspaces
        trusted = [claim.value for claim in resumed.claims if claim.trust == "current"]
        assert trusted == list(answer.values)
        assert all(walk.is_true(claim.value) for claim in resumed.claims if claim.value)
        assert walk.ended.isdisjoint(claim.id for claim in resumed.claims)
        assert row.contradictions == (answer.reason == "contradicted")
        assert row.stale_claims == sum(claim.trust == "stale" for claim in resumed.claims)
        assert row.stale == resumed.withheld
        for fact in resumed.ledger.facts if resumed.ledger else ():
            if fact.value and fact.trust == "current":
                assert fact.value == answer.answer
