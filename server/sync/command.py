"""What `journal sync` and its subcommands do."""

import os
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from journal.facts.projects import ProjectInherited
from journal.feeds import keys
from journal.store import Store
from projections import projects
from projections.learnings import learnings
from projections.snapshot import answer_even_if_new
from projections.state import State
from server.arguments.shapes import Arguments, Id
from server.callers.workspace import Workspace
from server.pipeline.call import Call, Command, Decision
from server.sync import git, installation, merging, separation, shares
from server.sync.exchange import Exchange, Report, target_of
from server.sync.gate import gate_of
from server.sync.installation import SyncError
from server.sync.merging import Intake
from server.sync.outgoing import Outgoing
from server.sync.own_feed import OwnFeed
from server.sync.session import SyncSession
from server.sync.shares import Share


class Sharing(Arguments, kw_only=True, frozen=True):
    target: str
    workspace_path: Id | None = None
    project: str | None = None


def _inherit(call: Call[Share], args: Sharing) -> Decision:
    """A name from a variable inherits nothing, until the owner shares what its folder knew."""
    formers = call.place.formers if call.observed.included else ()
    facts = (ProjectInherited(call.place.project, each) for each in formers)
    return Decision([each for each in facts if each not in call.place.facts])


# Shares are settings. These put a change on record, with what the project was before.
_ADD = Command("sync add", Sharing, _inherit)
_REMOVE = Command("sync remove", Sharing)


def sync(
    store: Store,
    *,
    dry_run: bool = False,
    prompts: bool = False,
    watched: bool = False,
    only: Callable[[Share], bool] = lambda share: True,
) -> list[Report]:
    if not shares.listed(store):
        return []
    with shares.locked(store):
        chosen = list(filter(only, shares.listed(store)))
        if not chosen:
            return []
        with closing(SyncSession(store, dry_run=dry_run, prompts=prompts)) as session:
            exchanges = [Exchange(session, each) for each in chosen]
            for exchange in exchanges:
                exchange.take_in()
            return [exchange.publish(watched=watched) for exchange in exchanges]


def preview(state: State, share: Share, place: Workspace | None) -> Counter[str]:
    """What a first sync would publish, once `add` has recorded what `place` knows."""
    gate = gate_of(state, share, place)
    merged = [share.project] if share.is_mine else gate.scopes
    plans = (merging.plan(state, Intake(project), uuid4) for project in merged)
    outgoing = Outgoing(state, gate)
    list(outgoing.news(None, {id_: said for each in plans for id_, said in each.own.items()}))
    return outgoing.counts


def inherited(state: State, share: Share, place: Workspace | None) -> dict[str, list[str]]:
    """The ids that go only if the owner says so, by where they were written."""
    found: dict[str, list[str]] = {}
    for each in gate_of(state, share, place).inherited():
        origin = projects.name_of(state, each.scope or "")
        if projects.is_path(origin):  # Clones without a remote are one project.
            origin = learnings.workspace(state, each)
        found.setdefault(origin, []).append(each.id)
    return found


def check_target(store: Store, share: Share, here: str) -> None:
    """Raise if the target would put what is the owner's alone where a team can read it."""
    if share.is_mine and store.shared:
        raise SyncError(
            "A shared log is the same on all your machines already. Set REASONING_USER alike on "
            "each, and your rules follow you."
        )
    separation.check_against_shares(share)
    if share.is_mine:
        answer_even_if_new(store, lambda state: separation.check_against_projects(state, share))
        answer_even_if_new(
            store, lambda state: separation.check_against_checkouts(state, share, here)
        )
    # A repository elsewhere is not asked before the first sync.
    if os.path.isdir(share.address.place):
        separation.check_against_feeds(share, target_of(store, share, prompts=False))


def included(store: Store, share: Share) -> list[str]:
    """What an earlier `add` of the same target took along."""
    same = (
        e for e in shares.listed(store) if shares.folder(store, e) == shares.folder(store, share)
    )
    return [id_ for each in same for id_ in each.included]


def add(store: Store, share: Share, workspace_path: str | None) -> None:
    """Adding one again changes only its address, its checkout, `auto` and `included`."""
    with shares.locked(store), closing(SyncSession(store)) as session:
        if share.address.kind == "folder":
            with installation.writing(folder := Path(share.address.place)):
                folder.mkdir(exist_ok=True)
        session.call(_ADD, {"target": share.address.label, "workspace_path": workspace_path}, share)
        for kept in shares.listed(store):
            if shares.folder(store, kept) == shares.folder(store, share):
                kept.address, kept.root, kept.auto = share.address, share.root, share.auto
                kept.included = share.included
                share = kept
        shares.claim(store)
        shares.save(store, share)


def remove(store: Store, share: Share) -> None:
    with shares.locked(store), closing(SyncSession(store)) as session:
        session.call(_REMOVE, {"target": share.address.label, "project": share.name})
        OwnFeed(session, share).redo_redactions()
        shares.remove(store, share)


def withdraw(store: Store, name: str, key: str, *, dry_run: bool) -> Counter[str]:
    """Make it as if nothing had been taken from this key. Returns what had come from it."""
    with shares.locked(store), closing(SyncSession(store, dry_run=dry_run)) as session:
        return session.merge(Intake(withdraw=keys.writer_of(key)), untrusted=name)


def follow_redaction(store: Store) -> None:
    """Take a secret that was just masked out of sync's own files. No target is asked."""
    if shares.listed(store):
        with shares.locked(store), closing(SyncSession(store)) as session:
            for share in shares.listed(store):
                shares.delete(shares.folder(store, share) / git.MIRROR)
                OwnFeed(session, share).redact()
