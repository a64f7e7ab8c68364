"""Find the commands in a shell line, with tree-sitter-bash.

A grant takes only plain commands, joined by pipes and chains. The parser reads a few things
otherwise than bash does, so every word, and all that lies between words, is checked again here.
"""

import re
import shlex

from yogcfg.calls import patterns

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
_LINE_END = rf"{_BLANK}*(?:[ \t]#.*)?\n".encode()
_JOINING = ("program", "list", "pipeline", "subshell", "redirected_statement")
_COMMANDS = ("command", "declaration_command", "unset_command")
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
    *("builtin", "command", "doas", "env", "exec", "nice", "nohup", "setsid"),
    *("stdbuf", "sudo", "time", "timeout", "watch", "xargs"),
    *("coproc", "!", "{", "do", "elif", "else", "if", "then", "until", "while"),  # behind `time`
)
_RUNNERS = {  # each with the subcommand that makes it a wrapper
    **dict.fromkeys(("conda", "hatch", "pdm", "pipenv", "poetry", "uv"), "run"),
    **dict.fromkeys(("bundle", "npm", "pnpm", "yarn"), "exec"),
}
_FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
_SHELLS = ("bash", "dash", "eval", "ksh", "sh", "zsh")


def pattern_of(rule: str) -> str:
    """From what stands in `Bash(...)`. A `ValueError` here and below says what is wrong."""
    rule = re.sub(r":\*$", " *", rule)
    if not re.fullmatch(rf"{_PLAIN_WORD}(?: +{_PLAIN_WORD})*", rule) or re.match(r"\w+=", rule):
        raise ValueError("a rule is one plain command, with no pipe, chain or variable")
    if "\\*" in rule:
        raise ValueError("a * in a rule is always a wildcard, and cannot be escaped")
    return _joined(shlex.split(rule))


def commands(line: str) -> list[str]:
    """Every command that the line would run, as patterns spell them."""
    source, root = _parsed(line)
    found: list[list[str]] = []
    end, was_word = 0, False
    for node, starts in _tokens(root):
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


def runs(line: str, pattern: str) -> bool:
    """For a denial: whether a command in the line matches, as it is written.

    A `ValueError` says that an expansion might give the pattern's start, up to its first `*`.
    """
    pattern, is_unsure = pattern.replace("\0", " "), False
    head = pattern.partition("*")[0] if "*" in pattern else f"{pattern} "
    for words in _possible_commands(line):
        texts = [each.text for each in words]
        if re.fullmatch(patterns.regex("shell", pattern), " ".join(texts)):
            return True
        at = next((at for at, each in enumerate(words) if each.start is not None), None)
        if at is not None:
            known = " ".join([*texts[:at], words[at].start or ""])
            rest = head[len(known) :] if head.startswith(known) else ""
            # A leading `*` gives names in this folder, and no hidden one.
            is_unsure |= bool(rest) and not (texts[at][0] == "*" and rest[0] in "/.~-")
    if is_unsure:
        raise ValueError("it must spell out its variables and wildcards to be judged")
    return False


class _Word:
    """If the shell would expand it, `start` is the part before that."""

    def __init__(self, written: str) -> None:
        bare = re.sub(r"""\\.|'[^']*'|"(?:[^"\\]|\\.)*\"""", "", written, flags=re.DOTALL)
        self.start: str | None = None
        if re.fullmatch(_PLAIN_WORD, written) and not re.search(r"[*?[]|\{.+\}", bare):
            self.text = "".join(shlex.split(written))
        else:
            self.text = written.replace('"', "") or written
            self.start = re.split(r"[^\w./=:@%+,~-]", self.text, maxsplit=1)[0]

    @property
    def program(self) -> "_Word":
        """Without its folder, which may well be a variable."""
        name = self.text.rpartition("/")[2]
        return _Word(name) if re.fullmatch(r"[\w.+-]+", name) else self


def _possible_commands(line: str, depth: int = 0) -> "Iterator[list[_Word]]":
    # bash joins a word that is broken over two lines, but not in a comment. The parser never does.
    if (joined := re.sub(r"(?<=[^\s\\])(?:\\\n)+(?=\S)", "", line)) != line and depth < 5:
        yield from _possible_commands(joined, depth + 1)
    try:
        pending = [_parsed(line)[1]]
    except ValueError:  # the parser takes `2>&1 <<END | tail`, but not `<<END 2>&1 | tail`
        swapped = re.sub(r"""(<<-? ?(['"]?)\w+\2)((?: +[\d&]?>>?&? ?[\w./-]+)+)""", r"\3 \1", line)
        pending = [_parsed(swapped)[1]]
    while pending:
        node = pending.pop()
        pending += [*node.children, *_overlooked(node)]
        words = [_Word(_text(each)) for each in _words(node)] if node.type in _COMMANDS else []
        for at in _starts(words):
            first, rest = words[at], words[at + 1 :]
            yield [first.program, *rest]
            if first.start is None:
                yield [first, *rest]
            if first.program.text in _SHELLS and depth < 5:
                yield from _possible_commands(_script(first.program.text, rest, node), depth + 1)


