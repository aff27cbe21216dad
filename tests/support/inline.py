"""The `journal` command in this process, which spares the start of another."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

from cli.start import main
from tests.support.command import Ran

SAMPLES = Path(__file__).parents[2] / "fixtures" / "imports"


def run_inline(*arguments, store=None, code=0, stdin=None):
    """Fails unless the command exits with `code`; None takes any."""
    where = [] if store is None else ["--store", str(store)]
    out, err, status = io.StringIO(), io.StringIO(), 0
    argv = ["journal", *map(str, arguments), *where]
    with (
        patch("sys.argv", argv),
        patch("sys.stdin", sys.stdin if stdin is None else io.StringIO(stdin)),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as end:
            status = end.code
    assert code in (None, status), out.getvalue() + err.getvalue()
    return Ran(status, out.getvalue(), err.getvalue())


def contents(folder):
    """Every file below it, to show that a command left them as they were."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding(folder, text):
    return [path for path, data in contents(folder).items() if text.encode() in data]
