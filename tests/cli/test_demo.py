from tests.commands import finish, spawn
from tests.repositories import GitRepo


def test_the_demo_runs_the_real_commands_and_leaves_the_users_repository_alone(repo, tmp_path):
    before = repo.state()
    ran = finish(spawn("demo", "tour"))
    made = GitRepo(tmp_path / "tour", tmp_path / "tour/repo.git")
    assert (ran.code, repo.state()) == (0, before)
    assert made.git("log", "-1", "--format=%s", "config/nightly") in ran.out
    said = [line for line in ran.out.splitlines() if line.startswith(("sees ", "calls read"))]
    allowed, search = (
        ["sees read: Return one note.", "calls read: read ran"],
        "sees search: Find notes.",
    )
    assert said[:4] == [allowed[0], search, allowed[1], search] and said[5:] == allowed
    assert "changed its input schema" in said[4] and "delete ran" not in ran.out
    assert "3 workspaces: 3 clean" in ran.out
    assert "parser.py: source-changed" in ran.out
    assert made.git("merge-base", "config/research", "config/scout") == made.tip("scout")


def test_the_demo_does_not_build_among_other_files(cli, tmp_path):
    (tmp_path / "mine").write_text("x")
    assert cli("demo", tmp_path).code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["mine"]
