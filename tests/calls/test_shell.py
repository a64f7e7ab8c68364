"""Which commands a shell line runs. Real bash is the judge of what the parser may accept."""

import random
import subprocess

import pytest

from yogcfg.calls.permit import RefusedCallError, check_call
from yogcfg.calls.shell import commands, pattern_of


def runs(line, *, granted=(), denied=()):
    grants, denials = (
        {rule: (("shell", "command", pattern_of(rule)),) for rule in rules}
        for rules in (granted, denied)
    )
    rules = {"grants": grants, "denials": denials, "fields": {"command": {}}}
    permit = {"Bash": {**rules, "is_pinned": False, "bases": []}}
    try:
        return check_call(permit, "a", "Bash", {"command": line}, "/") == {}
    except RefusedCallError:
        return False


RULES = ("git log:*", "head *", "npm test", "git * --dry-run")


@pytest.mark.parametrize(
    "line",
    [
        "git log",
        "  git   'log' -5 --format='%h; $(x)' -- *.py\n",
        'git log --grep="fix$" | head -3 && npm test',
        "git log 2>&1 | head; npm test >/dev/null # why",
        "(git log || npm test)\n\n# and\nhead \\\n  -1 'é ü'",
        "git push origin --dry-run",
        r"git log a\;b",
        "git log | head | head # why\ngit log 2>&1 | head",
        "git log\n\\git log == a ==",
    ],
)
def test_a_line_of_granted_commands_runs(line):
    assert runs(line, granted=RULES)


@pytest.mark.parametrize(
    "line",
    [
        *("", "git", "git logs", "npm test x", "'git log'", "./git log", "time git log"),
        *(f"git log{joint}touch x" for joint in (";", " && ", "||", " | ", " & ", "\n", "#;")),
        *("git log $(touch x)", "git log `touch x`", 'git log "$(touch x)"', "head <(touch x)"),
        *("git log $HOME", "git log ${x:=y}", "git log $((1))", "git log $'\\n'"),
        *("git log > x", "git log >>x", "git log &>x", "git log >&x", "head < x", "> x git log"),
        *("npm test 2>&1 x", "git log >/dev/nullx", "head <<E\n$(touch x)\nE", "head <<< x"),
        *("PAGER=sh git log", "PATH=.; git log", "export A=1", "f() { git log; }"),
        *("for x in a; do git log; done", "git log 'open", "git log\rx", "git lo\\\ng"),
        *("git log \\ #; touch x", "git log \\\r\ntouch x", "git log\0", "git log \ud800 >x"),
        "git log " + "x" * 100_000,
    ],
    ids=lambda line: ascii(line[:30]),
)
def test_any_other_line_is_refused(line):
    assert not runs(line, granted=RULES)


@pytest.mark.parametrize(
    ("line", "is_refused"),
    [
        ("git push", True),
        ("ls && /usr/bin/git 'push' origin", True),
        ("for x in a; do echo $(A=1 git push); done", True),
        ("sudo -u me timeout 5 git push", True),
        ("bash -lc 'ls; git push'", True),
        ("eval git push", True),
        ("ls | git 2>&1 push", True),
        ("a | b | c\ngit push 2>&1 | d", True),
        ("a | b | c # why\nA=1 git push && d", True),
        ("ls\n\\git push", True),
        ("echo == a == 2>/dev/null\ngit push", True),
        ("cat <<E\nrun `git push`\nE", True),
        ("cat <<E\n  $(git push)\nE", True),
        ("echo `a` `git push`", True),
        ("time for x in a; do git push; done", True),
        ("bash -c -e 'git push'", True),
        ("python3 - <<'E' 2>&1 | git push\na\nE", True),
        ("python3 - <<'E' 2>&1 | tail\n`git push`\nE", False),
        ("cat <<E\nrun \\`git push\\`\nE\necho == a ==; [[ a == b ]]", False),
        ("cd a && bash -euo pipefail <<'E' | tail\nls\ngit push\nE", True),
        ("sudo sh -s a.txt <<E\ngit push\nE", True),
        ("bash <<< 'git push'", True),
        ("bash build.sh <<E\ngit push\nE\nbash <<E\ngit status $x\nE", False),
        ("git <<E push\na\nE", True),
        ("git pu\\\nsh", True),
        ("ls # a\\\ngit push", True),
        ("uv run --with a git push", True),
        ("poetry run git push", True),
        ("uv run pytest git push; npm run git push; uv git push", False),
        ("git $WHAT", True),
        ("git pu?h", True),
        ("$GIT push", True),
        ("git 'open", True),
        ('"$HOME/bin/git" push', True),
        ("find . -name x -exec env A=$B git push \\;", True),
        ("xargs -n 1 nice git push", True),
        ('"$HOME/bin/git" status; timeout 5 echo git push; find git push', False),
        ("git pushy; echo git push > $HOME/notes", False),
        ("A=1 git status *.py", False),
        ("git commit -m \"$(cat <<'E'\ngit push later\nE\n)\"", False),
        ("find . -name '*.py' | xargs wc $FLAGS; sh build.sh", False),
    ],
)
def test_a_denial_refuses_just_the_lines_that_may_run_its_command(line, is_refused):
    assert runs(line, denied=["git push:*"]) != is_refused


