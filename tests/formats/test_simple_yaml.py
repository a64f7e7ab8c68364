"""The quick reader gives the full reader's tree, positions included, or gives up."""

import random
from pathlib import Path

import pytest

from tests.formats.test_properties import FRAGMENTS, WORDS, Writer
from yogcfg.formats import MAX_BYTES
from yogcfg.formats.readers.simple_yaml import read_simple_yaml
from yogcfg.formats.readers.yaml_reader import read_yaml
from yogcfg.formats.source import Source
from yogcfg_templates import ROOT

SCALARS = [
    *WORDS,
    "x y",
    "a:b",
    "é",
    "1",
    "0o7",
    "1.5",
    "null",
    ".inf",
    "a]",
    "a, b",
    "$(x)",
    "...",
    "-y",
    "--x=1",
    "-1",
    "-0x1",
]
PIECES = [*FRAGMENTS, *SCALARS, "\n", " ", "  ", " #", "a:\n", "''", "9" * 1001, "k" * 1100]


def is_read(text):
    quick = read_simple_yaml(text)
    if quick is not None:
        options = {"duplicate_keys": False, "max_bytes": MAX_BYTES, "several": False}
        full = read_yaml(Source("f.yaml", text), **options)
        assert repr(quick) == repr(full), text
    return quick is not None


class Everyday(Writer):
    def scalar(self, value):
        return self.pick([value] * 4 + [f"'{value}'", f'"{value}"'])

    def flow(self, value, indent):
        if isinstance(value, list):
            return f"[{self.pick([', ', ',', ' , ']).join(self.flow(i, 0) for i in value)}]"
        if isinstance(value, dict):
            return f"{{ {', '.join(f'{k}: {self.flow(v, 0)}' for k, v in value.items())}}}"
        return self.scalar(value)

    def value(self, depth):
        size = range(self.pick([0, 1, 2, 3]))
        kinds = [
            lambda: self.pick(SCALARS),
            lambda: [self.value(depth - 1) for _ in size],
            lambda: {self.pick(WORDS): self.value(depth - 1) for _ in size},
        ]
        return self.pick(kinds if depth else kinds[:1])()


@pytest.mark.parametrize("path", sorted(Path(ROOT).rglob("*.yaml")), ids=lambda path: path.name)
def test_our_own_starters_and_policies_take_the_quick_way(path):
    assert is_read(path.read_text())


def test_generated_and_damaged_files_are_read_alike():
    chance, whole, damaged = random.Random(1), 0, 0
    for _ in range(1500):
        writer = Everyday(chance)
        text = writer.block({"a": writer.value(3), "b": writer.value(2)}, chance.choice([0, 0, 1]))
        whole += is_read(text)
        for _ in range(6):
            at, new = chance.randrange(len(text) + 1), chance.choice(["", chance.choice(PIECES)])
            damaged += is_read(text[:at] + new + text[at + chance.choice([0, 1, 2, 99]) :])
    assert whole > 700 and damaged > 1500


@pytest.mark.parametrize("text", ["args: [-y, pkg@1.2, --port=1]\n", "args:\n  - -y\n  - --x y\n"])
def test_a_commands_options_take_the_quick_way(text):
    assert is_read(text)


@pytest.mark.parametrize("key", ['"a:{}"', "'a:{}'", "a{}"])
@pytest.mark.parametrize("line", ["{}: 1\n", "- {}: 1\n", "a: {{{}: 1}}\n"])
def test_a_key_that_is_too_long_for_yaml_is_left_to_the_full_reader(key, line):
    assert is_read(line.format(key.format("k" * 100)))
    assert read_simple_yaml(line.format(key.format("k" * 1030))) is None


@pytest.mark.parametrize(
    "text",
    [
        "a: " + "[" * 200 + "]" * 200,
        "".join(f"{' ' * n}a:\n" for n in range(200)),
        "- a\n" * 9999,
    ],
    ids=["flow", "block", "long"],
)
def test_what_might_pass_a_limit_is_left_to_the_full_reader(text):
    assert read_simple_yaml(text) is None
