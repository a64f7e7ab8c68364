import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest

from yogcfg.base.masking import Mask

KEY = 'Zq8xMade Up"Val41/ab+c='
TOKEN = "Zq8xMadeUpValue41aaaaBBBBccccTheTail77"


@pytest.mark.parametrize(
    "form",
    [
        KEY,
        KEY.lower(),
        quote(KEY),
        quote_plus(KEY),
        quote(quote(KEY, safe="")),
        json.dumps(KEY)[1:-1].replace("/", "\\/"),
        html.escape(KEY),
        KEY.encode().hex(),
        base64.b64encode(KEY.encode()).decode(),
    ],
)
def test_a_credential_is_found_however_it_is_encoded(form):
    assert Mask({KEY: "${K}"}).text(f"bad key {form}.") == "bad key ${K}."


@pytest.mark.parametrize("user", ["a:", "ab:", "abc:"])
def test_it_is_found_within_basic_authentication(user):
    masked = Mask({TOKEN: "${K}"}).text(base64.b64encode(f"{user}{TOKEN}".encode()).decode())
    assert "${K}" in masked and len(masked) < 16


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        (f"got {TOKEN[:20]}", "got ${K}"),
        (f"'not acc...{TOKEN[-22:]}'", "'not acc...${K}'"),
        (f"{TOKEN[:5]}...{TOKEN[-4:]}", "${K}...${K}"),
    ],
)
def test_what_is_left_of_a_shortened_one_is_masked(said, shown):
    assert Mask({TOKEN: "${K}"}).text(said) == shown


def test_a_connection_string_gives_up_its_password_and_not_its_words():
    mask = Mask({"postgresql://app:hunter2%21x@database.internal/shop": "${DB}"})
    said = "postgresql on database.internal refused hunter2!x"
    assert mask.text(said) == "postgresql on database.internal refused ${DB}"


@pytest.mark.parametrize(
    ("whole", "password"),
    [
        ("bob@example.com:swordfish", "swordfish"),
        ("app:swordfish@tcp(db:3306)/shop", "swordfish"),
        ('{"user": "bob", "password": "open the door"}', "open the door"),
        ("user=bob password='open the door'", "open the door"),
    ],
)
def test_the_password_of_a_pair_is_masked_by_itself(whole, password):
    assert Mask({whole: "${K}"}).text(f"bob gave {password}.") == "bob gave ${K}."


def test_a_short_one_counts_only_as_a_word():
    assert Mask({"abc": "${K}"}).text("abc, abcd") == "${K}, abcd"


def test_keys_and_numbers_of_parsed_json_are_masked():
    mask = Mask({"0048151623": "${PIN}"})
    given = {"0048151623": [48151623, 7, True, None, 0]}
    assert mask.value(given) == {"${PIN}": ["${PIN}", 7, True, None, 0]}


def test_masking_twice_changes_nothing():
    mask = Mask({"PASSWORD": "${DB_PASSWORD}"})
    assert mask.text(mask.text("is PASSWORD")) == "is ${DB_PASSWORD}"


def test_an_unknown_credential_is_masked_by_its_shape():
    assert Mask({}).value({"a": "use ghp_" + "a1B2" * 9}) == {"a": "use [secret]"}
