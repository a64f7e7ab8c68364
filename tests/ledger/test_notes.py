import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.knowledge import ran
from yogcfg.ledger.notes import read_note

NOTE = """\
# Handoff

The importer now streams.

## Key decisions

1. Keep the lexer
   - it is fast

## Findings

- It reads whole lines (source: `a.py:1`)

```sh
# Next steps
```

## Completed

- tests
- docs

**Next steps:**
- [ ] Add a limit

### Later

Profile it.

## Files

- `a.py`
- b.py: the caller
- gone.py
"""


def stored(name):
    created, ledger = ran("handoff", "create", "--from", name), ran("handoff", "show")
    lists = ("decisions", "findings", "next_steps", "refs")
    return created, ledger, {each: [item["text"] for item in ledger[each]] for each in lists}


@pytest.mark.parametrize(
    ("name", "encoding", "newline"), [("N.md", "utf-8", "\n"), ("N.txt", "utf-8-sig", "\r\n")]
)
def test_a_note_is_read_by_its_headings(name, encoding, newline):
    Path(name).write_text(NOTE, encoding=encoding, newline=newline)
    created, ledger, texts = stored(name)
    assert ledger["task"] == "The importer now streams."
    assert texts == {
        "decisions": ["Keep the lexer\n- it is fast"],
        "findings": [
            "Completed: - tests\n- docs",
            "Later: Profile it.",
            "Files: gone.py",
            "It reads whole lines\n\n```sh\n# Next steps\n```",
        ],
        "next_steps": ["Add a limit"],
        "refs": ["first line of a", "b.py: the caller"],
    }
    assert ledger["findings"][-1]["sources"][0]["start"] == 1
    assert len(created["warnings"]) == 3


HEADINGS = [
    "# @",
    "## @",
    "## Next steps",
    "## Files",
    "### Findings @",
    "Decisions:",
    "---",
    "===",
]
BLOCKS = ["- @", "  - @", "1. @", "@", "", "```", "    @", "> @", "[@]: x", "| @ |", "<!-- @ -->"]


@given(st.lists(st.sampled_from(HEADINGS + BLOCKS), max_size=14))
def test_no_word_of_a_note_is_lost(pieces):
    text = "\n".join(piece.replace("@", f"word{n}x") for n, piece in enumerate(pieces))
    kept = json.dumps(read_note(text, lambda path: False)[0])
    assert set(re.findall(r"word\d+x", text)) == set(re.findall(r"word\d+x", kept))


def test_yaml_with_a_comment_is_no_note_and_an_empty_note_is_refused(cli, create):
    create("# Handoff\ntask: t\n")
    assert ran("handoff", "show")["task"] == "t"
    Path("N.md").write_text("# Handoff\n\n## Next steps\n")
    assert cli("handoff", "create", "--from", "N.md", "--json").error == "invalid-handoff"
