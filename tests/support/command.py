"""The real `journal` command, in a process of its own."""

import json
import subprocess
from dataclasses import dataclass

from server.clients import launch


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def run_journal(*arguments, store=None, code=0, stdin="", cwd=None):
    """Fails unless the command exits with `code`; None takes any."""
    where = [] if store is None else ["--store", str(store)]
    done = subprocess.run(
        launch.command(*map(str, arguments), *where),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        timeout=300,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert code in (None, done.returncode), done.stdout + done.stderr
    return Ran(done.returncode, done.stdout, done.stderr)
