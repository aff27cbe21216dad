"""Deleting each guard of the policy on learnings in turn, to see a test fail for it."""

import ast
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CHANGING = "server/policy/changing.py"
TESTS = [
    "tests/server/policy/test_changing.py",
    "tests/server/callers/test_heirs.py",
    "tests/server/policy/test_seeing.py",
    "tests/cli/hooks/test_user_rules.py",
    "tests/cli/get_started/learn/test_waiting.py",
    "tests/cli/get_started/learn/test_reach.py",
]
OTHER_GUARDS = {
    "projections/learnings/visible.py": {
        "self.projects is None or learning.scope in self.projects": "True",
        "privacy.private_to_others(self.state, self.users)": "()",
        ".union(self._written_after_the_split())": "",
        "self.never_listed.union(self.set_aside)": "self.never_listed",
        "() if self.by_a_person else rules.waiting(self.state)": "()",
        "quotes(self.state, learning, self.users)": "quotes(self.state, learning, None)",
    },
    "projections/learnings/withholding.py": {
        "private.isdisjoint(_learnings_named(event))": "True",
        "event if is_own else without_quotes(event)": "event",
        "event.head.seq in own_seqs": "True",
    },
    "server/policy/leaving.py": {"replace(visible, users=())": "visible"},
    CHANGING: {
        "(privately and is_the_teams) or ": "",
        "is_for_others = self.is_inherited(older, project) or": "is_for_others =",
        "return is_for_all and project != GLOBAL": "return False",
        "takes_it or ": "",
    },
}


def without_each_guard():
    """Each a description, a file, and its source without one guard."""
    source = (ROOT / CHANGING).read_text(encoding="utf-8")
    lines = source.splitlines(keepends=True)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Yield | ast.YieldFrom):
            instead = " " * node.col_offset + "yield from ()\n"
            rest = [*lines[: node.lineno - 1], instead, *lines[node.end_lineno :]]
            yield f"line {node.lineno}: {ast.unparse(node)}", CHANGING, "".join(rest)
        elif isinstance(node, ast.AnnAssign) and ast.unparse(node.target).startswith("WHO_MAY"):
            for key in node.value.keys:
                row = f"{node.target.id}[{ast.unparse(key)}]"
                yield row, CHANGING, f"{source}\n{row} = set(Role.__args__)\n"
    for path, guards in OTHER_GUARDS.items():
        source = (ROOT / path).read_text(encoding="utf-8")
        for guard, instead in guards.items():
            assert guard in source, guard
            yield guard, path, source.replace(guard, instead)


def guards(folder, chance, full):
    copy = folder / "copy"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "__pycache__"))

    def tests_pass():
        command = [sys.executable, "-B", "-m", "pytest", "--exitfirst", "--quiet", *TESTS]
        done = subprocess.run(command, cwd=copy, capture_output=True, timeout=600)
        assert done.returncode in (0, 1), done.stdout
        return done.returncode == 0

    assert tests_pass()
    deletions, unnoticed = list(without_each_guard()), []
    for name, path, source in deletions:
        (copy / path).write_text(source, encoding="utf-8")
        if tests_pass():
            unnoticed.append(name)
        shutil.copy(ROOT / path, copy / path)
    assert not unnoticed, unnoticed
    return f"{len(deletions)} guards deleted one by one, and a test failed for each"
