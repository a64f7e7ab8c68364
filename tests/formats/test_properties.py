"""Seeded properties of edits to generated files, and of reading arbitrary bytes."""

import contextlib
import copy
import json
import re
from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from yogcfg.errors import YogcfgError
from yogcfg.formats import delete_key, edit_list, load, same, set_value

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=200,
    suppress_health_check=list(HealthCheck),
)

randoms = st.randoms(use_true_random=True)  # seeded by hypothesis
WORDS = ["a", "b", "c", "multi_tool", "clients"]
AWKWARD = ["", "no", "1:30", "a, b", "x: y", "#", "it's", "-", "*a", "é🚀", "a\nb", "12", "<<", " "]
strings = st.sampled_from(WORDS + AWKWARD)
scalars = strings | st.sampled_from([None, True, 0, 7, 1.5, 1e20])
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(strings, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(strings, values, max_size=3).flatmap(
    lambda rest: st.lists(strings, max_size=5).map(lambda tools: {"tools": tools, **rest})
)


class Writer:
    """Writes a value as YAML in a random mix of styles. Whole-line comments are numbered."""

    def __init__(self, random):
        self.pick = random.choice
        self.numbers = count()

    def file(self, value):
        text = self.pick(["", "---\n", "%YAML 1.2\n---\n"]) + self.block(value, 0)
        text = self.pick([text, text + "...\n", text.removesuffix("\n")])
        text = text.replace("\n", self.pick(["\n", "\n", "\r\n", "\r"]))
        return (self.pick(["", "\ufeff"]) + text).encode()

    def end_of_line(self):
        note = " " * self.pick([0, 2, 12]) + f"# note {next(self.numbers)}.\n"
        return self.pick(["\n", "\n", "  # aside, [x]\n", " \n"]) + self.pick(["", "", "\n", note])

    def scalar(self, value):
        if value in WORDS:
            return self.pick([value, value, f"'{value}'", f'"{value}"'])
        return json.dumps(value, ensure_ascii=False)

    def flow(self, value, indent):
        if not isinstance(value, dict | list):
            return self.scalar(value)

        def space():
            return self.pick(["", " ", " ", self.end_of_line() + " " * (indent + 2)])

        if isinstance(value, dict):
            brackets = "{}"
            parts = [f"{self.scalar(key)}: {self.flow(value[key], indent)}" for key in value]
        else:
            brackets, parts = "[]", [self.flow(item, indent) for item in value]
        text = brackets[0]
        for number, part in enumerate(parts, 1):
            comma = self.pick([",", ",", ",", space() + ","])
            text += space() + part + (comma if number < len(parts) else self.pick(["", ","]))
        return text + space() + brackets[1]

    def block(self, value, indent):
        is_list = isinstance(value, list)
        text = ""
        for key, child in enumerate(value) if is_list else value.items():
            head = " " * indent + ("-" if is_list else self.scalar(key) + ":")
            if isinstance(child, dict | list) and child and self.pick([True, True, False]):
                flush = isinstance(child, list) and not is_list
                deeper = indent + self.pick([0, 2] if flush else [2, 4])
                body = self.block(child, deeper)
                if is_list and self.pick([True, False]):
                    text += head + body[len(head) :]
                else:
                    text += head + self.end_of_line() + body
            elif child is None:
                text += head + self.end_of_line()
            else:
                text += f"{head} {self.flow(child, indent)}{self.end_of_line()}"
        return text


def paths(value, keys=()):
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*keys, key)
            yield from paths(child, (*keys, key))


def holder(value, keys):
    for key in keys[:-1]:
        value = value[key]
    return value


def write(value, random):
    """The value as a file: mostly YAML, sometimes JSON."""
    if random.random() < 0.8:
        return load(Writer(random).file(value), "f.yaml")
    text = json.dumps(value, indent=random.choice([None, 2, "\t"]))
    return load(text.encode(), "f.json")


