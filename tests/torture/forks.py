"""Light processes: forked, so that a new writer starts in milliseconds."""

import multiprocessing
import os
from contextlib import closing, contextmanager
from importlib import import_module

from tests.support.agent import Agent
from tests.torture.workload import fate, require

PATIENCE = 240
# The product loads these on first use. Here each child would, and be killed before it had.
_PRELOADED = ("filelock", "projections.search.index.reader", "projections.search.queries")
_PRELOADED += ("whoosh.index", "whoosh.fields", "whoosh.writing", "whoosh.codec.whoosh3")


@contextmanager
def children():
    """Gives `start(function, *arguments)`. None that it started outlives the block."""
    started = []
    for name in _PRELOADED:
        import_module(name)

    def start(function, *arguments):
        started[:] = [each for each in started if each.exitcode is None]
        child = multiprocessing.get_context("fork").Process(target=function, args=arguments)
        child.start()
        started.append(child)
        return child

    try:
        yield start
    finally:
        for each in started:
            kill(each)


def kill(child):
    child.kill()
    child.join()


def wait_for(child):
    child.join(PATIENCE)
    require(child.exitcode == 0, f"a process hung, failed or crashed (status {child.exitcode})")


class Ledger:
    """What clients in any process were told. A line is one write, which a kill cannot split."""

    def __init__(self, path):
        self.path = path
        path.touch()

    def note(self, mark, answer):
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        why = "" if fate(answer) == "recorded" else answer.text[-300:].replace("\n", " ")
        os.write(descriptor, f"\n{mark}\t{fate(answer)}\t{why}\t".encode())
        os.close(descriptor)

    def _rows(self):
        rows = (line.split("\t") for line in self.path.read_text("utf-8").split("\n"))
        return [row for row in rows if len(row) == 4]

    def fates(self):
        return {mark: told for mark, told, _, _ in self._rows()}

    def require_no_failure(self):
        failures = [why for _, _, why, _ in self._rows() if why]
        require(not failures, f"{len(failures)} calls failed, such as: {failures[:1]}")


class Remote:
    """An agent in a process of its own. `run(function)` gives `function(agent)` from there."""

    def __init__(self, start, store):
        self._pipe, theirs = multiprocessing.Pipe()
        self.process = start(self._serve, theirs, store)
        theirs.close()

    @staticmethod
    def _serve(pipe, store):
        with closing(Agent(store)) as agent:
            while function := pipe.recv():
                try:
                    pipe.send(function(agent))
                except Exception as error:
                    pipe.send(AssertionError(repr(error)))

    def run(self, function):
        self._pipe.send(function)
        require(self._pipe.poll(PATIENCE), "a server hung")
        result = self._pipe.recv()
        require(not isinstance(result, Exception), str(result))
        return result

    def close(self):
        self._pipe.send(None)
        wait_for(self.process)
        self._pipe.close()
