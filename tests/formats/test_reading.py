"""What a file means, where its keys are, and which files are refused."""

import json
import math
import subprocess
import sys
import time

import pytest

from yogcfg.errors import InvalidInputError
from yogcfg.formats import MAX_BYTES, MAX_DEPTH, MISSING, dotted, load, same


def read(text, path="f.yaml", **options):
    return load(text.encode(), path, **options)


def refusal(text, path="f.yaml"):
    with pytest.raises(InvalidInputError) as caught:
        read(text, path)
    return caught.value


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("", None),
        ("\ufeff# only a comment", None),
        ("[~, True, 0o17, 0022, 0xFF, 1e3, -.inf]", [None, True, 15, 22, 255, 1e3, -math.inf]),
        ("[no, 1_000, 12:30, 2024-13-45, ٣]", ["no", "1_000", "12:30", "2024-13-45", "٣"]),
        ("[!env X, !env 1, !!str 1, !!int '1', !!int x]", ["X", "1", "1", 1, "x"]),
        ("1: a\ntrue: b\n[c]: d\n", {"1": "a", "true": "b", "[c]": "d"}),
        ("[https://a/b, Bash(git:*), ?a, b:]", ["https://a/b", "Bash(git:*)", "?a", {"b": None}]),
        ("a:\t[b]\t\n\t\n\t# c\nd: e\tf\t# g\n", {"a": ["b"], "d": "e\tf"}),
        ("a: !t\t|\t# b\n  \tc\td\n", {"a": "\tc\td\n"}),
        ("a: |\n \n    b\n", {"a": "\nb\n"}),
        ("a: 1\rb: |\r  c\r", {"a": 1, "b": "c\n"}),
        ("a: b\u2028c  # d\x85e: f\n", {"a": "b\u2028c"}),
        ('a: "\\ud83d\\ude80"', {"a": "🚀"}),
        ("%YAML 1.0\n---\na: no\n", {"a": "no"}),
        ("<<: [{a: 1, b: 1}, {b: 2, c: 2}]\na: 3\n'<<': 4", {"a": 3, "b": 1, "c": 2, "<<": 4}),
    ],
)
def test_ordinary_yaml_is_read_by_the_core_schema(text, value):
    assert same(read(text).value, value)


@pytest.mark.parametrize("path", ["f.json", "-"])
def test_any_json_text_is_read_as_json(path):
    text = '{\n\t"<<"\n:[1E2,-0,"\\ud83d\\ude80\x7f\u2028"],"' + "k" * 2000 + '":null}'
    assert read("\ufeff" + text, path).value == json.loads(text)


