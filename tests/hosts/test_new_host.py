"""A host is one object in one table. Here one is added, with no other change."""

import json
from pathlib import Path

import pytest

import yogcfg
from yogcfg.hosts import registry
from yogcfg.hosts.interface import Host, HostStart


class FileStart(HostStart):
    def command_line(self, built_in, proxies, gate, keep):
        return [self.command[0], f"--as={self.setup.role}", *self.command[1:]]

    def variables(self, built_in, proxies, keep):
        return {"TOY_HOME": keep({"tools.json": json.dumps(built_in).encode()})}


class Toy(Host):
    name = title = program = "toy"

    def needs_description(self, tool, *, is_pinned):
        return False

    def start(self, setup, command, disk):
        return FileStart(setup, command, disk)


@pytest.fixture
def opened(repo, monkeypatch):
    monkeypatch.setitem(registry.HOSTS, Toy.name, Toy)
    policy = "version: 2\nengine: toy\n"
    repo.commit({".yogcfg/policy.yaml": policy, "providers.yaml": "roles: {}\n"})
    opened = yogcfg.open(repo.path)
    opened.grant("scout", ["look", "leap"])
    return opened


def test_a_host_starts_a_role_with_flags_variables_and_files(opened):
    start = opened.prepare_exec(["toy", "hello"], role="scout")

    assert start.command == ("toy", "--as=scout", "hello")
    assert json.loads(Path(start.env["TOY_HOME"], "tools.json").read_text()) == ["look", "leap"]


def test_its_program_is_known_by_name(opened):
    assert "without --role, toy starts with its own" in opened.prepare_exec("toy").warnings[0]
