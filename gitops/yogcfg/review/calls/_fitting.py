"""The limit that fits one value: a command's prefix, a file's folder, a URL's domain."""

import os
import re
import shlex

from yogcfg.calls import paths

# What follows these is a file or a text, and no subcommand.
_PLAIN = {
    *("cat", "cd", "chmod", "cp", "cut", "date", "diff", "du", "echo", "file", "grep", "head"),
    *("jq", "ls", "mkdir", "mv", "mypy", "printf", "pwd", "pytest", "rg", "rm", "rmdir", "sort"),
    *("stat", "tail", "tee", "test", "touch", "tr", "tree", "uniq", "wc", "which"),
}
# What follows these is a program, so the name alone would allow anything.
_INTERPRETER = re.compile(r"(?:python|node|ruby|perl|php|(?:ba|z|da|k)?sh)[\d.]*")
_RUNS_OTHERS = {
    *("awk", "builtin", "command", "doas", "env", "eval", "exec", "find", "nice", "nohup", "sed"),
    *("setsid", "source", ".", "ssh", "stdbuf", "sudo", "time", "timeout", "watch", "xargs"),
}
_GROUPS = {"run", "exec", "x", "dlx", "compose", "tool", "pr", "issue", "repo", "stash", "remote"}
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:_-]*")


def command_rule(command: str) -> str:
    """For one of `shell.commands`. Where no prefix is safe, it is the whole command."""
    words = [word.replace("\0", " ") for word in command.split(" ")]
    name, length = words[0].rpartition("/")[2], 0
    if name in _PLAIN:
        length = 1
    elif _INTERPRETER.fullmatch(name) and len(words) > 1:
        length = 3 if words[1] == "-m" else 0 if words[1].startswith("-") else 2
    elif name not in _RUNS_OTHERS and len(words) > 1:
        length = 3 if words[1] in _GROUPS else 2
        if len(words) < length or not all(map(_SUBCOMMAND.fullmatch, words[1:length])):
            length = 0
        elif _runs_others(words[length - 1]) or words[length - 1] in _GROUPS:  # `uv run python`
            inner = command.split(" ", length - 1)[-1]
            return f"{shlex.join(words[: length - 1])} {command_rule(inner)}"
    if _runs_others(name) and "*" in "".join(words[: length or None]):
        raise ValueError("it has a * that in a rule could stand for any command")
    return f"{shlex.join(words[:length])}:*" if length else shlex.join(words)


def _runs_others(name: str) -> bool:
    return name in _RUNS_OTHERS or bool(_INTERPRETER.fullmatch(name))


def path_pattern(path: str, folder: str, current: str) -> str:
    """In the agent's folder, the top folder that holds it. Elsewhere, the nearest one."""
    real = os.path.realpath(paths.absolute(path, current or folder))
    start, home = os.path.realpath(folder), os.path.realpath(os.path.expanduser("~"))
    is_folder, copy = os.path.isdir(real), paths.work_tree(folder, current)
    if copy and f"{real}/".startswith(f"{copy}/"):
        start = copy
    if real == start:
        return "./**"
    if real.startswith(f"{start.rstrip('/')}/"):
        top, below, _ = os.path.relpath(real, start).partition("/")
        return f"./{top}/**" if below or is_folder else f"./{top}"
    nearest = real if is_folder else os.path.dirname(real)
    # Not all that lies around the project or in the home folder, for the sake of one file.
    is_wide = any(f"{each}/".startswith(f"{nearest.rstrip('/')}/") for each in (start, home))
    pattern = real if is_wide else f"{nearest}/**"
    return f"~{pattern.removeprefix(home)}" if pattern.startswith(f"{home}/") else pattern
