import pytest
from typer.testing import CliRunner

from cli.main import app
from journal import JournalError
from server.refusal import Failure
from tests.support.command import Ran


@pytest.fixture
def run(store):
    """As `cli`, in this process, which is far quicker."""

    def invoke(*arguments, code=0, stdin="", at=store):
        given = [*map(str, arguments), "--store", str(at)]
        done = CliRunner().invoke(app, given, input=stdin)
        error = done.exception
        failed = isinstance(error, JournalError | Failure)
        if error and not failed and not isinstance(error, SystemExit):
            raise error
        ran = Ran(done.exit_code, done.stdout, done.stderr + (str(error) if failed else ""))
        assert ran.code == code, ran.out + ran.err
        return ran

    return invoke
