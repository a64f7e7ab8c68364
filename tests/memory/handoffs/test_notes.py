import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.knowledge import ran
from yogcfg.memory.handoffs.notes import is_note, read_note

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


def test_a_citation_that_is_no_file_stays_as_text_and_costs_no_other_its_source():
    Path("N.md").write_text(
        "## Findings\n- Slow (source: a chat, a.py)\n\n## Status\nHalf done (source: a.py:1)\n"
    )
    created, ledger, texts = stored("N.md")
    assert texts["findings"] == ["Status: Half done", "Slow (source: a chat, a.py)"]
    assert [[s["path"] for s in each["sources"]] for each in ledger["findings"]] == [["a.py"]] * 2
    assert '"a chat" is no file' in created["warnings"][0]


@pytest.mark.parametrize(("old", "new"), [(" ", "\xa0"), ("\n", "  \n"), ("\n- a", "\n\u2022 a")])
def test_a_pasted_note_reads_as_a_clean_one(old, new):
    clean = "# Handoff\n\nGo on.\n\n## Next steps\n- a one,\n  wrapped\n- a two\n"
    pasted = read_note(clean.replace(old, new), bool)
    assert pasted == read_note(clean, bool)
    assert [each["text"] for each in pasted[0]["next_steps"]] == ["a one,\nwrapped", "a two"]


def test_front_matter_or_a_later_colon_does_not_make_a_piped_note_yaml():
    assert is_note("-", b"---\r\ntitle: x\r\n---\r\n# Handoff\r\nGo on.\r\n")
    assert is_note("-", b"# Handoff\n\nSo far, so good.\n\nstatus: half\n")
    assert not is_note("-", b"---\n# Handoff\ntask: x\n")


def test_an_item_without_text_is_called_empty(cli):
    Path("h.yaml").write_text("findings: [{text: ' '}]\n")
    assert "findings[0].text is empty" in cli("handoff", "create", "--from", "h.yaml").err


def test_a_citation_binds_wherever_it_stands_in_an_item():
    note = "## Findings\n- wraps (source:\n  a.py:1)\n- b (source: `b.py`) and f(source: str)\n"
    read, warnings = read_note(f"{note}## Task\nGo on (source: a.py)\n", lambda path: True)
    assert read["findings"] == [
        {"text": "wraps", "sources": ["a.py:1"]},
        {"text": "b and f(source: str)", "sources": ["b.py"]},
    ]
    assert warnings == ["a task has no sources, so what it cites is not checked"]
