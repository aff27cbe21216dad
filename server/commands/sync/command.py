"""What `journal sync` and its subcommands do."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from journal.facts import Fact
from journal.facts.projects import ProjectInherited
from journal.feeds import keys
from journal.store import Store
from projections.state import State
from server.arguments.shapes import Arguments, Id
from server.call import Tool
from server.commands.sync import installation, merging, shares
from server.commands.sync.exchange import Exchange, Report
from server.commands.sync.merging import Intake
from server.commands.sync.outgoing import Outgoing
from server.commands.sync.session import Session
from server.commands.sync.shares import Share


class Sharing(Arguments, kw_only=True, frozen=True):
    target: str
    workspace_path: Id | None = None
    project: str | None = None


# These change no state. They are on record, and the first also records what the project was before.
_ADD = Tool("sync add", "", Sharing, attaches=False)
_REMOVE = Tool("sync remove", "", Sharing, attaches=False)


def sync(
    store: Store,
    *,
    dry_run: bool = False,
    prompts: bool = False,
    only: Callable[[Share], bool] = lambda share: True,
) -> list[Report]:
    if not shares.listed(store):
        return []
    with shares.locked(store):
        chosen = list(filter(only, shares.listed(store)))
        if not chosen:
            return []
        with closing(Session(store, dry_run=dry_run, prompts=prompts)) as session:
            exchanges = [Exchange(session, each) for each in chosen]
            for exchange in exchanges:
                exchange.take_in()
            return [exchange.publish() for exchange in exchanges]


def preview(state: State, share: Share, unrecorded: Sequence[Fact]) -> Counter[str]:
    """What a first sync would publish. `add` is about to record these facts of the project."""
    former = (each.former for each in unrecorded if isinstance(each, ProjectInherited))
    projects = [share.project, *former]
    own = {
        id_: said
        for each in projects
        for id_, said in merging.plan(state, Intake(each), uuid4).own.items()
    }
    outgoing = Outgoing(state, projects, share.root)
    list(outgoing.news(None, own))
    return outgoing.counts


def add(store: Store, share: Share, workspace_path: str | None) -> None:
    """Adding one again changes only its address, its checkout and `auto`."""
    with shares.locked(store), closing(Session(store)) as session:
        if share.address.kind == "folder":
            with installation.writing(folder := Path(share.address.place)):
                folder.mkdir(exist_ok=True)
        session.call(_ADD, {"target": share.address.label, "workspace_path": workspace_path})
        for kept in shares.listed(store):
            if shares.folder(store, kept) == shares.folder(store, share):
                kept.address, kept.root, kept.auto = share.address, share.root, share.auto
                share = kept
        shares.claim(store)
        shares.save(store, share)


def remove(store: Store, share: Share) -> None:
    with shares.locked(store), closing(Session(store)) as session:
        session.call(_REMOVE, {"target": share.address.label, "project": share.name})
        shares.remove(store, share)


def withdraw(store: Store, name: str, key: str, *, dry_run: bool) -> Counter[str]:
    """Make it as if nothing had been taken from this key. Returns what had come from it."""
    with shares.locked(store), closing(Session(store, dry_run=dry_run)) as session:
        return session.merge(Intake(withdraw=keys.writer_of(key)), untrusted=name)
