import json
from pathlib import Path

import pytest

import yogcfg
from tests import fleets, large_fleet
from tests.fleets import IN_SHOP, WITHHELD
from tests.memory.handoffs.samples import STRICT
from tests.repositories import GitRepo, config


def page(cli, *options):
    assert cli("report", "-o", "out/page.html", "--json", *options).code == 0
    return Path("out/page.html").read_text()


def test_text_is_on_the_page_until_its_source_changes(repo, cli):
    fleets.small(repo)
    before, stale = repo.state(), page(cli, *IN_SHOP)
    assert "The lexer is not the cause" in stale and WITHHELD not in stale
    Path("parser.py").write_text("old\n")
    assert WITHHELD in page(cli, *IN_SHOP)
    assert repo.state() == before


def test_a_strict_policy_withholds_the_whole_ledger(repo, cli):
    fleets.small(repo)
    repo.commit(STRICT)
    text = page(cli, *IN_SHOP)
    assert "Withheld whole" in text
    assert "The lexer" not in text and "Speed up the parser" not in text


def test_a_record_in_a_commit_that_poses_as_convergence_is_not_shown(repo, cli):
    message = "converge default: x\n\nYogcfg-Operation: converge\n"
    files = {".yogcfg/ledgers/aa/one.json": WITHHELD, "souls/worker.md": "Changed.\n"}
    repo.commit(files, message=message)
    text = page(cli)
    assert "+<mark>Changed." in text and WITHHELD not in text


def test_a_diff_starts_with_the_grant(repo, cli):
    repo.commit({**fleets.STALE_GRANT, "descriptions/tools/clients.json": None})
    text = page(cli)
    assert 0 < text.index("a/providers.yaml") < text.index("a/descriptions/tools/clients.json")


def test_what_there_is_no_room_for_is_counted(repo, cli):
    lines = (f'{{"subject": "s{n}", "predicate": "p", "value": "v"}}\n' for n in range(503))
    cli("claim", "import", "-", input="".join(lines))
    assert cli("report", "-o", "page.html", "--json").json["omitted"] == {"topics": 3}
    assert "Left out for room: 3 timelines" in Path("page.html").read_text()


def test_a_broken_repository_of_a_fleet_is_shown_and_warned_of(tmp_path, cli):
    GitRepo.create(tmp_path / "fleet/a").commit(config())
    GitRepo.create(tmp_path / "fleet/b")
    ran = cli("report", "-o", "page.html", "--under", "fleet", "--json")
    assert (ran.code, ran.json["status"], ran.json["workspaces"]) == (0, "error", 1)
    assert "1 error" in ran.err and "1 unreadable" in Path("page.html").read_text()


def test_a_page_that_cannot_be_written_is_an_error(repo, cli, tmp_path):
    assert cli("report", "-o", tmp_path).code == 2
    assert cli("report", "-o", "-", "--json").error == "usage"


@pytest.mark.parametrize("operation", ["report", "bank_export"])
def test_python_gets_our_error_for_a_file_that_cannot_be_written(repo, operation):
    Path("file").touch()
    with pytest.raises(yogcfg.StoreError, match="file/out") as raised:
        getattr(yogcfg.open(repo.path), operation)("file/out")
    assert raised.value.code == "io-error"


def test_a_committed_credential_of_a_server_is_masked(repo, cli):
    servers = {
        "local": {"command": "run", "args": ["--token", WITHHELD], "env": {"API_KEY": WITHHELD}},
        "remote": {
            "url": f"https://example.com/mcp?token={WITHHELD}",
            "headers": {"Authorization": f"Bearer {WITHHELD}"},
        },
    }
    repo.commit({"mcp-servers.yaml": json.dumps({"servers": servers})})
    text = page(cli)
    assert WITHHELD not in text and text.count("***") == 4


def test_a_credential_is_masked_in_diffs_too(repo, cli):
    servers = {"servers": {"local": {"command": "run", "args": ["--token", "Zq8xMadeUp41"]}}}
    message = "converge default: x\n\nYogcfg-Operation: converge\n"
    repo.commit({"mcp-servers.yaml": json.dumps(servers)}, message=message)
    stale = fleets.STALE_GRANT["providers.yaml"]
    near = "    note: Zq8xMadeUp41\n    api_key: Yp7wMadeUp30\n    tools:"
    repo.commit({"providers.yaml": stale.replace("    tools:", near, 1)})
    text = page(cli)
    assert "MadeUp" not in text
    assert "a/mcp-servers.yaml" in text and "note: ***" in text and "api_key: ***" in text


def test_a_handoff_without_room_keeps_what_is_stale(repo, cli, monkeypatch):
    monkeypatch.setattr("yogcfg.review.report.handoffs._CHARACTERS", 0)
    fleets.small(repo)
    text = page(cli, *IN_SHOP)
    assert "withheld: <code>parser.py</code>" in text and "The lexer" not in text
    assert "Left out for room: 1 handoff&#39;s other notes" in text


def test_no_contradiction_is_left_out_for_room(repo, cli, monkeypatch):
    monkeypatch.setattr("yogcfg.review.report.timelines._TOPICS", 0)
    fleets.small(repo)
    text = page(cli, *IN_SHOP)
    assert "5432" in text and "6432" in text and "platform team" not in text


def test_what_workspaces_share_is_stored_once(repo, cli):
    repo.commit(large_fleet.root_files() | {"providers.yaml": large_fleet.providers(["LS"])})
    alone = page(cli)
    for number in range(40):
        repo.branch(f"config/copy-{number}")
    text = page(cli)
    for shared in ("diff --git a/providers.yaml", "Does get_tag.", "mcp-server-github"):
        assert text.count(shared) == alone.count(shared) == 1
    assert (len(text) - len(alone)) / 40 < 1_000
