"""A program written against a release keeps working: later releases only add to its surface."""

import pytest

from tests import surface
from tests.repositories import FIXTURES


@pytest.mark.parametrize("release", sorted(path.name for path in FIXTURES.glob("surface-*.txt")))
def test_all_that_a_release_offered_is_still_offered(repo, release):
    then = set((FIXTURES / release).read_text().splitlines())
    now = set(surface.facts(repo.path))

    gone = {fact for fact in then - now if surface.REQUIRES not in fact}
    newly_required = {
        fact
        for fact in now - then
        if surface.REQUIRES in fact and fact.partition(surface.REQUIRES)[0] in then
    }
    assert sorted(gone) == []
    assert sorted(newly_required) == []
