"""Find the commands in a shell line, with tree-sitter-bash.

A grant takes only plain commands, joined by pipes and chains. The parser reads a few things
otherwise than bash does, so every word, and all that lies between words, is checked again here.
"""

import re
import shlex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from tree_sitter import Node

_LONGEST = 100_000
_PLAIN_WORD = (
    r"""(?!#)(?:[^\s\0;&|<>()$`"'\\]|\\[^\n\0]|'[^'\0]*'|"(?:[^"$`\\\0]|\\[^\n\0]|\$(?=[" ]))*")+"""
)
_BLANK = r"(?:[ \t]|(?<=[ \t])\\\n)"
_SPACE = rf"(?:{_BLANK}|\n)*"
_JOINING = ("program", "list", "pipeline", "subshell", "redirected_statement")
_OPERATORS = ("&&", "||", "|", "|&", ";", "&", "(", ")")
_HARMLESS = r"[12]?>&[12]|(?:[12&]?>>?|<) ?/dev/null"
_CANNOT = "it is no plain command, so it cannot be judged"
_FAULTS = {
    "variable_assignment": "it sets a variable",
    "variable_assignments": "it sets a variable",
    "file_redirect": "it has a redirection to or from a file",
    "heredoc_redirect": "it has a here-document",
}
# These run their arguments as a command, or as a line.
_WRAPPERS = (
    *("builtin", "command", "doas", "env", "exec", "find", "nice", "nohup", "setsid"),
    *("stdbuf", "sudo", "time", "timeout", "watch", "xargs"),
)
_SHELLS = ("bash", "dash", "eval", "ksh", "sh", "zsh")


def pattern_of(rule: str) -> str:
    """From what stands in `Bash(...)`. A `ValueError` here and below says what is wrong."""
    rule = re.sub(r":\*$", " *", rule)
    if not re.fullmatch(rf"{_PLAIN_WORD}(?: +{_PLAIN_WORD})*", rule) or re.match(r"\w+=", rule):
        raise ValueError("a rule is one plain command, with no pipe, chain or variable")
    return _joined(shlex.split(rule))


def commands(line: str) -> list[str]:
    """Every command that the line would run, as patterns spell them."""
    source = line.encode(errors="surrogatepass")
    found: list[list[str]] = []
    end, was_word = 0, False
    for node, starts in _tokens(_parsed(source)):
        gap, text = source[end : node.start_byte].decode(), _text(node)
        is_word = node.type not in (*_OPERATORS, "comment")
        if node.type == "comment":
            between = r"[ \t\n]+" if was_word else r"[ \t\n]*"
        elif is_word and not starts:
            between = rf"{_BLANK}+"
        else:  # two commands with no operator must be on two lines
            between = rf"{_BLANK}*\n{_SPACE}" if was_word and starts else _SPACE
        if not re.fullmatch(between, gap) or (node.type == "comment" and "\n" in text):
            raise ValueError(_CANNOT)
        if node.type == "file_redirect":
            if not re.fullmatch(_HARMLESS, text):
                raise ValueError(_FAULTS[node.type])
        elif is_word:
            if not re.fullmatch(_PLAIN_WORD, text):
                is_expanded = "$" in text or "`" in text
                raise ValueError("it has a variable or a substitution" if is_expanded else _CANNOT)
            found += [[]] * starts
            found[-1] = [*found[-1], *shlex.split(text)]
        end, was_word = node.end_byte, is_word
    if not found or source[end:].strip(b" \t\n"):
        raise ValueError(_CANNOT)
    return [_joined(words) for words in found]


def possible_commands(line: str, depth: int = 0) -> "Iterator[tuple[str, bool]]":
    """For a denial: each command as far as it is known beforehand, and whether that is all."""
    pending = [_parsed(line.encode(errors="surrogatepass"))]
    while pending:
        node = pending.pop()
        pending += node.children
        if node.type != "command":
            continue
        words = [_literal(each) for each in _words(node)]
        name = (words[0] or "").rpartition("/")[2] if words else ""
        is_wrapper = name in _WRAPPERS
        for at, word in enumerate(words if is_wrapper else words[:1]):
            if word is None and at:
                continue  # more likely an argument than a command
            known = _known(words[at:])
            for first in {*known[:1], (word or "").rpartition("/")[2]}:
                yield _joined([first, *known[1:]]), len(known) == len(words) - at
            if word and word.rpartition("/")[2] in _SHELLS and depth < 5:
                script = " ".join(each or "$x" for each in _script(word, words[at + 1 :]))
                yield from possible_commands(script, depth + 1)


def _parsed(source: bytes) -> "Node":
    import tree_sitter
    import tree_sitter_bash

    if len(source) > _LONGEST:
        raise ValueError(f"it is over {_LONGEST:,} bytes, so it cannot be judged")
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    root = parser.parse(source).root_node
    if root.has_error:
        raise ValueError("it cannot be parsed")
    return root


def _tokens(root: "Node") -> "Iterator[tuple[Node, bool]]":
    """The words, operators, comments and redirections, and whether each starts a command."""
    pending = [root]
    while pending:
        node = pending.pop()
        if node.type in _JOINING:
            pending += reversed(node.children)
        elif node.type == "command":
            for at, each in enumerate(node.children):
                if each.type in _FAULTS and not (at and each.type == "file_redirect"):
                    raise ValueError(_FAULTS[each.type])
                yield each, at == 0
        elif node.type in (*_OPERATORS, "comment", "file_redirect"):
            yield node, False
        else:
            raise ValueError(_FAULTS.get(node.type, _CANNOT))


def _words(command: "Node") -> "list[Node]":
    """The parser counts the words after a redirection among its targets."""
    words = [*command.children_by_field_name("name"), *command.children_by_field_name("argument")]
    outer = command
    while outer.parent and outer.parent.type in _JOINING[1:3] and not outer.next_sibling:
        outer = outer.parent
    if outer.parent and outer.parent.type == "redirected_statement":
        for each in outer.parent.children_by_field_name("redirect"):
            words += each.children_by_field_name("destination")[1:]
    return words


def _literal(word: "Node") -> str | None:
    """None if the shell would expand it."""
    text = _text(word)
    bare = re.sub(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", "", text, flags=re.DOTALL)
    is_plain = re.fullmatch(_PLAIN_WORD, text) and not re.search(r"[*?[]|\{.+\}", bare)
    return "".join(shlex.split(text)) if is_plain else None


def _known(words: list[str | None]) -> list[str]:
    return [each or "" for each in words[: words.index(None) if None in words else None]]


def _script(shell: str, arguments: list[str | None]) -> list[str | None]:
    flags = (at for at, each in enumerate(arguments) if re.fullmatch(r"-\w*c\w*", each or ""))
    return arguments if shell == "eval" else arguments[next(flags, len(arguments)) + 1 :][:1]


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="surrogatepass")


def _joined(words: list[str]) -> str:
    return " ".join(word.replace(" ", "\0") for word in words)