@pytest.mark.parametrize(
    ("rule", "refused", "everyday"),
    [
        ("*--no-verify*", 'git commit -m "$x" --no-verify', "ls *.py; echo $?; $PYTHON a.py"),
        ("git * --force*", "git push $remote --force", 'git commit -m "$(cat <<E\nfix\nE\n)"'),
        ("*DROP TABLE*", 'psql -c "DROP TABLE a"', 'psql -c "$query"'),
        ("rm -rf /*", "rm -rf $folder/", 'rm -rf build/* *.egg-info; rm -rf "dist/$name"'),
        ("rm -rf /", "rm -rf /$folder", "rm -rf *.egg-info /tmp/$name"),
        ("export:*", "export A=1", "echo export; unset A"),
        ("unset PATH", "unset PATH", "unset A; export PATH=$PATH:a"),
        ("cat .env", "cat .e*", "cat *.md src/*"),
        ("curl:*", "command curl a", "command -v curl; find . -name curl | xargs grep curl"),
    ],
)
def test_a_denial_lets_everyday_variables_and_wildcards_pass(rule, refused, everyday):
    assert (runs(refused, denied=[rule]), runs(everyday, denied=[rule])) == (False, True)


def test_an_escaped_star_is_not_taken_for_a_wildcard():
    with pytest.raises(ValueError, match="wildcard"):
        pattern_of(r"git add \*")


@pytest.mark.parametrize("rule", ["a && b", "a | b", "A=1 make", "echo $X", "a > b", "'open", ""])
def test_a_rule_that_no_command_could_match_is_an_error(rule):
    with pytest.raises(ValueError, match="plain command"):
        pattern_of(rule)


def test_bash_runs_no_command_that_the_parser_did_not_see(tmp_path):
    pieces = [*["a", "b", " "] * 6, *";&|()#'\"\\\n\t\r$`<>=!-", "&&", "\\\n", "2>&1", "\xa0", "é"]
    pieces += ["|a|a\n", " == "]
    chance, accepted = random.Random(1), {}
    for _ in range(30_000):
        line = "a" + "".join(chance.choices(pieces, k=chance.randint(2, 9)))
        try:
            found = commands(line)
        except ValueError:
            continue
        if not set(line) <= set("ab "):
            accepted[line] = found
    (tmp_path / "work").mkdir()
    # No program is on the PATH, so each command reaches the handler, which writes its words down.
    script = 'command_not_found_handle() { w="${*// /_}"; printf "%s\\0" "$n:$w" >&3; }\n'
    script += 'PATH=none n=0; for line; do (eval "$line"; wait) </dev/null; n=$((n + 1)); done'
    lines = list(accepted)[:1500]
    with open(tmp_path / "ran", "ab") as ran:
        command = ["bash", "-c", f"exec 3>&1 >/dev/null 2>&1; {script}", "bash", *lines]
        subprocess.run(command, cwd=tmp_path / "work", stdout=ran, check=True)
    seen = [
        each.split(":", 1) for each in (tmp_path / "ran").read_bytes().decode().split("\0")[:-1]
    ]
    assert len(seen) > 1000 and not [*(tmp_path / "work").iterdir()]
    for number, words in seen:
        line = lines[int(number)]
        assert words in [each.replace("\0", "_") for each in accepted[line]], line
