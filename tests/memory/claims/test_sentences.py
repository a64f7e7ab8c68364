import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yogcfg.memory.commands.ask import ask
from yogcfg.memory.commands.claim_import import claim_import

FACTS = """\
parser | owner | platform team
parser | runbook_owner | ops
parser | releaseDate | 1 May
parser | region | north
parser | vendor | Acme Ltd.
parser | depends_on | lexer
parser | uses | regex
parser | reviewed_by | security
parser | retry_count | 3
parser tests | owner | qa
Acme Ltd. | support contact | help desk
web-app | depends_on | parser
a | owner | letters
"""


@pytest.fixture
def known(session):
    facts = (line.split(" | ") for line in FACTS.splitlines())
    rows = [{"subject": s, "predicate": p, "value": v, "kind": "service"} for s, p, v in facts]
    claim_import(session, json.dumps(rows))
    return session


def heard(session, sentences):
    answers = {sentence: ask(session, sentence) for sentence in sentences}
    return {sentence: each.answer or each.reason for sentence, each in answers.items()}


def test_a_question_is_read_by_its_stems_and_whole_words(known):
    expected = {
        "Who owns the parser?": "platform team",
        "who's the PARSER's owner": "platform team",
        "Which team owns the parser service?": "platform team",
        "Who is the parser owned by?": "platform team",
        "Who is responsible for `parser`?": "platform team",
        "Who owns the parser tests?": "qa",
        "Who owns a parser runbook?": "ops",
        "Who owns a?": "letters",
        "When is the parser released?": "1 May",
        "Which region does parser live in?": "north",
        "How many retries does the parser have?": "3",
        "Who reviews the parser?": "security",
        "What does the parser use?": "regex",
        "Who is the support contact for the vendor behind the parser?": "help desk",
        "Who is the support contact of Acme Ltd.?": "help desk",
        "Who is the vendor behind the parser?": "Acme Ltd.",
        "What does the parser depend on?": "lexer",
        "What are the dependencies of web-app?": "parser",
        "What depends on the lexer?": "parser",
        "What is the lexer needed by?": "parser",
        "What is needed by the parser?": "lexer",
        "Who is the parser reviewed by?": "security",
        "If lexer changes, what is directly affected?": "parser",
        "What is affected by the lexer?": "parser, web-app",
        "Which services need the parser?": "web-app",
        "If lexer changes, what is affected?": "parser, web-app",
        "What breaks if the lexer fails?": "parser, web-app",
        "If lexer changes, which teams are affected?": "never_stated",
        "Which tools does the reviewer have?": "read_file",
        "What model does the worker use?": "large",
        "Who owns the lexer?": "never_stated",
        "Who owns the parsers?": "out_of_scope",
        "Who owns parser-v2?": "out_of_scope",
    }
    assert heard(known, expected) == expected


def test_a_question_that_could_be_misread_is_not_answered(known):
    sentences = [
        "",
        "parser",
        "Who owns?",
        "What colour is the parser?",
        "Who is the backup owner of the parser?",
        "Who owns the parser docs?",
        "Who does not own the parser?",
        "Who doesn't own the parser?",
        "Who was the owner of the parser?",
        "Who owned the parser in 2020?",
        "Who owns the parser and web-app?",
        "Does ops own the parser?",
        "What does the parser own?",
        "What is owned by the parser?",
        "What is reviewed by the parser?",
        "Who uses the parser?",
        "What is the parser used by?",
        "What is the parser affected by?",
        "Which tools does the worker lack?",
        "Which model did the worker use?",
        "Which region does the parser avoid?",
        "What backup region is the parser in?",
        "Who are the users of the parser?",
        "Where is the owner of the parser?",
        "Why is the region of the parser north?",
        "How many tools does the worker have?",
        "When is the release party for the parser?",
        "Who owns the vendor of the parser?",
        "If lexer changes, what is not affected?",
    ]
    assert heard(known, sentences) == dict.fromkeys(sentences, "not_understood")


@pytest.mark.parametrize(
    ("predicate", "sentence"),
    [
        ("calls", "What are the calls to the parser?"),
        ("calls", "What are the calls of the parser?"),
        ("caller", "Show calls from the parser"),
        ("reports_to", "Who are the parser's reports?"),
        ("reports_to", "What reports does the parser have?"),
        ("blocked_by", "What is blocked on the parser?"),
        ("mentor", "Who does the parser mentor?"),
        ("parent", "Who will the parser parent?"),
        ("reads", "Where is the parser read?"),
        ("reads", "What is read from the parser?"),
        ("manager", "Who has the parser for a manager?"),
    ],
)
def test_a_question_that_may_run_the_other_way_is_not_answered(session, predicate, sentence):
    claim_import(session, json.dumps([{"subject": "parser", "predicate": predicate, "value": "x"}]))
    assert ask(session, sentence).reason == "not_understood"


def test_the_reading_is_shown_and_so_is_a_failure_to_read(known, cli):
    shown = cli("ask", "Which region does the parser live in?").out
    assert shown.startswith("read as: parser region (ignoring: live)\nnorth\n")
    assert '"backup" may change' in cli("ask", "Who is the backup owner of parser?").out
    assert cli("ask", "--json", "word " * 200).error == "too-large"


WORDS = f"{FACTS} who what which how when the behind if affected by".replace("|", "").split()


@settings(max_examples=300)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=9).map(" ".join))
def test_any_sentence_gets_the_answer_of_its_reading_or_none(known, sentence):
    answer = ask(known, sentence)
    read = answer.question
    if read.subject is None:
        assert answer.reason == "not_understood"
    elif read.asks == "value":
        same = ask(known, read.subject, read.predicate, via=read.via)
        assert (answer.answer, answer.reason) == (same.answer, same.reason)
