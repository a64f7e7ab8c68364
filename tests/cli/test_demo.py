from tests.commands import finish, spawn
from tests.repositories import GitRepo


def test_the_demo_runs_the_real_commands_and_leaves_the_users_repository_alone(
    repo, cli, tmp_path, monkeypatch
):
    before = repo.state()
    ran = finish(spawn("demo", "tour"))
    made = GitRepo(tmp_path / "tour")
    assert (ran.code, repo.state()) == (0, before)
    assert made.git("log", "-1", "--format=%s", "config/default~") in ran.out
    reads = [line for line in ran.out.splitlines() if line.startswith("reads ")]
    assert [line.endswith("read ran") for line in reads] == [True, True, True, False, True, False]
    assert ran.out.count("sees search: Find notes.\n") == 3 and "sees delete" not in ran.out
    assert "4 calls" in ran.out and "reviewer gains mcp__notes__delete" in ran.out
    assert b"search" not in made.show("providers.yaml", "proposal")
    assert "parser.py: source-changed" in ran.out
    monkeypatch.chdir(made.path)
    assert "parser.py: source-changed" in cli("resume", "-C", ".").out  # one can go on from there


def test_the_demo_does_not_build_among_other_files(cli, tmp_path):
    (tmp_path / "mine").write_text("x")
    assert cli("demo", tmp_path).code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