def check(before, data, want):
    """`data` means `want` to an independent reader too, and keeps the file's furniture."""
    text, old = data.decode("utf-8-sig"), before.data.decode("utf-8-sig")
    is_json = before.path.endswith(".json")
    assert same(json.loads(text) if is_json else YAML(typ="safe", pure=True).load(text), want)
    assert re.findall(r"# note \d+\.", text) == re.findall(r"# note \d+\.", old)
    assert data.startswith(b"\xef\xbb\xbf") == before.data.startswith(b"\xef\xbb\xbf")
    assert set(re.findall(r"\r\n?|\n", text)) <= set(re.findall(r"\r\n?|\n", old) or ["\n"])
    return load(data, before.path)


@seeded
@given(documents, st.lists(strings, max_size=3), st.lists(strings, max_size=6), randoms)
def test_a_list_edit_is_idempotent_and_changes_nothing_else(value, add, remove, random):
    doc = write(value, random)
    kept = [item for item in value["tools"] if item in add or item not in remove]
    tools = kept + [item for item in dict.fromkeys(add) if item not in kept]
    data = edit_list(doc, ["tools"], add=add, remove=remove)
    after = check(doc, data, {**value, "tools": tools})
    assert edit_list(after, ["tools"], add=add, remove=remove) == data
    if len(value) > 1 and doc.line([following := list(value)[1]]) > 1:
        rest = doc.data.splitlines(keepends=True)[doc.line([following]) - 1 :]
        assert data.endswith(b"".join(rest))


@seeded
@given(documents, values, st.lists(strings, max_size=2), randoms)
def test_setting_is_idempotent_and_changes_nothing_else(value, new, more, random):
    doc, want = write(value, random), copy.deepcopy(value)
    keys = random.choice(list(paths(value)))
    for key in more:
        parent = holder(want, keys)
        there = parent.get(keys[-1]) if isinstance(parent, dict) else parent[keys[-1]]
        if there is None or isinstance(there, dict):
            parent[keys[-1]] = there or {}
            keys = (*keys, key)
    holder(want, keys)[keys[-1]] = new
    data = set_value(doc, keys, new)
    assert set_value(check(doc, data, want), keys, new) == data


@seeded
@given(documents, randoms)
def test_deleting_is_idempotent_and_changes_nothing_else(value, random):
    doc, want = write(value, random), copy.deepcopy(value)
    keys = random.choice(list(paths(value)))
    del holder(want, keys)[keys[-1]]
    data = delete_key(doc, keys)
    after = check(doc, data, want)
    assert isinstance(keys[-1], int) or delete_key(after, keys) == data


FRAGMENTS = [
    *"[]{},:-?#&*!|>'\"%\\ \t\n\r\0\x85\u2028\ufeff",
    *["a", "a: ", "- ", "\n  ", "? ", "&a ", "*a ", "<<: ", "!t ", "!!int ", "|+\n", "---\n"],
    *["...\n", "%YAML 1.0\n", "%TAG ! %ff\n", "!%25 ", "\\U", "FFFFFFFF", "\\ud800", "1e999"],
]
noise = st.binary(max_size=40) | st.lists(st.sampled_from(FRAGMENTS), max_size=14).map(
    lambda parts: "".join(parts).encode()
)


@settings(seeded, max_examples=600)
@given(noise, st.sampled_from(["f.yaml", "f.yaml", "f.json"]))
def test_arbitrary_bytes_are_read_or_refused_but_never_crash(data, path):
    try:
        doc = load(data, path)
    except YogcfgError as error:
        assert error.line >= 1
        assert error.hint
        return
    assert (doc.texts is None) == (doc.value is None)
    for keys in [("a",), *paths(doc.value)]:
        assert doc.line(keys) >= 1
        with contextlib.suppress(YogcfgError):
            assert load(set_value(doc, keys, {"k": [1]}), path).get(keys) == {"k": [1]}
        with contextlib.suppress(YogcfgError):
            assert edit_list(doc, keys, add=["new"], remove=["a"]) is not None
        with contextlib.suppress(YogcfgError):
            assert delete_key(doc, keys) is not None
