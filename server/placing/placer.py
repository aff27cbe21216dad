"""Which of this machine's sessions, and which parts of them, are one project's.

A session is placed by the first of these that can tell: a folder that the user names, the log, its
folder if that is still the checkout that it ran in, the remote in its header, where the log has
seen projects, a folder that the user accepted before, and the evidence in its folder's transcripts.
A named folder covers those below it, unless they are known to be another repository.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from itertools import takewhile
from pathlib import Path, PurePath
from typing import NamedTuple

from journal.facts.projects import ProjectSeen
from projections import projects
from projections.shown import sessions
from projections.state import State
from server.callers import folders, off_switch, remotes, workspace
from server.callers.folders import Folder
from server.callers.identity import Identity
from server.callers.workspace import Workspace
from server.clients.transcripts import reading
from server.clients.transcripts.parser import Transcript
from server.hooks.input import digest
from server.placing.evidence import Evidence
from server.refusal import Invalid

_MADE_WITH_A_CLONE = ("description", "objects/info", "objects/pack", "refs/tags")


class Placement(NamedTuple):
    transcripts: list[Transcript]
    """Those that began or ended in the project, in the order that they were given."""
    unplaced: dict[str, int]
    """The folders that could be any project's, each with its number of sessions."""


class Placer:
    """Each judgement is True for this project, False for another, and None if it cannot tell."""

    def __init__(
        self,
        state: State,
        caller: Identity,
        checkout: str,
        *,
        named: Sequence[str] = (),
        accepted: Collection[str] = (),
        by_evidence: bool = False,
    ) -> None:
        """`named` are the user's folders, and `accepted` the results of `marks` on earlier runs."""
        self._state = state
        # A name from the environment would make every folder on the machine this project.
        self._caller = replace(caller, project_name="")
        self._named, self._accepted = named, accepted
        self._claimed: set[str] = set()
        """The folders that have so far been found at or below a named one."""
        self.by_evidence: set[str] = set()
        """The folders that only their sessions have so far tied to the project."""
        self._evidence = Evidence(checkout) if by_evidence else None
        self._sightings: dict[str, list[tuple[int, ProjectSeen]]] = defaultdict(list)
        self._repositories: set[str] = set()
        """The projects that are no plain folders."""
        for seq, seen in projects.sightings(state):
            self._sightings[seen.path].append((seq, seen))
            if seen.clone:
                self._repositories.add(seen.project)
        self._place = self._caller.locate(checkout, state)
        self._ours = {*caller.locate(checkout, state).linked, *self._own_projects(self._place)}
        self._find = cache(self._folder_at)
        self._splits = self._seqs_of_splits()
        self._project_at = cache(self._locate)
        self._arrival = cache(self._time_of_arrival)
        self._judge_moved = cache(self._judge_a_move_to_a_gone_folder)
        self._is_off = cache(off_switch.is_off)

    def place(self, transcripts: Sequence[Transcript]) -> Placement:
        """Give it the transcripts oldest first."""
        by_folder: dict[str, list[Transcript]] = defaultdict(list)
        for transcript in transcripts:
            if transcript.folder and not self._still_there(transcript.folder, transcript):
                by_folder[transcript.folder].append(transcript)
        unplaced = {}
        for folder, its_own in by_folder.items():
            judgements = [self._judge_start(transcript) for transcript in its_own]
            if None not in judgements:
                continue
            # If the log has some of a folder's sessions, and all as ours, that is evidence too.
            is_vouched_for = True in judgements and False not in judgements
            unknown = [one for one, known in zip(its_own, judgements, strict=True) if known is None]
            if self._evidence and (is_vouched_for or self._evidence.shows_ours(folder, unknown)):
                self.by_evidence.add(folder)
            else:
                unplaced[folder] = len(unknown)
        return Placement(list(filter(self._may_have_some_of_ours, transcripts)), unplaced)

    def judge(self, transcript: Transcript, folder: str) -> bool | None:
        """Whose the words are that were typed in that folder of a session."""
        if self._is_off(folder) or self._is_off(transcript.folder):
            return False
        if folder == transcript.folder:
            return self._judge_start(transcript)
        if self._is_named(folder, transcript):
            return True
        there, start = self._still_there(folder, transcript), self._find(transcript.folder)
        if there and there.git and there != start:
            return self._is_ours(there) and not self._has_parted(there, transcript)
        # A subfolder, or a scratch folder, belongs with the session.
        if there or PurePath(folder).is_relative_to(transcript.folder):
            return self._judge_start(transcript)
        return self._judge_moved(transcript, folder)

    def own_folder(self, transcript: Transcript) -> str:
        """The folder that a session began in, unless that has gone or is another checkout now."""
        is_there = os.path.isdir(transcript.folder)
        return (
            transcript.folder
            if is_there and self._still_there(transcript.folder, transcript)
            else ""
        )

    def checkout_around(self, folder: str, transcript: Transcript) -> str:
        """The top of the git checkout around a folder, if it was there before the session ended."""
        found = self._still_there(folder, transcript)
        return found.checkout if found and found.git else ""

    def marks(self, by_evidence: Iterable[str]) -> list[str]:
        """What to record once the user has accepted these folders, and those that they named.

        Not all below a named one: another project's worktree may be made there tomorrow.
        """
        accepted = sorted({*by_evidence, *self._claimed})
        return [workspace.digest(folder, self._place.project) for folder in accepted]

    def _may_have_some_of_ours(self, transcript: Transcript) -> bool:
        if not (transcript.folder or transcript.remote):
            return True  # Its format is unknown, which reading it will report.
        if self.judge(transcript, transcript.folder):
            return True
        with suppress(OSError):
            ended_in = reading.last_folders(transcript)
            return any(self.judge(transcript, folder) for folder in ended_in)
        return False

    def _judge_start(self, transcript: Transcript) -> bool | None:
        folder = transcript.folder
        if self._is_named(folder, transcript):
            return True
        there = self._still_there(folder, transcript)
        if there and self._has_parted(there, transcript):
            return False
        project = self._logged_project(transcript)
        # The log has the project of a session's first event, which may have come after a move.
        if project and (not there or project in self._projects_seen_at(there.main)):
            return project in self._ours
        if there:
            return self._is_ours(there)
        if remote := remotes.canonical(transcript.remote):
            if workspace.digest(remote) in self._ours:
                return True
            if self._place.known_by == "remote":
                return False
        return self._judge_gone(folder)

    def _logged_project(self, transcript: Transcript) -> str | None:
        logged = sessions.starting_with(self._state, digest(transcript.session))
        return logged[0].project if logged and logged[0].is_hooked else None

    def _has_parted(self, there: Folder, transcript: Transcript) -> bool:
        """Whether the folder is still a former project's, and the session went on after the split.

        What was said there is for that project to learn, and a message is read only once.
        """
        split = self._splits.get(self._project_at(there) or "") if self._splits else None
        return split is not None and transcript.modified > self._time_of(split)

    def _seqs_of_splits(self) -> dict[str, int]:
        """When it parted from each former project, also from one that had nothing to inherit."""
        place = self._place
        splits = {
            former: seq
            for former, (_, seq) in projects.parted_at(self._state, place.linked).items()
        }
        became = [
            seq
            for at_a_path in self._sightings.values()
            for seq, seen in at_a_path
            if seen.clone in place.clones and seen.project == place.project
        ]
        if became:
            splits |= dict.fromkeys(self._own_projects(place) - set(place.linked), min(became))
        return splits

    def _judge_gone(self, folder: str) -> bool | None:
        """For a folder that is not there, or holds another checkout than it did."""
        seen = self._projects_once_around(folder)
        if seen and (seen <= self._ours or seen.isdisjoint(self._ours)):
            return seen <= self._ours
        marks = (workspace.digest(folder, project) for project in self._ours)
        if folder in self.by_evidence or any(mark in self._accepted for mark in marks):
            return True
        return None

    def _judge_a_move_to_a_gone_folder(self, transcript: Transcript, folder: str) -> bool | None:
        is_unknown = self._judge_gone(folder) is None
        if is_unknown and self._evidence and self._evidence.shows_ours(folder, [transcript]):
            self.by_evidence.add(folder)
        return self._judge_gone(folder)

    def _projects_once_around(self, folder: str) -> set[str]:
        """Those that the log has seen at a folder that has gone, or in a checkout around it."""
        path = PurePath(folder)
        for place in takewhile(lambda place: not os.path.exists(place), (path, *path.parents)):
            sightings = [seen for _, seen in self._seen_at(str(place))]
            if found := {seen.project for seen in sightings if seen.clone or place == path}:
                return found
        return set()

    def _still_there(self, folder: str, transcript: Transcript) -> Folder | None:
        """The checkout or plain folder at a path, if it was there before the session ended."""
        found = self._find(folder)
        if found and (not found.git or self._arrival(found) <= transcript.modified):
            return found
        return None

    def _folder_at(self, path: str) -> Folder | None:
        """As `folders.find`, but None for what is left of a worktree."""
        found = folders.find(path)
        if found is None or found.checkout == self._place.root:
            return found
        is_gone = not os.path.exists(found.git) if found.git else _is_left_over(found.checkout)
        return None if is_gone else found

    def _time_of_arrival(self, folder: Folder) -> float:
        """Since when this checkout has been at its path, as far as git's files and the log show."""
        made = _time_made(folder)
        is_ours = self._is_ours(folder)
        own, others = list[float](), list[float]()
        for seq, seen in self._seen_at(folder.main):
            if seen.clone:
                is_own = (seen.project in self._ours) == is_ours
                (own if is_own else others).append(self._time_of(seq))
        if others and max(others) > made:  # It was somewhere else then, and has been moved here.
            return max(own, default=float("inf"))
        return made

    def _time_of(self, seq: int) -> float:
        return datetime.fromisoformat(self._state.event(seq).head.ts).timestamp()

    def _is_ours(self, folder: Folder) -> bool:
        return self._project_at(folder) in self._ours

    def _locate(self, folder: Folder) -> str | None:
        try:
            return self._caller.locate(folder.checkout, self._state).project
        except Invalid:
            return None

    def _own_projects(self, place: Workspace) -> set[str]:
        """The project, its linked ones, and what this clone was known as before, as by its path."""
        every = (seen for at_a_path in self._sightings.values() for _, seen in at_a_path)
        own = {*place.linked, *(seen.project for seen in every if seen.clone in place.clones)}
        here = [seen for _, seen in self._seen_at(place.root) if seen.clone not in place.clones]
        if here and not here[-1].clone:
            own.add(here[-1].project)  # It was a plain folder until `git init`.
        return own

    def _seen_at(self, path: str) -> list[tuple[int, ProjectSeen]]:
        return self._sightings.get(
            workspace.digest(workspace.storable(path), self._caller.user), []
        )

    def _projects_seen_at(self, path: str) -> set[str]:
        return {seen.project for _, seen in self._seen_at(path)}

    def _is_named(self, folder: str, transcript: Transcript) -> bool:
        is_named = any(self._covers(named, folder, transcript) for named in self._named)
        if is_named:
            self._claimed.add(folder)
        return is_named

    def _covers(self, named: str, folder: str, transcript: Transcript) -> bool:
        """Whether a folder is the named one, or lies below it and is no repository of its own."""
        if not PurePath(folder).is_relative_to(named):
            return False
        if PurePath(folder) == PurePath(named):
            return True
        if there := self._still_there(folder, transcript):
            return not there.git or PurePath(named).is_relative_to(there.checkout)
        owners = self._projects_once_around(folder) & self._repositories
        if folder == transcript.folder:
            project = self._logged_project(transcript)
            if project and project in self._repositories:
                owners = {project}
            elif remote := remotes.canonical(transcript.remote):
                owners = {workspace.digest(remote)}
        return not owners or owners <= self._ours | self._projects_once_around(named)


def _time_made(checkout: Folder) -> float:
    """About when a clone or a worktree was made. Git seldom touches these files afterwards."""
    files = [Path(checkout.git, name) for name in _MADE_WITH_A_CLONE]
    made = min((file.stat().st_mtime for file in files if file.exists()), default=0.0)
    if not PurePath(checkout.checkout).is_relative_to(checkout.main):
        # A worktree, at a path that another repository's may have had.
        return max(made, Path(checkout.checkout, ".git").stat().st_mtime)
    return made


def _is_left_over(folder: str) -> bool:
    """Whether it holds no more than a removed worktree leaves behind."""
    with suppress(OSError):
        return all(entry.name.startswith(".") for entry in Path(folder).iterdir())
    return False
