"""Editing lists, in the layouts and sharings that the fixtures do not show."""

import pytest

from yogcfg.errors import RefusedError
from yogcfg.formats import edit_list, load


def edit(text, add=("new",), remove=("old",), keys=("t",), path="f.yaml"):
    return edit_list(load(text.encode(), path), keys, add=add, remove=remove).decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("t:\n- old  # gone\n", "t:\n- new\n"),
        ("t:\n  - 'old'\n", "t:\n  - 'new'\n"),
        ("t:\n  - 'a'\n  - \"old\"\n", "t:\n  - 'a'\n  - 'new'\n"),
        ("t:\r  - a\r  - old\r", "t:\r  - a\r  - new\r"),
        ("t:\n  - a\r\n  - old\n", "t:\n  - a\r\n  - new\r\n"),
        ("t:\r\n  - a\r\n  - old", "t:\r\n  - a\r\n  - new"),
        ("t:\n  - a  # last", "t:\n  - a  # last\n  - new"),
        ("t:\n  -\ta\n", "t:\n  -\ta\n  -\tnew\n"),
        ("t:\n  -\n    a\n  -\n    old\n", "t:\n  -\n    a\n  - new\n"),
        ("t:\n  - a\n  # why\n  - old\n", "t:\n  - a\n  - new\n  # why\n"),
        ("t:\n  - a\n  - old # x\n        # y\n", "t:\n  - a\n        # y\n  - new\n"),
        ("t:\n  - a\n\n      # apart\n", "t:\n  - a\n  - new\n\n      # apart\n"),
        ("t:\n  - >-\n    old\n\n  - |\n    a\n\nz:\n", "t:\n\n  - |\n    a\n  - new\n\nz:\n"),
        ("t:\n  - |+\n    a\n\nz:\n", "t:\n  - |+\n    a\n\n  - new\nz:\n"),
        ("t:\n  - k: old\n    j: 1\n  -\n", "t:\n  - k: old\n    j: 1\n  -\n  - new\n"),
        ("t: !!seq\n  - !!str old\n  - &a a\n", "t: !!seq\n  - &a a\n  - new\n"),
        ("t: [a,b,old]", "t: [a,b,new]"),
        ("t: [a,b ,  old]", "t: [a,b ,  new]"),
        ("t: [ old ]", "t: [ new ]"),
        ("t: [ ]", "t: [ new ]"),
        ("t: [a, old,]", "t: [a, new,]"),
        ("t:\t[a,\told]\t# x", "t:\t[a,\tnew]\t# x"),
        ('"t": []', '"t": ["new"]'),
        ("'t': []", "'t': [new]"),
        ('t: ["\\x6fld", Bash(git:*)]', "t: [Bash(git:*), new]"),
        ("t: [\n  # none, yet\n]\n", "t: [\n  # none, yet\n  new\n]\n"),
        ("t: [\n  a  # x, y\n]\n", "t: [\n  a,  # x, y\n  new\n]\n"),
        ("t: [\n  a  # x\n     # y\n  # z\n]\n", "t: [\n  a,  # x\n     # y\n  new\n  # z\n]\n"),
        ("t: [\n  old,  # gone\n]\n", "t: [\n  new,\n]\n"),
        ("t: [\n  a, b,\n  old\n]\n", "t: [\n  a, b, new\n]\n"),
        ("t: [\n  a, old  # x\n]\n", "t: [\n  a,  # x\n  new\n]\n"),
        ("t: [a,\n    b]  # x\n", "t: [a,\n    b,\n    new]  # x\n"),
        ("t: [a, old,\n    b, c]\n", "t: [a,\n    b, c, new]\n"),
        ("t: [old,\n    b, c]\n", "t: [b, c, new]\n"),
        ("t: [a,\n    old, b, c]\n", "t: [a,\n    b, c, new]\n"),
        ("t: [ a\n   , old\n   , b\n   ]\n", "t: [ a\n   , b, new\n   ]\n"),
        ("t: [\r\n  a\r\n]\r\n", "t: [\r\n  a,\r\n  new\r\n]\r\n"),
        ("%YAML 1.1\n---\nt: [no, a?b]\n", "%YAML 1.1\n---\nt: [no, a?b, new]\n"),
        ("x: &x old\nt: [*x, a]\n", "x: &x old\nt: [a, new]\n"),
        ("t: [&x old, *x]\n", "t: [new]\n"),
        ("t: [&x a, old]\nz: *x\n", "t: [&x a, new]\nz: *x\n"),
        ("t: &x [old]\ny: &x [b]\nz: *x\n", "t: &x [new]\ny: &x [b]\nz: *x\n"),
        ("<<: {t: [old]}\n", "<<: {t: [new]}\n"),
    ],
)
def test_one_item_goes_and_another_comes_in_the_lists_own_manner(before, after):
    assert edit(before) == after
    assert edit(after) == after


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("t:  # why\n  - old\n  # kept\n  - old\nz: 1\n", "t: []  # why\n  # kept\nz: 1\n"),
        ("t: &a\n- old", "t: &a []"),
        ("t: [old]", "t: []"),
        ("t: [old, old,]", "t: []"),
        ("t: [\n  old,\n]\n", "t: [\n]\n"),
        ("t: [\n  a,  # x\n  old  # y\n]\n", "t: [\n  a  # x\n]\n"),
        ("t: [a,\n    old]\n", "t: [a]\n"),
        ("t: [a,  # x\n    old]\n", "t: [a  # x\n    ]\n"),
        ("t:\n- |\n  a\n- old", "t:\n- |\n  a\n"),
    ],
)
def test_a_removal_alone_leaves_a_well_formed_list(before, after):
    assert edit(before, add=()) == after


