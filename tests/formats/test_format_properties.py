"""Seeded properties of edits to JSON with comments, TOML, front matter and several documents."""

import contextlib
import copy
import json
import re
import tomllib

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from tests.formats.test_properties import (
    FRAGMENTS,
    WORDS,
    Writer,
    holder,
    paths,
    randoms,
    seeded,
    strings,
)
from yogcfg.errors import YogcfgError
from yogcfg.formats import delete_key, edit_list, load, same, set_value

values = st.recursive(  # TOML has no null
    strings | st.sampled_from([True, 0, 7, 1.5, 1e20]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(strings, values, max_size=3).flatmap(
    lambda rest: st.lists(strings, max_size=5).map(lambda tools: {"tools": tools, **rest})
)


class Form(Writer):
    """`before` and `after` surround the value, and an edit must leave them as they are."""

    before = after = ""
    within = ()

    def file(self, value):
        newline, mark = self.pick(["\n", "\r\n"]), self.pick(["", "\ufeff"])
        self.ends = [(mark + self.before).replace("\n", newline), self.after.replace("\n", newline)]
        return self.text(value).replace("\n", newline).join(self.ends).encode()

    def text(self, value):
        return self.block(value, 0)

    def read(self, text):
        return YAML(typ="safe", pure=True).load(text)


class FrontMatter(Form):
    path, before, after = "a.md", "---\n", "---\n# Title\n\ntools: [a]\n\n---\n"


class Documents(Form):
    path, before, after, within = "a.yaml", "kind: one\n---\n", "---\nkind: three\n", (1,)


class Jsonc(Form):
    path = "a.jsonc"

    def end_of_line(self):
        number = next(self.numbers)
        notes = ["", f"  // note {number}.\n", f"/* note {number}.\n */\n"]
        return self.pick(["\n", " /* ], */\n", " // aside, [x]\n"]) + self.pick(notes)

    def scalar(self, value):
        return json.dumps(value, ensure_ascii=False)

    def text(self, value):
        return self.end_of_line() + self.flow(value, 0) + "\n"

    def read(self, text):
        for unwanted in (r"//[^\n]*|/\*.*?\*/", r",(?=\s*[\]}])"):
            pattern = rf'("(?:[^"\\]|\\.)*")|{unwanted}'
            text = re.sub(pattern, lambda found: found[1] or " ", text, flags=re.DOTALL)
        return json.loads(text)


class Toml(Form):
    path, read = "a.toml", staticmethod(tomllib.loads)

    def scalar(self, value):
        text = json.dumps(value, ensure_ascii=False)
        return self.pick([text, f"'{value}'", f'"""{value}"""']) if value in WORDS else text

    def key(self, names):
        spelt = (self.pick([n, f"'{n}'"]) if n in WORDS else self.scalar(n) for n in names)
        return self.pick([".", " . "]).join(spelt)

    def inline(self, value):
        if isinstance(value, dict):
            rows = (f"{self.key([key])} = {self.inline(value[key])}" for key in value)
            return "{" + ", ".join(rows) + "}"
        if not isinstance(value, list):
            return self.scalar(value)
        gap = self.pick([lambda: " ", lambda: self.end_of_line() + "  "])
        items = ",".join(gap() + self.inline(item) for item in value)
        return f"[{items}{self.pick(['', ',']) if value else ''}{gap()}]"

    def row(self, names, value):
        if isinstance(value, dict) and value and self.pick([True, False]):
            return "".join(self.row([*names, key], value[key]) for key in value)
        return f"{self.key(names)} = {self.inline(value)}{self.end_of_line()}"

    def text(self, value, names=()):
        rows, tables = "", ""
        for key, child in value.items():
            inner, has_header = (*names, key), self.pick([True, True, False])
            is_tables = isinstance(child, list) and {type(item) for item in child} == {dict}
            if has_header and isinstance(child, dict):
                tables += f"[{self.key(inner)}]{self.end_of_line()}{self.text(child, inner)}"
            elif has_header and is_tables:
                tables += "".join(f"[[{self.key(inner)}]]\n{self.text(i, inner)}" for i in child)
            else:
                rows += self.row([key], child)
        return rows + tables


forms = pytest.mark.parametrize("kind", [FrontMatter, Documents, Jsonc, Toml])


def edited(kind, random, value, keys, change, want):
    """Apply `change` twice, and check the result with an independent reader."""
    form = kind(random)
    old, keys = form.file(value), (*form.within, *keys)
    data = change(load(old, form.path, any_format=True), keys)
    text, (before, after) = data.decode(), form.ends
    assert text.startswith(before) and text.endswith(after)
    assert same(form.read(text[len(before) : len(text) - len(after)]) or {}, want)
    assert re.findall(rb"note \d+\.", data) == re.findall(rb"note \d+\.", old)
    assert set(re.findall(rb"\r?\n", data)) <= set(re.findall(rb"\r?\n", old))
    return data, lambda: change(load(data, form.path, any_format=True), keys)


@forms
@settings(seeded, max_examples=100)
@given(documents, st.lists(strings, max_size=3), st.lists(strings, max_size=6), randoms)
def test_a_list_edit_is_idempotent_and_changes_nothing_else(kind, value, add, remove, random):
    def change(doc, keys):
        return edit_list(doc, keys, add=add, remove=remove)

    kept = [item for item in value["tools"] if item in add or item not in remove]
    tools = kept + [item for item in dict.fromkeys(add) if item not in kept]
    data, again = edited(kind, random, value, ["tools"], change, {**value, "tools": tools})
    assert again() == data


@forms
@seeded
@given(documents, values, st.lists(strings, max_size=2), randoms)
def test_setting_is_idempotent_and_changes_nothing_else(kind, value, new, more, random):
    want, keys = copy.deepcopy(value), random.choice([(), *paths(value)])
    for key in more or ([] if keys else ["new"]):
        there = want if not keys else holder(want, keys)
        if keys:
            is_absent = isinstance(there, dict) and keys[-1] not in there
            there = there.setdefault(keys[-1], {}) if is_absent else there[keys[-1]]
        keys = (*keys, key) if isinstance(there, dict) else keys
    # An item of a `[[list]]` can only be a table.
    was_table = isinstance(keys[-1], int) and isinstance(holder(want, keys)[keys[-1]], dict)
    assume(kind is not Toml or not was_table or isinstance(new, dict))
    holder(want, keys)[keys[-1]] = new
    data, again = edited(kind, random, value, keys, lambda d, k: set_value(d, k, new), want)
    assert again() == data


@forms
@settings(seeded, max_examples=150)
@given(documents, randoms)
def test_deleting_is_idempotent_and_changes_nothing_else(kind, value, random):
    want, keys = copy.deepcopy(value), random.choice(list(paths(value)))
    del holder(want, keys)[keys[-1]]
    data, again = edited(kind, random, value, keys, delete_key, want)
    assert isinstance(keys[-1], int) or again() == data


def test_an_item_of_a_toml_table_list_cannot_become_anything_else():
    doc = load(b"[[c]]\na = 1\n[[c]]\na = 2020-01-01\n", "a.toml", any_format=True)
    with pytest.raises(YogcfgError) as caught:
        set_value(doc, ["c", 0], [])
    assert caught.value.code == "unsafe-edit"


MORE = ["a = ", "[a]\n", "[[a]]\n", "a.b", "1", "2020-01-01", '"""', "//", "/*", "*/", '"a":', "="]
noise = st.lists(st.sampled_from(FRAGMENTS + MORE * 3), max_size=12).map("".join)


@pytest.mark.parametrize("kind", [FrontMatter, Documents, Jsonc, Toml])
@settings(seeded, max_examples=400)
@given(noise)
def test_arbitrary_text_is_read_or_refused_but_never_crashes(kind, text):
    try:
        doc = load((kind.before + text + kind.after).encode(), kind.path, any_format=True)
    except YogcfgError as error:
        assert error.line >= 1
        return
    for keys in [("a",), *paths(doc.value)]:
        with contextlib.suppress(YogcfgError):
            data = set_value(doc, keys, {"k": [1]})
            assert load(data, kind.path, any_format=True).get(keys) == {"k": [1]}
        with contextlib.suppress(YogcfgError):
            assert delete_key(doc, keys) is not None
