"""What we believe of the instruction files that a client loads, against its real requests."""

from pathlib import Path

from server.clients.client import client_named
from server.clients.instructions import InstructionFiles
from tests.support.repository import Repository

_ROOT = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_NESTED = tuple(f"billing/{name}" for name in _ROOT)
_RULES = (
    *(".claude/rules/all.md", ".cursor/rules/all.mdc", ".github/copilot-instructions.md"),
    ".github/instructions/all.instructions.md",
)
_PERSONAL = ("CLAUDE.local.md", "AGENTS.override.md", "AGENTS.local.md", "GEMINI.local.md")
_CHECKOUTS = {
    "every kind of file": (*_ROOT, *_NESTED, *_RULES),
    "only AGENTS.md": ("AGENTS.md", "billing/AGENTS.md"),
    "only CLAUDE.md": ("CLAUDE.md", "billing/CLAUDE.md"),
    "a CLAUDE.md in its own folder": ("AGENTS.md", ".claude/CLAUDE.md"),
    "only that": (".claude/CLAUDE.md",),
    "personal files": ("AGENTS.md", *_PERSONAL),
}


def _line(name):
    return f"The sign of {name.replace('/', ' in ').replace('.', ' dot ')} stands here"


def _files(names):
    """Each file at the root also imports one."""
    files = {"billing/invoice.py": "TOTAL = 0\n"}
    for name in names:
        files[name] = f"{_line(name)}\n"
        if name.endswith(".instructions.md"):
            files[name] = f'---\napplyTo: "**"\n---\n{files[name]}'
        if name in _ROOT:
            imported = f"docs/for_{name.lower()}"
            files[name] += f"\n@./{imported}\n"
            files[imported] = f"{_line(imported)}\n"
    return files


def check_beliefs(trial):
    client = client_named(trial.program.name)
    for number, (title, names) in enumerate(_CHECKOUTS.items()):
        files = _files(names)
        root = Repository(Path.home() / f"instructed{number}", files).folder
        read = trial.program.read(root / "billing/invoice.py")
        turns, _ = trial.converse("Look", read, "Done.", folder=root)
        sent = {name for name in files if _line(name) in turns[-1]}
        ours = InstructionFiles(str(root))
        believed = {name for name in files if ours.tell(client, _line(name), "billing")}
        wrong = f": not so for {', '.join(sorted(sent ^ believed))}" if sent != believed else ""
        trial.check(f"it loads what we believe, given {title}{wrong}", not wrong)
        at_start = {name for name in _ROOT if name in files and _line(name) in turns[0]}
        if "AGENTS.md" in files:
            expected = set(client.loaded_at_start(root)) & set(_ROOT)
            trial.check("and `rules write` knows which come first", at_start == expected)
