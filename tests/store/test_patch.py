"""git is the judge of our diffs: applied to the old tree, one must give the new."""

import pytest

from yogcfg.store.patch import patch

LONG = "".join(f"line {number % 7}\n" for number in range(20_000))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (None, "new\n"),
        ("old\n", None),
        (None, ""),
        ("", "text"),
        ("text\n", ""),
        ("no end", "no end\n"),
        ("a\r\nb\r\n", "a\r\nc\rd\r\n"),
        ("\x01\x02\x03\n", "\x01\x02\né\n@@ -1 +1 @@\n"),
        ("same\n", ("100755", "same\n")),
        pytest.param(LONG, LONG.replace("line 3", "line three", 500), id="long"),
    ],
)
def test_git_applies_it(repo, session, tmp_path, old, new):
    before, after = (repo.commit({"é x": content}) for content in (old, new))
    clone = repo.clone(tmp_path / "clone")
    clone.git("switch", "-q", "--detach", before)
    clone.git("apply", "--index", input=patch(*map(session.store.snapshot, (before, after))))
    assert clone.git("write-tree") == repo.git("rev-parse", f"{after}^{{tree}}")