def test_reading_json_does_not_import_the_yaml_parser():
    program = (
        "import sys; from yogcfg.formats import load;"
        "load(b'{\"a\": 1}', 'f.json').line(['a']); print('ruamel.yaml' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.parametrize("text", ['{"a": [1.10, true, null, "x"]}', "a: [1.10, true, ~, 'x']"])
def test_texts_keep_each_scalars_spelling(text):
    assert read(text).texts == {"a": ["1.10", "true", None, "x"]}


def test_aliases_expand_to_copies_of_their_own():
    value = read("a: &a [1]\nb: *a\n").value
    assert value["a"] == value["b"]
    assert value["a"] is not value["b"]


def test_get_tells_null_from_missing():
    doc = read("a: [x, ~]\n")
    assert doc.get(["a", 1]) is None
    for keys in (["b"], ["a", 2], ["a", -1], ["a", "0"], ["a", 0, 0], [0]):
        assert doc.get(keys) is MISSING


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("text", ["# x\na:\n  - 1\n  - b: 2\n", '{\n"a": [\n1,\n{"b": 2}]}'])
def test_a_line_is_the_keys_own_or_its_nearest_ancestors(text, newline):
    doc = read(text.replace("\n", newline))
    paths = [[], ["z"], ["a"], ["a", 9], ["a", 0], ["a", 1, "b", "z"]]
    assert [doc.line(keys) for keys in paths] == [1, 1, 2, 2, 3, 4]


def test_rows_include_duplicates_and_merged_rows():
    doc = read("b: &b {x: 1, z: 0}\nm:\n  z: 2\n  <<: *b\n  z: 3\n", duplicate_keys=True)
    assert doc.rows(["m"]) == [("z", 2), ("x", 1), ("z", 3)]
    assert doc.value["m"] == {"x": 1, "z": 3}
    assert doc.rows(["m", "z"]) == doc.rows(["absent"]) == []
    assert read('{"a":1,"a":2}', "f.json", duplicate_keys=True).rows([]) == [("a", 1), ("a", 2)]


@pytest.mark.parametrize(
    ("text", "path", "code", "line", "words"),
    [
        ("a:\n\tb: 1\n", "f.yaml", "invalid-yaml", 2, "tab"),
        ("a: 1\nb: 'open\n\n", "f.yaml", "invalid-yaml", 2, "end of stream"),
        ("a: 1\nb\nc: 2\n", "f.yaml", "invalid-yaml", 2, "':'"),
        ("a: 1\nb: *c\n", "f.yaml", "invalid-yaml", 2, "*c has no anchor"),
        ("a:\n  <<: base\n", "f.yaml", "invalid-yaml", 2, "<< takes a mapping"),
        ("a: 1\nb: \x1b\n", "f.yaml", "invalid-yaml", 2, "U+001B"),
        ('a: "\\UFFFFFFFF"', "f.yaml", "invalid-yaml", 1, "out of range"),
        ("a: 1\n<<<<<<< x\nb: 1\n=======\n>>>>>>> y\n", "f.yaml", "invalid-yaml", 2, "conflict"),
        ("a: 1\n---\n", "f.yaml", "multiple-documents", 2, "line 2"),
        ("m:\n- a: 1\n  'a': 2\n", "f.yaml", "duplicate-key", 3, "in m[0] (lines 2 and 3)"),
        ("a: &a\n  - *a\n", "f.yaml", "alias-cycle", 2, "cycle"),
        ("", "f.json", "invalid-json", 1, "expecting value"),
        ("[1,\n// no\n]", "f.json", "invalid-json", 2, "expecting value"),
        ('["NaN",\nNaN]', "f.json", "invalid-json", 2, "NaN"),
        ("[\n1e999]", "f.json", "number-too-large", 2, "range"),
        ('[0, {"a": 1,\n"\\u0061": 2}]', "f.json", "duplicate-key", 2, "a appears twice in [1]"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause_and_line(text, path, code, line, words):
    error = refusal(text, path)
    assert (error.code, error.path, error.line) == (code, path, line)
    assert words in error.cause
    assert error.hint


def chain(first, link, length):
    links = (f"a{n + 1}: &a{n + 1} {link.replace('*', f'*a{n}')}\n" for n in range(length))
    return f"a0: &a0 {first}\n" + "".join(links)


PAST_A_LIMIT = {
    "bytes": ("#" * (MAX_BYTES + 1), "too-large"),
    "nodes": ("- a\n" * 250_000, "too-large"),
    "json depth": ("[" * MAX_BYTES, "too-deep"),
    "flow depth": ("a: " + "[" * 1_000_000, "too-deep"),
    "block depth": ("- " * 500_000, "too-deep"),
    "depth by alias": (chain("x", "[*]", 200), "too-deep"),
    "alias bomb": (chain("x", "[*, *, *, *]", 40), "alias-expansion"),
    "merge bomb": (chain("{x: 1}", "{<<: [*, *]}", 40), "alias-expansion"),
    "text bomb": (chain("x" * 500_000, "[*, *, *, *]", 4), "alias-expansion"),
    "yaml digits": ("a: 0x" + "f" * 1_000_000, "number-too-large"),
    "json digits": ("9" * 1_000_000, "number-too-large"),
    "directives": ("%A\n" * 300_000, "invalid-yaml"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_at_once(name):
    text, code = PAST_A_LIMIT[name]
    started = time.process_time()
    assert refusal(text).code == code
    # Generous, so that only runaway work fails on a busy machine.
    assert time.process_time() - started < 5


@pytest.mark.parametrize("leaf", ["1", "a"])
def test_the_depth_limit_is_the_same_for_json_and_yaml(leaf):
    text = "[" * MAX_DEPTH + leaf + "]" * MAX_DEPTH
    assert read(text).get([0] * MAX_DEPTH) is not MISSING
    assert refusal(f"[{text}]").code == "too-deep"


def test_sameness_is_jsons():
    assert same({"a": 1, "b": [math.nan]}, {"b": [float("nan")], "a": 1.0})
    for a, b in [(True, 1), ([0], [False]), ("1", 1), ([], {}), (None, MISSING), ([1, 2], [2, 1])]:
        assert not same(a, b)


def test_a_path_is_dotted_and_printable():
    assert dotted(["roles", "worker", "tools"]) == "roles.worker.tools"
    assert dotted(["rules", 0, "a\nb"]) == "rules[0].a\\nb"
