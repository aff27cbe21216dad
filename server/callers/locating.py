"""Finding a caller's project: this asks the folder, git and the log, and `settling` decides."""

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
    """Finds one caller's projects. Projects, paths and clones are digests, as in the log."""

    state: State
    owner: str = ""
    """Who is calling, where two people can have the same path."""
    local: bool = True
    """Whether the caller's files are ours."""
    given_name: str = ""
    """The project of every folder, from the environment."""
    quick: bool = False
    """For a hook's first look: take from the log what would be slow to ask git again."""

    def locate(self, workspace_path: str) -> Workspace:
        """The project and checkout that a path or a project's name stands for."""
        place = self._locate(workspace_path)
        former = projects_of_0_1.as_spelled(workspace_path, place)
        if not former:
            return place
        heir = self._place("", "", ProjectSeen(place.project, place.known_by, ""), [former])
        return replace(
            place,
            linked=tuple(dict.fromkeys((*place.linked, *heir.linked))),
            facts=(*place.facts, *heir.facts),
            formers=(*place.formers, *heir.formers),
        )

    def _locate(self, workspace_path: str) -> Workspace:
        path = workspace.checked(workspace_path)
        folder = None
        if self.local:
            path = os.path.expanduser(path)
            folder = folders.find(path)
        if folder is None:
            return self._not_on_this_machine(path, workspace_path)
        main, checkout = storable(folder.main), storable(folder.checkout)
        if self.given_name:
            return self._named_by_environment(main, checkout, folder)
        if folder.main == folder.checkout or os.path.exists(folder.git):
            return self._by_folder(folder, path)
        # A worktree whose repository is gone.
        return replace(self._by_path_alone(main, checkout), root=folder.checkout)

    def _not_on_this_machine(self, path: str, workspace_path: str) -> Workspace:
        """The project of an absolute path that cannot be looked at, or of a project's name."""
        try:
            path = workspace.as_text(path).project_path
        except Invalid:
            if place := self._by_name(workspace_path):
                return place
            raise
        if self.given_name:
            return self._named_by_environment(path, path)
        return self._by_path_alone(path, path)

    def _by_folder(self, folder: Folder, asked_path: str = "") -> Workspace:
        """The project of a folder on this machine, with the facts that the log lacks about it."""
        main = storable(folder.main)
        mark = folders.clone_mark(folder)
        is_repository = bool(mark)
        clones = self._digests(mark) if is_repository else ()
        at_path = self._last_at(main)
        of_clone = projects.last_of(self.state, clones)
        name, by = self._strongest_name(folder, of_clone) if is_repository else ("", "path")
        settled = settling.settle(
            settling.FolderEvidence(
                path=digest(main),
                own_path=digest(main, self.owner),
                clone=digest(mark, self.owner) if is_repository else "",
                name=(digest(name), by) if name else None,
                at_path=at_path,
                of_clone=of_clone,
                same_clone=bool(at_path and at_path.clone in (clones or ("",))),
            )
        )
        seen = settled.seen

        formers = [settled.former]
        if is_repository and self.owner and not (self.quick and of_clone):
            formers.append(projects_of_0_1.on_a_shared_log(folder))
        # These are inherited only if no other project has taken them.
        candidates = [settled.by_path, *projects_of_0_1.of_missing_subfolder(asked_path)]
        if name and of_clone is None and not self.quick:
            candidates += self._left_by_other_clones(folder, name, by)
        formers += [
            project for project in candidates if not projects.is_claimed(self.state, project)
        ]

        shown = name if by in ("name", "remote") else self._name_for_people(seen, main)
        place = self._place(
            shown, storable(folder.checkout), seen, formers, main, was=settled.former
        )
        parent = git_names.parent(folder) if is_repository else None
        return replace(
            place,
            root=folder.checkout,
            clones=clones,
            parents=self._by_folder(parent).projects if parent else (),
            facts=(seen, *place.facts) if settled.is_news else place.facts,
        )

    def _strongest_name(self, folder: Folder, before: ProjectSeen | None) -> tuple[str, KnownBy]:
        """The repository's given name, else its remote, else its first commit, and which it is.

        The name is empty if it has none, or if what the log saw of this clone `before` is to stand.
        """
        names = git_names.names(folder, ask_git=not (self.quick and before))
        if self.quick and before and not _still_stands(before, names):
            names = git_names.names(folder)
        if names.given:
            return names.given, "name"
        if names.remote:
            return names.remote, "remote"
        if before and names.remote_missing:
            return "", "path"
        # A first commit that the log knows already, or that can match nothing, is not worth a wait.
        needless = before.by == "commit" if before else not projects.any_commit(self.state)
        if self.quick and needless:
            return "", "path"
        seconds = _RECHECK_SECONDS if before else _HISTORY_SECONDS
        return git_names.commit_name(names, seconds), "commit"

    def _left_by_other_clones(self, folder: Folder, name: str, by: KnownBy) -> Iterator[str]:
        """Projects that this repository was known as elsewhere. Asked once for each clone."""
        if by == "remote" and projects.any_unclaimed_commit(self.state):
            yield digest(git_names.commit_name(git_names.names(folder), _HISTORY_SECONDS))
        yield from projects_of_0_1.at_other_paths(self.state, name, by)

    def _by_path_alone(self, main: str, checkout: str) -> Workspace:
        """The project that was last seen at this path, else a new one that is known by the path."""
        seen = self._last_at(main) or ProjectSeen(digest(main), "path", "")
        return self._place(self._name_for_people(seen, main), checkout, seen, (), main)

    def _by_name(self, text: str) -> Workspace | None:
        """The project that a name or a remote's URL stands for.

        None if the text is neither, or if a personal store does not know that project.
        """
        spelled = remotes.host_and_path(text)
        if not spelled and _NAME.fullmatch(text):
            spelled = text.lower().rstrip("/")
        if not spelled:
            return None
        name = remotes.canonical(text) or remotes.respelled(spelled)
        # On a personal store, a new name is far more likely a relative path.
        if not self.owner and not projects.is_known(self.state, digest(name)):
            return None
        seen = ProjectSeen(digest(name), "name", "")
        place = self._place(name, checkout=name, seen=seen, formers=[digest(spelled)])
        return replace(place, checkout=digest(spelled, self.owner), named_by_caller=True)

    def _named_by_environment(
        self, main: str, checkout: str, folder: Folder | None = None
    ) -> Workspace:
        """The project that `given_name` names, which also sees what this folder's project holds.

        The name is one process's, so neither it nor what it inherits is recorded.
        """
        name = remotes.given_name(self.given_name)
        at_path = self._last_at(main)
        mark = folders.clone_mark(folder) if folder else ""
        clones = self._digests(mark) if mark else ()
        before = projects.last_of(self.state, clones) if clones else at_path
        formers = [
            before.project if before else None,
            digest(remotes.host_and_path(self.given_name) or ""),
        ]
        if not projects.is_claimed(self.state, digest(main)):
            formers.append(digest(main))
        seen = ProjectSeen(digest(name), "name", "", turn=at_path.turn if at_path else 0)
        place = self._place(name, checkout, seen, formers, main)
        return replace(place, root=folder.checkout if folder else "", facts=(), clones=clones)

    def _place(
        self,
        name: str,
        checkout: str,
        seen: ProjectSeen,
        formers: Iterable[str | None],
        main: str = "",
        was: str | None = None,
    ) -> Workspace:
        """The workspace of the project `seen`, which inherits from those `formers` that are new to
        it.

        `was` is the project that this very folder has just ceased to be.
        """
        state, project = self.state, seen.project
        linked = projects.linked(state, project)
        inherited: list[str] = []
        for former in filter(None, formers):
            was_unlinked = projects.sees_directly(state, project, former) is False
            is_listed_twice = former in inherited
            is_seen_already = former in linked and former != was
            if was_unlinked or is_listed_twice or is_seen_already:
                continue
            if projects.holds_anything(state, former):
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
            facts=tuple(ProjectInherited(project, former) for former in inherited),
            formers=tuple(inherited),
            main_path="" if self.owner else main,
        )

    def _name_for_people(self, seen: ProjectSeen, main: str) -> str:
        return projects.name_of(self.state, seen.project) if seen.by in ("name", "remote") else main

    def _last_at(self, main: str) -> ProjectSeen | None:
        """The project that the log last saw at this path."""
        return projects.last_at(self.state, self._digests(main))

    def _digests(self, text: str) -> tuple[str, str]:
        """The two digests under which the log may have this caller's path or clone.

        The second has no owner, as in a log that was copied from a personal store.
        """
        return digest(text, self.owner), digest(text)


def _still_stands(seen: ProjectSeen, names: git_names.Names) -> bool:
    """Whether the repository's names agree with what the log saw of it."""
    name = names.given or names.remote
    return digest(name) == seen.project if name else seen.by in ("commit", "path")