def _overlooked(node: "Node") -> "Iterator[Node]":
    """Substitutions that the parser takes for text: in a here-document, or after a backquote."""
    if node.type == "heredoc_redirect":
        parts = {each.type: _text(each) for each in node.children}
        is_quoted = re.search(r"""['"\\]""", parts.get("heredoc_start", ""))
        text = "" if is_quoted else parts.get("heredoc_body", "")
    elif node.type == "expansion" or (node.children and node.children[0].type == "`"):
        text = _text(node)
    else:
        return
    for quoted, bracketed in re.findall(r"\\.|`([^`]*)`|\$\(([^()]*)\)", text):
        try:
            yield _parsed(quoted or bracketed)[1]
        except ValueError:
            continue


def _starts(words: "list[_Word]") -> "Iterator[int]":
    """Where a command may begin: at the first word, or behind a wrapper and its options."""
    if [each.text for each in words[:2]] in (["command", "-v"], ["command", "-V"]):
        return
    is_open, is_find, last, runs_at = True, False, "", None
    for at, word in enumerate(words):
        is_exec, name = is_find and last in _FIND_RUNS, word.program.text
        if word.text == runs_at:
            is_open, runs_at = True, None
        elif is_open or is_exec:
            is_unknown = at > 0 and word.program.start is not None  # more likely an argument
            if not is_unknown:
                yield at
            is_option = re.match(r"-|\d|\w+=", word.text) or (last[:1] == "-" and not is_exec)
            is_open = name in _WRAPPERS or is_unknown or bool(at and is_option)
            is_find, runs_at = is_find or name == "find", _RUNNERS.get(name, runs_at)
        last = word.text


def _parsed(line: str) -> "tuple[bytes, Node]":
    """The line with its repairs, and the tree of that."""
    import tree_sitter
    import tree_sitter_bash

    source = line.encode(errors="surrogatepass")
    if len(source) > _LONGEST:
        raise ValueError(f"it is over {_LONGEST:,} bytes, so it cannot be judged")
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))
    while True:
        root = parser.parse(source).root_node
        if not (repairs := sorted(set(_repairs(root, source)), reverse=True)):
            break
        for at, text in repairs:
            source = source[:at] + text + source[at:]
    if root.has_error:
        raise ValueError("it cannot be parsed")
    return source, root


def _repairs(root: "Node", source: bytes) -> "Iterator[tuple[int, bytes]]":
    """What to insert where, for the parser to read the line as bash does already.

    After `a | b | c`, or before a backslash, it may take the next line for more arguments. And it
    takes an argument `==` for an operator, with all that follows for its operand.
    """
    pending = [root] if b"\n" in source or b"==" in source or b"=~" in source else []
    while pending:
        node = pending.pop()
        pending += node.children
        if node.type in (*_COMMANDS, "file_redirect", "ERROR"):
            parts = [each for each in node.children if each.type != "comment"]
            starts = (each.start_byte for each in parts if each.type in ("==", "=~"))
            yield from ((at, b"\\") for at in starts if source[at - 1] in b" \t")
            for at in (each.end_byte for each in parts[:-1] if node.type != "ERROR"):
                if source[at - 1] not in b";\\" and re.compile(_LINE_END).match(source, at):
                    yield at, b";"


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
    words = words or [*command.children]  # `export` and its like have no fields
    for each in _redirections(command):
        words += each.children_by_field_name("destination")[1:]
        words += each.children_by_field_name("argument")
    return words


def _redirections(command: "Node") -> "list[Node]":
    found, outer = command.children_by_field_name("redirect"), command
    while outer.parent and outer.parent.type in _JOINING[1:3] and not outer.next_sibling:
        outer = outer.parent
    if outer.parent and outer.parent.type == "redirected_statement":
        return found + outer.parent.children_by_field_name("redirect")
    return found


def _script(shell: str, arguments: "list[_Word]", command: "Node") -> str:
    """The line that a shell is given: after `-c`, or else as its input. A file is not read."""
    texts = [each.text if each.start is None else "$x" for each in arguments]
    if shell == "eval":
        return " ".join(texts)
    flag = next((at for at, text in enumerate(texts) if re.fullmatch(r"-\w*c\w*", text)), None)
    operands = [text for text in texts[flag or 0 :] if text[:1] != "-"]
    if flag is not None:
        return "".join(operands[:1])
    if "-s" not in texts and any(re.search(r"[./$]", each) for each in operands):
        return ""
    inputs: list[str] = []
    for each in _redirections(command):
        inputs += (_text(part) for part in each.children if part.type == "heredoc_body")
        if each.type == "herestring_redirect":
            inputs.append(_Word(_text(each.children[-1])).text)
    return "\n".join(inputs)


def _text(node: "Node") -> str:
    return (node.text or b"").decode(errors="surrogatepass")


def _joined(words: list[str]) -> str:
    return " ".join(word.replace(" ", "\0") for word in words)
