"""A stored rename is still followed. The fixture is never regenerated.

`wipe` is denied to `prod` and revoked in `team`. Then `default` renamed it to `erase`.
"""

import hashlib

import yogcfg
from tests.repositories import FIXTURES, GitRepo
from tests.servers.commands.releases import held

STREAM = FIXTURES / "stored-renames.fi"


def test_the_fixture_is_unchanged():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "16f5b13c731a2928"


def test_a_denial_and_a_revocation_follow_the_stored_rename(tmp_path):
    repo = GitRepo.create(tmp_path / "store")
    repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    yogcfg.open(repo.path).inherit("default", recursive=True)
    found = [held(repo, workspace=name) for name in ("open", "prod", "team")]
    assert found == ["erase read", "read", "read"]
