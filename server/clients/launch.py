"""How to start this installation from elsewhere, and how to know such a command again."""

import sys

_MODULE = ["-I", "-m", "cli"]


def command(*arguments: str) -> list[str]:
    """With -I, neither PYTHONPATH nor a project's own `server.py` or `cli.py` can shadow ours."""
    return [sys.executable, *_MODULE, *arguments]


def arguments_of(words: list[str], subcommand: str) -> list[str] | None:
    """What follows the subcommand, if the words run it: as `command` does, or as a person would."""
    from pathlib import PureWindowsPath  # A silent hook does not wait for it.

    for at, word in enumerate(words):
        if word == subcommand and at:
            by_name = PureWindowsPath(words[at - 1]).stem == "journal"
            if by_name or words[:at][-len(_MODULE) :] == _MODULE:
                return words[at + 1 :]
    return None


def split_store(arguments: list[str]) -> tuple[str | None, list[str]]:
    return split_option("--store", arguments)


def split_option(option: str, arguments: list[str]) -> tuple[str | None, list[str]]:
    """The option's value, and the other arguments."""
    found, others = None, []
    words = iter(arguments)
    for word in words:
        if word.startswith(f"{option}="):
            found = word.partition("=")[2]
        elif word == option and (value := next(words, None)) is not None:
            found = value
        else:
            others.append(word)
    return found, others
