"""Folders are made, moved, renamed, replaced and linked at random, against a simple model."""

import random
import shutil
from dataclasses import dataclass, field

import journal
from tests.support.lessons import known, teach
from tests.support.repository import Repository


@dataclass
class Folder:
    repository: Repository
    learned: set = field(default_factory=set)


def test_a_repository_sees_its_own_learnings_and_no_others_unless_linked(
    store, new_agent, run, tmp_path
):
    chance, agent, folders = random.Random(1), new_agent(), {}
    paths = [tmp_path / name for name in "abc"]
    for number in range(120):
        path, other = chance.sample(paths, 2)
        step = chance.choice(["learn", "learn", "commit", "remote", "move", "delete", "link"])
        if path not in folders:
            path.mkdir()
            teach(agent, path, f"plain{number}")
            folders[path] = Folder(Repository(path), {f"plain{number}"})
        here = folders[path]
        known(agent, path)
        if step == "learn":
            teach(agent, path, f"word{number}")
            here.learned.add(f"word{number}")
        elif step == "commit":
            here.repository.commit({"file": str(number)})
        elif step == "remote":
            here.repository.git("config", "remote.origin.url", f"https://example.com/{number}")
        elif step == "move" and other not in folders:
            here.repository.folder = path.rename(other)
            folders[other] = folders.pop(path)
        elif step == "delete":
            shutil.rmtree(folders.pop(path).repository.folder)
        elif step == "link" and other in folders:
            run("projects", "link", path, other)
            assert (
                known(agent, path) == known(agent, other) == here.learned | folders[other].learned
            )
            run("projects", "unlink", other, path)
        if chance.random() < 0.5:  # Else several changes go by before the next call.
            assert all(known(agent, each) == folders[each].learned for each in folders), number
    digest = agent.digest()
    agent.close()
    shutil.rmtree(store / "cache")
    assert new_agent().digest() == digest
    tags = {fact["type"] for event in journal.read(store) for fact in event.facts}
    assert tags >= {"project.seen", "project.inherited", "projects.linked", "projects.unlinked"}
