"""Setting and deleting keys, in every style of YAML and in JSON."""

import pytest

from yogcfg.errors import InvalidInputError, RefusedError
from yogcfg.formats import MAX_DEPTH, delete_key, load, set_value


def path_of(dotted):
    return [int(key) if key.isdigit() else key for key in dotted.split(".") if key]


def put(text, keys, value, path="f.yaml"):
    return set_value(load(text.encode(), path), path_of(keys), value).decode()


def drop(text, keys, path="f.yaml"):
    return delete_key(load(text.encode(), path), path_of(keys)).decode()


@pytest.mark.parametrize(
    ("before", "keys", "value", "after"),
    [
        ("a:   x  # why\n", "a", "/opt/yog/tool-control", "a:   /opt/yog/tool-control  # why\n"),
        ("a: 'x'\n", "a", "it's", "a: 'it''s'\n"),
        ("a: 'x'\n", "a", "x\ny", 'a: "x\\ny"\n'),
        ('a: "x"\n', "a", "y", 'a: "y"\n'),
        ('a: "x"\n', "a", 3, "a: 3\n"),
        ("a: x\n", "a", "no", 'a: "no"\n'),
        ("a: 1\n", "a", True, "a: true\n"),
        ("a: 0x10\n", "a", 16.0, "a: 0x10\n"),
        ("a: {x: 1, z: 2}\n", "a", {"z": 2, "x": 1}, "a: {x: 1, z: 2}\n"),
        ("a:  # why\nb: 1\n", "a", 2, "a: 2  # why\nb: 1\n"),
        ("a: one\n  two\nb: 1\n", "a", "x", "a: x\nb: 1\n"),
        ("a: |  # why\n  # text\n\n# note\n", "a", "x", "a: x  # why\n\n# note\n"),
        ("a: !env X\nb: !env Y\n", "a", "x", "a: x\nb: !env Y\n"),
        ("a: &k !env X\n", "a", "x", "a: &k x\n"),
        ("b: &b 1\na: *b\n", "a", 2, "b: &b 1\na: 2\n"),
        ("b: &b {x: 1}\na:\n  <<: *b\n", "a.x", 2, "b: &b {x: 1}\na:\n  <<: *b\n  x: 2\n"),
        ("a:  # why\n  # note\n  x: 1\nb: 1\n", "a", None, "a: null  # why\n  # note\nb: 1\n"),
        ("a: 1  # why\n", "a", {"x": [1]}, "a:  # why\n  x: [1]\n"),
        ("a: [1]\n", "a", {"x": 1}, "a: {x: 1}\n"),
        ("a:\n- x  # 1\n- z  # 2\n", "a", ["x", "w"], "a:\n- x  # 1\n- w\n"),
        ("a:\n  x: 1  # 1\n  z: 2\n", "a", {"x": 3, "w": 4}, "a:\n  x: 3  # 1\n  w: 4\n"),
        ("a:\n- x\n- z  # 2\n", "a.1", "w", "a:\n- x\n- w  # 2\n"),
        ("- a: 1\n", "0.b", 2, "- a: 1\n  b: 2\n"),
        ("a: 1\n\n# end\n", "b.c", "x", "a: 1\nb:\n  c: x\n\n# end\n"),
        ("a:\n    x: 1\n", "b.c", "x", "a:\n    x: 1\nb:\n    c: x\n"),
        ("\ufeffa: 1\r\nb: 2", "c.d", 3, "\ufeffa: 1\r\nb: 2\r\nc:\r\n  d: 3"),
        ("a: 1\nb: |\n  x", "c", 3, "a: 1\nc: 3\nb: |\n  x"),
        ("a:\n  # b: 0\nz: 1\n", "a.b", 1, "a:\n  # b: 0\n  b: 1\nz: 1\n"),
        ("a: null  # why\n", "a.b", 1, "a:  # why\n  b: 1\n"),
        ("", "a.b", 1, "a:\n  b: 1\n"),
        ("# only\r\n", "a", 1, "# only\r\na: 1\r\n"),
        ("# only", "a", 1, "# only\na: 1"),
        ("---\n# x\n...\n", "a", 1, "---\n# x\na: 1\n...\n"),
        ("~\n", "a", 1, "a: 1\n"),
        ("{}\n", "a", 1, "{a: 1}\n"),
        ("a: { x: 1 }\n", "a.z.w", "p, q", 'a: { x: 1, z: {w: "p, q"} }\n'),
        ("a: {x, z: }\n", "a", {"x": 1, "z": 2}, "a: {x: 1, z: 2 }\n"),
        ("a: [x: 1]\n", "a.0.z", 2, "a: [{x: 1, z: 2}]\n"),
        ("? a\n", "a", 1, "? a\n: 1\n"),
        ("a: 1\n", "on", 1, 'a: 1\n"on": 1\n'),
    ],
)
def test_a_value_is_set_in_the_manner_of_the_file(before, keys, value, after):
    assert put(before, keys, value) == after
    assert put(after, keys, value) == after


