"""From what a caller gives to its project: the folder, git and the log, put to the rules."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from journal.facts.projects import KnownBy, ProjectInherited, ProjectSeen
from projections import projects
from projections.state import State
from server.callers import folders, git_names, projects_of_0_1, remotes, settling, workspace
from server.callers.folders import Folder
from server.callers.workspace import Workspace, digest, storable
from server.refusal import Invalid

_NAME = re.compile(r"\w[\w .@+~/-]*")
_HISTORY_SECONDS = 5.0
_RECHECK_SECONDS = 0.25
"""For a first commit that was asked for before. Only a short history has it amended."""


@dataclass(frozen=True)
class Locator:
    state: State
    owner: str = ""
    """Who is calling, where two people can have the same path."""
    local: bool = True
    """Whether the caller's files are ours."""
    given_name: str = ""
    """The project of every folder, from the environment."""
    quick: bool = False
    """For a hook's first look: take from the log what would be slow to ask git again."""

    def locate(self, given: str) -> Workspace:
        place = self._locate(given)
        if former := projects_of_0_1.as_spelled(given, place):
            heir = self._place("", "", ProjectSeen(place.project, place.known_by, ""), [former])
            linked = tuple(dict.fromkeys((*place.linked, *heir.linked)))
            return replace(
                place,
                linked=linked,
                facts=(*place.facts, *heir.facts),
                formers=(*place.formers, *heir.formers),
            )
        return place

    def _locate(self, given: str) -> Workspace:
        path = workspace.checked(given)
        path = os.path.expanduser(path) if self.local else path
        folder = folders.find(path) if self.local else None
        if folder and self.given_name:
            return self._overruled(storable(folder.main), storable(folder.checkout), folder)
        if folder and (folder.main == folder.checkout or os.path.exists(folder.git)):
            return self._folder(folder, path)
        if folder:
            main, checkout = storable(folder.main), storable(folder.checkout)
            return replace(self._text(main, checkout), root=folder.checkout)
        try:
            path = workspace.as_text(path).project_path
        except Invalid:
            if place := self._name(given):
                return place
            raise
        return self._overruled(path, path) if self.given_name else self._text(path, path)

    def _folder(self, folder: Folder, given: str = "") -> Workspace:
        main, mark = storable(folder.main), folders.clone_mark(folder)
        clones = self._own(mark) if mark else ()
        here, before = self._last_at(main), projects.last_of(self.state, clones)
        name, by = self._strongest_name(folder, before) if mark else ("", "path")
        settled = settling.settle(
            settling.Evidence(
                path=digest(main),
                own_path=digest(main, self.owner),
                clone=digest(mark, self.owner) if mark else "",
                name=(digest(name), by) if name else None,
                at_path=here,
                of_clone=before,
                same_clone=bool(here and here.clone in (clones or ("",))),
            )
        )
        seen = settled.seen
        formers, unowned = [settled.former], [settled.by_path]
        unowned += projects_of_0_1.of_missing_subfolder(given)
        if mark and self.owner and not (self.quick and before):
            formers.append(projects_of_0_1.on_a_shared_log(folder))
        if name and before is None and not self.quick:
            unowned += self._left_by_other_clones(folder, name, by)
        formers += [each for each in unowned if not projects.is_claimed(self.state, each)]
        shown = name if by in ("name", "remote") else self._shown(seen, main)
        place = self._place(
            shown, storable(folder.checkout), seen, formers, main, was=settled.former
        )
        above = git_names.parent(folder) if mark else None
        return replace(
            place,
            root=folder.checkout,
            clones=clones,
            parents=self._folder(above).projects if above else (),
            facts=(seen, *place.facts) if settled.is_news else place.facts,
        )

    def _strongest_name(self, folder: Folder, before: ProjectSeen | None) -> tuple[str, KnownBy]:
        """Empty if it has none, or if what the log last saw of this clone is to stand."""
        names = git_names.names(folder, ask_git=not (self.quick and before))
        if self.quick and before and not _stands(before, names):
            names = git_names.names(folder)
        if names.given or names.remote:
            return (names.given, "name") if names.given else (names.remote, "remote")
        if before and names.remote_missing:
            return "", "path"
        # A first commit that the log knows already, or that can match nothing, is not worth a wait.
        needless = before.by == "commit" if before else not projects.any_commit(self.state)
        if self.quick and needless:
            return "", "path"
        return git_names.commit_name(
            names, _RECHECK_SECONDS if before else _HISTORY_SECONDS
        ), "commit"

    def _left_by_other_clones(self, folder: Folder, name: str, by: KnownBy) -> Iterator[str]:
        """Projects that this repository was known as elsewhere. Asked once for each clone."""
        if by == "remote" and projects.any_unclaimed_commit(self.state):
            yield digest(git_names.commit_name(git_names.names(folder), _HISTORY_SECONDS))
        yield from projects_of_0_1.at_other_paths(self.state, name, by)

    def _text(self, main: str, checkout: str) -> Workspace:
        """A path that cannot be looked at is the project that was last seen there."""
        seen = self._last_at(main) or ProjectSeen(digest(main), "path", "")
        return self._place(self._shown(seen, main), checkout, seen, (), main)

    def _name(self, given: str) -> Workspace | None:
        spelled = remotes.host_and_path(given) or (
            given.lower().rstrip("/") if _NAME.fullmatch(given) else ""
        )
        if not spelled:
            return None
        name = remotes.canonical(given) or remotes.respelled(spelled)
        # On a personal store, a new name is far more likely a relative path.
        if not self.owner and not projects.is_known(self.state, digest(name)):
            return None
        place = self._place(name, name, ProjectSeen(digest(name), "name", ""), [digest(spelled)])
        return replace(place, checkout=digest(spelled, self.owner), named_by_caller=True)

    def _overruled(self, main: str, checkout: str, folder: Folder | None = None) -> Workspace:
        """The name is one process's, so neither it nor what it inherits is recorded."""
        name, here = remotes.given_name(self.given_name), self._last_at(main)
        mark = folders.clone_mark(folder) if folder else ""
        before = projects.last_of(self.state, self._own(mark)) if mark else here
        formers = [
            before.project if before else None,
            digest(remotes.host_and_path(self.given_name) or ""),
        ]
        if not projects.is_claimed(self.state, digest(main)):
            formers.append(digest(main))
        seen = ProjectSeen(digest(name), "name", "", turn=here.turn if here else 0)
        place = self._place(name, checkout, seen, formers, main)
        return replace(
            place,
            root=folder.checkout if folder else "",
            facts=(),
            clones=self._own(mark) if mark else (),
        )

    def _place(
        self,
        name: str,
        checkout: str,
        seen: ProjectSeen,
        formers: Iterable[str | None],
        main: str = "",
        was: str | None = None,
    ) -> Workspace:
        """`was` is the project that this very folder has just ceased to be."""
        state, project = self.state, seen.project
        linked = projects.linked(state, project)
        inherited: list[str] = []
        for former in filter(None, formers):
            unlinked = projects.sees_directly(state, project, former) is False
            settled = unlinked or former in inherited or (former in linked and former != was)
            if not settled and projects.holds_anything(state, former):
                inherited.append(former)
                linked = tuple(dict.fromkeys((*linked, *projects.linked(state, former))))
        lane = digest(checkout, self.owner, seen.turn)
        return Workspace(
            name,
            checkout,
            project,
            lane,
            linked,
            known_by=seen.by,
            facts=tuple(ProjectInherited(project, each) for each in inherited),
            formers=tuple(inherited),
            main_path="" if self.owner else main,
        )

    def _shown(self, seen: ProjectSeen, main: str) -> str:
        return projects.name_of(self.state, seen.project) if seen.by in ("name", "remote") else main

    def _last_at(self, main: str) -> ProjectSeen | None:
        return projects.last_at(self.state, self._own(main))

    def _own(self, text: str) -> tuple[str, str]:
        """A log that was copied from a personal store saw the same things with no owner."""
        return digest(text, self.owner), digest(text)


def _stands(seen: ProjectSeen, names: git_names.Names) -> bool:
    name = names.given or names.remote
    return digest(name) == seen.project if name else seen.by in ("commit", "path")
