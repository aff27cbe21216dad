"""The `journal` command in this process, which spares the start of another."""

import io
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path
from unittest.mock import patch

from typer.main import get_command

from cli.main import main
from tests.support.command import Ran

SAMPLES = Path(__file__).parents[2] / "fixtures" / "imports"
# Typer builds every command anew at each run, which costs more than most commands do.
_BUILT_ONCE = cache(get_command)


def run_inline(*arguments, store=None, code=0):
    """Fails unless the command exits with `code`."""
    where = [] if store is None else ["--store", str(store)]
    out, err, status = io.StringIO(), io.StringIO(), 0
    argv = ["journal", *map(str, arguments), *where]
    with (
        patch("sys.argv", argv),
        patch("typer.main.get_command", _BUILT_ONCE),
        redirect_stdout(out),
        redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as end:
            status = end.code
    assert status == code, out.getvalue() + err.getvalue()
    return Ran(status, out.getvalue(), err.getvalue())


def contents(folder):
    """Every file below it, to show that a command left them as they were."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding(folder, text):
    return [path for path, data in contents(folder).items() if text.encode() in data]