@pytest.mark.parametrize(
    ("before", "keys", "value", "after"),
    [
        ('{"a": 1}', "a", "é", '{"a": "é"}'),
        ("{}", "a.b", None, '{"a": {"b": null}}'),
        ('{"a":1,"b":2}', "c", 3, '{"a":1,"b":2,"c":3}'),
        ("null\n", "a", "x", '{"a": "x"}\n'),
        ('{\n\t"a": 1\n}', "b.c", 2, '{\n\t"a": 1,\n\t"b": {\n\t\t"c": 2\n\t}\n}'),
        ('{\r\n "a": null\r\n}', "a.b", 2, '{\r\n "a": {\r\n  "b": 2\r\n }\r\n}'),
    ],
)
def test_json_stays_json_when_a_value_is_set(before, keys, value, after):
    assert put(before, keys, value, "f.json") == after


@pytest.mark.parametrize(
    ("before", "keys", "after"),
    [
        ("a: 1\n", "b.c", "a: 1\n"),
        ("# above\na: 1  # beside\nb: 2\n", "a", "# above\nb: 2\n"),
        ("a:\n  # one\n  x: 1\n\n  z: [\n    # two\n  ]\nb:\n", "a", "  # one\n\n    # two\nb:\n"),
        ("a: |\n  # text\n\n  more\n\nb: 2\n", "a", "\nb: 2\n"),
        ("a: 1\r\nb:", "b", "a: 1"),
        ("a:  # why\n  x: 1\nb: 2\n", "a.x", "a: {}  # why\nb: 2\n"),
        ("# head\na: 1\n", "a", "# head\n{}\n"),
        ("---\na: 1\n", "a", "---\n{}\n"),
        ("- a: 1\n  b: 2\n", "0.a", "- b: 2\n"),
        ("- a: 1\n", "0.a", "- {}\n"),
        ("- a\n- !t b\n", "0", "- !t b\n"),
        ("? a\n: 1\nb: 2\n", "a", "b: 2\n"),
        ("m: {a: 1, b: 2}\n", "m.a", "m: {b: 2}\n"),
        ("m: {a: 1, b: 2}\n", "m.b", "m: {a: 1}\n"),
        ("m: {a: 1}\n", "m.a", "m: {}\n"),
        ("b: &b 1\na: *b\n", "a", "b: &b 1\n"),
        ('{\n  "a": 1,\n  "b": {\n    "c": 2\n  }\n}\n', "b", '{\n  "a": 1\n}\n'),
        ('{\n  "a": [\n    1\n  ],\n  "b": 2\n}\n', "a", '{\n  "b": 2\n}\n'),
    ],
)
def test_a_key_is_deleted_but_no_whole_line_comment_or_blank_line(before, keys, after):
    assert drop(before, keys) == after


def test_a_tolerated_duplicate_is_set_where_it_counts_and_deleted_everywhere():
    doc = load(b"a: 1\nb: 2\na: 3\n", "f.yaml", duplicate_keys=True)
    assert set_value(doc, ["a"], 4) == b"a: 1\nb: 2\na: 4\n"
    assert delete_key(doc, ["a"]) == b"b: 2\n"


@pytest.mark.parametrize(
    ("text", "keys", "code"),
    [
        ("a: &a 1\nb: *a\n", "a", "shared-anchor"),
        ("a: &a {x: 1}\nb: *a\n", "a.z", "shared-anchor"),
        ("a: &a {x: 1}\nb: *a\n", "b.x", "shared-alias"),
        ("a: &a {x: {z: 1}}\nb: {<<: *a}\n", "b.x.z", "shared-merge"),
        ("a: text\n", "a.b", "not-a-mapping"),
        ("a: [1]\n", "a.b", "not-a-mapping"),
        ("a: [1]\n", "a.1", "no-such-item"),
        ("a: {}\n", "a.b.0", "not-a-list"),
    ],
)
def test_setting_is_refused_where_it_would_change_something_else(text, keys, code):
    with pytest.raises(RefusedError) as caught:
        put(text, keys, 2)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("text", "keys", "code"),
    [
        ("a: {x: &x 1}\nb: *x\n", "a", "shared-anchor"),
        ("a: &a {x: 1}\nb: *a\n", "b.x", "shared-alias"),
        ("a: &a {x: 1}\nb: {<<: *a}\n", "b.x", "shared-merge"),
        ("a: &a {x: 1}\nb: {<<: *a, x: 2}\n", "b.x", "shared-merge"),
        ("a: |\n  x\nb: 1\n   # would join the text\n", "b", "unsafe-edit"),
        ("a: 1\n", "", "empty-path"),
    ],
)
def test_deleting_is_refused_where_it_would_change_something_else(text, keys, code):
    with pytest.raises(RefusedError) as caught:
        drop(text, keys)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("keys", "value"),
    [("a", {1: 2}), ("a", b"x"), ("a", float("nan")), ("a", 10**1000), ("a." * 2000, 1)],
    ids=["key", "bytes", "nan", "digits", "depth"],
)
def test_only_json_values_within_the_limits_are_written(keys, value):
    with pytest.raises(InvalidInputError) as caught:
        put("{}", keys, value, "f.json")
    assert caught.value.code == "invalid-value"


def test_a_value_may_be_set_at_the_deepest_level():
    assert put("", "a." * MAX_DEPTH, 1).endswith(" a: 1\n")


def test_an_edit_may_not_take_a_file_past_its_limit():
    with pytest.raises(RefusedError) as caught:
        set_value(load(b"a: 1\n", "f.yaml", max_bytes=8), ["b"], 2)
    assert caught.value.code == "too-large"
