"""Each cache file deleted, cut or made unreadable: at rest, after a kill, and under servers."""

import os
import re
import shutil
from contextlib import closing
from itertools import product

from tests.torture import forks
from tests.torture.workload import (
    Writer,
    answers,
    cached_digest,
    commit_index,
    open_agent,
    require,
)

MOMENTS = ("at rest", "killed", "running")


def _overwrite(path, patches):
    with path.open("r+b") as file:
        for offset, data in patches:
            file.seek(offset)
            file.write(data)


def _scatter(path, random, size):
    _overwrite(
        path, [(random.randrange(size), random.randbytes(1)) for _ in range(size // 300 + 1)]
    )


HARMS = {
    "deleted": lambda path, random, size: path.unlink(),
    "emptied": lambda path, random, size: os.truncate(path, 0),
    "cut": lambda path, random, size: os.truncate(path, random.randrange(size)),
    "zeroed": lambda path, random, size: _overwrite(path, [(0, bytes(size))]),
    "overwritten": lambda path, random, size: _overwrite(path, [(0, random.randbytes(size))]),
    "scattered": _scatter,
}


def _fill(agent):
    writer = Writer(agent, "late", lambda mark, answer: None)
    for act in (writer.batch, writer.cycle, writer.reason):
        act()
    return answers(agent)


def _kind(path):
    return re.sub(r"[0-9]{6,}|_[a-z0-9]{16}", "", path.name)


def _files(store):
    return {_kind(path): path for path in sorted(store.glob("cache/**/*")) if path.is_file()}


def _case(store, template, random, kind, harm, moment):
    """Returns whether there was such a file to harm."""
    shutil.rmtree(store)
    shutil.copytree(template, store)
    with forks.children() as start:
        servers = [forks.Remote(start, store) for _ in range(2)]
        servers[1].run(answers)
        right = servers[0].run(_fill)
        if moment != "running":
            for server in servers:
                server.close() if moment == "at rest" else forks.kill(server.process)
        path = _files(store).get(kind)
        if path is None:
            return False
        HARMS[harm](path, random, path.stat().st_size or 1)
        running = servers if moment == "running" else []
        askers = [*running, None, forks.Remote(start, store)]
        random.shuffle(askers)
        for asker in askers:
            same = asker.run(answers) == right if asker else cached_digest(store) in right
            require(same, "an answer was wrong")
        for server in filter(None, askers):
            server.close()
    log = b"".join(path.read_bytes() for path in store.glob("log/*.jsonl"))
    require(b"log.rewound" not in log, "a garbled cache was taken for evidence of a rollback")
    return True


def caches(folder, random, full):
    store, template = folder / "store", folder / "template"
    with closing(open_agent(store, 10**9)) as agent:
        writer = Writer(agent, "early", lambda mark, answer: None)
        for _ in range(25):
            writer.act()
        commit_index(agent)
        kinds = sorted(_files(store))
    shutil.copytree(store, template)
    # SQLite does not notice a changed byte inside a row. The index's files are sealed, so it does.
    cases = [
        (kind, harm, moment)
        for kind, harm, moment in product(kinds, HARMS, MOMENTS)
        if not (harm == "scattered" and kind.startswith("state"))
    ]
    if not full:
        chosen = [(kind, "cut", "running") for kind in kinds if kind.startswith("state")]
        chosen.append(("lengths", "zeroed", "at rest"))
        cases = [*chosen, *random.sample(cases, 5)]
    done = 0
    for case in cases:
        try:
            done += _case(store, template, random, *case)
        except (AssertionError, EOFError) as error:
            error.add_note(f"file, harm, moment: {case}")
            raise
    return f"{done} cases over {len(kinds)} files"
