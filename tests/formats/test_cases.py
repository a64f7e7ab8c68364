"""The cases in fixtures/yaml: `multi_tool` goes from the worker's grant and `clients` comes."""

from pathlib import Path

import pytest

from yogcfg.errors import YogcfgError
from yogcfg.formats import edit_list, load

CASES = Path(__file__).parents[2] / "fixtures" / "yaml"


def cases_with(name):
    folders = sorted(path.parent for path in CASES.glob(f"*/{name}"))
    assert folders
    return pytest.mark.parametrize("case", folders, ids=lambda folder: folder.name)


def converge(data):
    doc = load(data, "providers.yaml")
    return edit_list(doc, ["roles", "worker", "tools"], add=["clients"], remove=["multi_tool"])


@cases_with("want.yaml")
def test_an_edit_gives_the_exact_bytes_and_a_second_changes_nothing(case):
    want = (case / "want.yaml").read_bytes()
    assert converge((case / "in.yaml").read_bytes()) == want
    assert converge(want) == want


@cases_with("refuse.txt")
def test_a_refusal_names_its_cause_its_line_and_a_remedy(case):
    with pytest.raises(YogcfgError) as caught:
        converge((case / "in.yaml").read_bytes())
    error = caught.value
    assert error.cause.startswith((case / "refuse.txt").read_text().partition(":")[0] + ":")
    assert error.message.startswith(f"providers.yaml:{error.line}: ")
    assert error.hint
