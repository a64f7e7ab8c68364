import json

import jsonschema

from tests.knowledge import add, ran, withdraw
from yogcfg.formats.validation import published_schema
from yogcfg.memory.bank.refresh import refresh_bank_file
from yogcfg.workspace.policies import policy_in_force

EXPORTING = {".yogcfg/policy.yaml": "version: 1\nbank: {export: true}\n"}
EXPORT = """\
{
  "bank_version": "tm-bank-v1",
  "book_id": "default",
  "total": 2,
  "signed": 1,
  "terms": [
    {
      "id": "8702136637587c55",
      "src": "bank",
      "dst": "берег",
      "kind": "place",
      "status": "approved",
      "origin": "mined",
      "sense": "river",
      "since_chapter": 3,
      "until_chapter": 12,
      "aliases": [
        "edge",
        "shore"
      ]
    },
    {
      "id": "8a9f9f7d7723dcf7",
      "src": "魔法使い",
      "dst": "",
      "kind": "",
      "status": "auto",
      "origin": "mined",
      "sense": "персонаж",
      "since_chapter": 1,
      "until_chapter": 0,
      "aliases": []
    }
  ]
}
"""


def test_the_export_has_these_very_bytes(repo, cli, tmp_path):
    withdraw(add("魔法使い", "персонаж", "маг", "--since", 1))
    details = ("--kind", "place", "--alias", "shore", "--alias", "edge")
    add("bank", "river", "берег", "--since", 3, "--until", 12, *details)
    ran("bank", "approve", "8702136637587c55")
    before = repo.state()

    assert cli("bank", "export").out == EXPORT
    jsonschema.validate(json.loads(EXPORT), published_schema("bank-file"))
    (tmp_path / "out").mkdir()
    (tmp_path / "out/bank.json").write_text("old")
    with open(tmp_path / "out/bank.json") as reader:
        assert cli("bank", "export", "-o", "out/bank.json").code == 0
        assert reader.read() == "old"
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == [EXPORT]
    assert repo.state() == before
    assert "absent/bank.json" in cli("bank", "export", "-o", "absent/bank.json").err


def test_windows_sort_as_numbers(repo, cli):
    for since in (10, 9):
        add("king", "name", "a", "--since", since)
    assert [term["since_chapter"] for term in cli("bank", "export").json["terms"]] == [9, 10]


def test_the_policy_keeps_a_file_fresh_even_if_a_writer_finishes_late(repo, cli, session):
    path = repo.git_dir / "yogcfg/default.bank.json"
    add("parser", "owner", "a")
    assert not path.exists()
    repo.commit(EXPORTING)
    name, earlier = session.read("default")
    add("lexer", "owner", "a")
    assert path.read_bytes() == cli("bank", "export").stdout

    refresh_bank_file(session, name, earlier, policy_in_force(session, name, earlier))
    assert json.loads(path.read_bytes())["total"] == 2


def test_a_failed_refresh_warns_and_the_change_stands(repo):
    repo.commit(EXPORTING)
    (repo.git_dir / "yogcfg/default.bank.json").mkdir(parents=True)
    written = ran("claim", "add", "parser", "owner", "a")
    assert written["commit"] == repo.tip() and "stale" in written["warnings"][0]
