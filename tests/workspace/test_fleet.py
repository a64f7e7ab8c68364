import pytest

from tests.repositories import GitRepo, config


@pytest.fixture
def fleet(tmp_path):
    made = {name: GitRepo.create(tmp_path / "fleet" / name) for name in ("a", "b", "c", ".half")}
    for repo in made.values():
        repo.commit(config("multi_tool"))
    (made["b"].git_dir / "HEAD").unlink()
    (tmp_path / "fleet" / "notes").mkdir()
    return made


def rows(ran):
    return [(row["repository"][-1], row["name"], row["status"]) for row in ran.json["workspaces"]]


def test_a_broken_repository_hides_no_other(fleet, cli):
    ran = cli("drift", "--under", "fleet", "--json")
    assert ran.code == 2
    assert rows(ran) == [("a", "default", "drift"), ("b", None, "error"), ("c", "default", "drift")]
    assert cli("converge", "--under", "fleet", "--json").code == 2
    assert [fleet[name].count() for name in ("a", "c", ".half")] == [2, 2, 1]


def test_a_name_need_only_match_somewhere(fleet, cli):
    (fleet["b"].git_dir / "HEAD").write_text("ref: refs/heads/config/default\n")
    fleet["c"].branch("config/review")
    assert rows(cli("drift", "review", "--under", "fleet", "--json")) == [("c", "review", "drift")]
    ran = cli("drift", "review", "absent", "--under", "fleet")
    assert (ran.code, "matches absent" in ran.err) == (2, True)


def test_installed_looks_where_litany_and_yog_keep_theirs(tmp_path, cli, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert cli("drift", "--installed", "--json").error == "no-repositories"
    for name, home in zip("abcd", ("litany", "yog", "yog/world/litany", "own"), strict=True):
        GitRepo.create(tmp_path / home / "workspaces" / name).commit(config())
    assert [row[0] for row in rows(cli("drift", "--installed", "--json"))] == list("abc")
    monkeypatch.setenv("LITANY_HOME", str(tmp_path / "own"))
    assert [row[0] for row in rows(cli("drift", "--installed", "--json"))] == list("dbc")
