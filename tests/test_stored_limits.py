"""Limited grants keep their meaning. The fixture is never regenerated."""

import hashlib

from tests.repositories import FIXTURES, GitRepo
from yogcfg.hosts.claude_code.host import ClaudeCode

STREAM = FIXTURES / "stored-limits.fi"


def test_the_fixture_is_unchanged():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "661de1959f00c3f5"


def test_each_kind_of_limit_reads_the_same(tmp_path, cli):
    repo = GitRepo.create(tmp_path / "store")
    repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    assert cli("drift", "--strict", "-C", repo.path).code == 0
    holders = cli("who", "*", "--role", "limited", "-C", repo.path, "--json").json["holders"]
    assert [limit for each in holders for limit in ClaudeCode().limits(each["tool"])] == [
        ("shell", "command", "git log *"),
        ("path", "file_path", "./src/**"),
        ("domain", "url", "example.com"),
        ("where", "to", ""),
        ("path", "path", "./my files/**"),
        ("domain", "url", "example.com"),
        ("max", "head", "10"),
    ]
