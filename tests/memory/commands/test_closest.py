import json
from pathlib import Path

from tests.knowledge import add, ran, says, withdraw
from yogcfg.memory.commands import ask as asking


def test_an_abstention_shows_three_live_claims_and_no_answer(repo, cli):
    for number in range(5):
        add(f"tool-{number}", "style", "wide")
    add("ruff", "line_length", "100", "--quote", "the style is wide")
    withdraw(add("ruff", "old style", "wide"))
    question = "How wide may ruff's style be, roughly?"
    answer = ran("ask", question)
    assert (answer["answer"], len(answer["closest"])) == (None, 3)
    assert answer["closest"][0]["value"] == "100"
    assert "not an answer" in cli("ask", question).out
    batch = cli("ask", "--batch", "-", input='{"subject": "ruff", "predicate": "style"}')
    assert json.loads(batch.out)["closest"] == []


def test_a_stale_value_is_neither_matched_nor_shown(repo, cli):
    Path("a.py").write_text("a\n")
    add("server", "port", "eighty", "--source", "a.py")
    Path("a.py").write_text("b\n")
    assert ran("ask", "eighty", "colour")["closest"] == []
    assert "eighty" not in cli("ask", "server", "colour").out
    assert cli("search", "eighty").out == "nothing has these words\n"
    assert cli("search", "server", "port").out.endswith("stale         server port\n")


def test_a_large_store_is_searched_by_recency_and_by_the_subject(repo, monkeypatch):
    monkeypatch.setattr(asking, "CLOSEST_AMONG", 2)
    for subject in ("named", "old", "newer", "newest"):
        add(subject, "colour", "red")
    closest = ran("ask", "named", "shade of red")["closest"]
    assert [claim["subject"] for claim in closest] == ["named", "newest", "newer"]


def test_a_predicate_is_found_by_its_words(repo):
    add("ruff", "line_length", "100")
    assert says("ruff", "line length") == says("What is the line length of ruff?") == "100"


def test_a_question_whose_direction_is_in_doubt_is_not_answered(repo):
    add("lexer", "manager", "parser"), add("parser", "calls", "tokenize")
    add("lexer", "part_of", "compiler")
    doubtful = [
        "Who is lexer the manager of?",
        "Of whom is lexer the manager?",
        "Who is lexer manager for?",
        "Who is lexer managing?",
        "Who does lexer manage?",
        "Who has the manager lexer?",
        "Whose manager is lexer?",
        "Who is managed by lexer?",
        "What is the parser called?",
        "What is the parser called by?",
        "What calls the parser?",
        "Who is calling the parser?",
        "What is part of lexer?",
        "What are the parts of lexer?",
    ]
    assert {each: says(each) for each in doubtful} == dict.fromkeys(doubtful, "not_understood")
    clear = {
        "Who is the manager of lexer?": "parser",
        "Who manages lexer?": "parser",
        "What does the parser call?": "tokenize",
        "What is lexer part of?": "compiler",
    }
    assert {each: says(each) for each in clear} == clear
