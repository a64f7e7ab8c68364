"""Servers and pins open as they were first stored. The fixture is never regenerated."""

import hashlib

import pytest

from tests.repositories import FIXTURES, GitRepo
from yogcfg.base.options import Options
from yogcfg.servers.entries import Command, Endpoint, Server, read_servers
from yogcfg.servers.pins import Pins, pin_changes
from yogcfg.workspace.context import Context

STREAM = FIXTURES / "stored-servers-v1.fi"


@pytest.fixture
def stored(tmp_path):
    repo = GitRepo.create(tmp_path / "store")
    repo.git("fast-import", "--quiet", input=STREAM.read_bytes())
    return repo


@pytest.fixture
def snapshot(stored):
    return Context.open(Options(repo=stored.path)).read("default")[1]


def test_the_fixture_is_unchanged():
    assert hashlib.sha256(STREAM.read_bytes()).hexdigest()[:16] == "9cf7dc6381182460"


def test_it_is_clean(stored, cli):
    assert cli("drift", "--strict", "-C", stored.path).code == 0


def test_the_entries_open(snapshot):
    notes = Command("notes-server", ("--port", "8080"), (("TOKEN", "${NOTES_TOKEN}"),))
    docs = Endpoint("https://docs.example.com/mcp", (("Authorization", "Bearer ${DOCS_TOKEN}"),))
    assert [*read_servers(snapshot).values()] == [
        Server("notes", notes),
        Server("docs", docs, ("prompts",)),
    ]


def test_the_pins_open_and_would_be_filed_alike_today(snapshot):
    pins = Pins(snapshot, "notes")
    assert set(pins.definitions()) == {"read", "files/list", "Get", "get", "long" * 60}
    assert pins.definition("read")["description"] == "Reads a café's note.\u200b"
    assert pins.instructions == "Be brief.\nCite notes."
    assert pin_changes(snapshot, "notes", pins.definitions().values(), pins.instructions) == {}