def test_a_list_inside_a_list_keeps_the_outer_dash():
    assert edit("- - old\n  - a\n", keys=[0]) == "- - a\n  - new\n"
    assert edit("- - old\n  # x\n  - a\n", add=(), keys=[0]) == "-\n  # x\n  - a\n"
    assert edit("- - old\n", add=(), keys=[0]) == "- []\n"


@pytest.mark.parametrize(
    ("item", "in_flow", "in_block"),
    [
        ("instructions/**", "instructions/**", "instructions/**"),
        ("/opt/yog/tool-control", "/opt/yog/tool-control", "/opt/yog/tool-control"),
        ("Bash(a, b)", '"Bash(a, b)"', "Bash(a, b)"),
        ("https://a/b", '"https://a/b"', "https://a/b"),
        *[(text, f'"{text}"', f'"{text}"') for text in ["no", "On", "1:30", "1_000", "0b1", ""]],
        *[(text, f'"{text}"', f'"{text}"') for text in ["*.md", "a: b", "a #b", "2024-01-05"]],
        ("a\nb\u2028", '"a\\nb\\u2028"', '"a\\nb\\u2028"'),
        (1e20, "1.0e+20", "1.0e+20"),
        (None, "null", "null"),
        ({"k": [1], "j": True}, "{k: [1], j: true}", "k: [1]\n  j: true"),
    ],
)
def test_a_new_item_is_quoted_as_its_place_requires(item, in_flow, in_block):
    assert edit("t: [a]", add=[item]) == f"t: [a, {in_flow}]"
    assert edit("t:\n- a", add=[item]) == f"t:\n- a\n- {in_block}"


def test_many_items_are_added_in_order_and_once():
    assert edit("t: [b, x, y]", add=["c", "b", "a", "c"], remove=["x", "y"]) == "t: [b, c, a]"


def test_an_item_both_added_and_removed_stays_where_it_is():
    assert edit("t: [a, b]", add=["a"], remove=["a"]) == "t: [a, b]"


def test_items_match_by_meaning_and_a_string_matches_plain_text_too():
    text = "t: [123, '7', true, 1.0, {a: 1, b: 2}]"
    assert edit(text, add=["123", "true", 1], remove=[7]) == text
    assert edit(text, add=(), remove=["123", 1, {"b": 2, "a": 1}]) == "t: ['7', true]"


def test_a_json_list_stays_json():
    assert edit('{"t": [1]}', path="f.json") == '{"t": [1, "new"]}'
    assert edit("[]", keys=[], path="f.json") == '["new"]'
    before = '{"t": [\n\t{\n\t\t"a": 1\n\t}\n]}'
    after = '{"t": [\n\t{\n\t\t"a": 1\n\t},\n\t{\n\t\t"b": 2\n\t}\n]}'
    assert edit(before, add=[{"b": 2}], path="f.json") == after


@pytest.mark.parametrize("text", ["", "t:", "t: ~", "z: 1", "text", "x: &x [new]\nt: *x\n"])
def test_a_list_that_is_absent_null_or_converged_is_left_alone(text):
    assert edit(text) == text


def test_an_anchor_is_no_obstacle_when_its_users_override_the_list():
    text = "w: &w {t: [old]}\nr: {<<: *w, t: [a]}\n"
    assert edit(text, keys=["w", "t"]) == text.replace("old", "new")


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("r: &r {t: [a]}\nw: *r", "shared-alias", "alias: w is *r, which belongs to r"),
        ("w: &w {t: [a]}\nr: *w", "shared-anchor", "anchor: w is shared with r through &w"),
        ("w: &w {t: [a]}\nr: {<<: *w}", "shared-anchor", "anchor: w is shared with r through &w"),
        ("w: {t: [&x old]}\nr: *x", "shared-anchor", "anchor: w.t[0] is shared with r through &x"),
        ("a: &x b\nw: {t: [&x old]}\nr: *x", "shared-anchor", "anchor: w.t[0] is shared with r"),
        ("a: &x !t old\nw: {t: [&x old]}\nr: *x", "shared-anchor", "anchor: w.t[0] is shared"),
        ("b: &b {t: [a]}\nw: {<<: [*b]}", "shared-merge", "merge: w.t is inherited through <<: *b"),
        ("w: {t: {a: 1}}", "not-a-list", "not a list: w.t is a mapping"),
        ("w: {t: false}", "not-a-list", "not a list: w.t is a boolean"),
    ],
)
def test_an_edit_that_would_reach_further_is_refused(text, code, cause):
    with pytest.raises(RefusedError) as caught:
        edit(text, keys=["w", "t"])
    assert caught.value.code == code
    assert caught.value.cause.startswith(cause)
