"""Going through what a model proposes, with one key for each."""

from dataclasses import replace

from cli.common import access, terminal
from cli.common.consent import one_key
from cli.memory.learnings.changes import edited
from cli.memory.learnings.printing import say_detail, say_text
from journal.line import short_id
from server.learn.run import Quit, Run
from server.learnings.moving import MOVE
from server.learnings.proposals import Proposal
from server.refusal import Failure
from server.secrets import secrets

_REACH_BY_KEY = {"w": "everywhere", "t": "team"}


class Review:
    def __init__(self, *, asks: bool, prints: bool) -> None:
        self._asks, self._prints = asks, prints
        self.reaches: dict[str, str] = {}
        """By its text, the reach of each rule that the user wants beyond this project."""

    def decide(self, proposal: Proposal, number: int, total: int) -> Proposal | None:
        """What to keep of it. Raises `Quit`."""
        if self._prints:
            _show(proposal, number, total)
        while self._asks:
            key = _ask(proposal)
            if key in ("q", ""):
                terminal.note("Stopped. The rest stays unread. --yes keeps all without asking.")
                raise Quit
            if key == "s":
                return None
            if key == "e" and (own_words := _in_the_editor(proposal)):
                return own_words
            if key in _REACH_BY_KEY and proposal.rule:
                self.reaches[proposal.text] = _REACH_BY_KEY[key]
                return replace(proposal, read=True)
            if key in ("k", "r"):
                self._asks = key == "k"
                return replace(proposal, read=True)
        return proposal

    def move_rules(self, run: Run, store: str | None) -> None:
        """Give the saved rules the reach that the user chose, which `learn` itself may not."""
        for reach in _REACH_BY_KEY.values():
            ids = [
                saved.learning_id
                for saved in run.saved
                if self.reaches.get(saved.learning) == reach
            ]
            if ids:
                given = {"ids": ids, "to": reach, "workspace_path": run.folder}
                reply = access.call(store, MOVE, given)
                reply.or_raise(Failure)
                terminal.warn(reply.notes)


def _show(proposal: Proposal, number: int, total: int) -> None:
    terminal.say(f"\n{number} of {total}", bold=True)
    say_text(proposal.text, "Rule" if proposal.rule else "Learning")
    for quote in proposal.quotes:
        say_detail(f"{quote.at[:10]}, you: “{quote.text}”")
    if proposal.files:
        say_detail(f"files: {', '.join(proposal.files)}")
    for id_, text in proposal.supersedes.items():
        say_detail(f"replaces {short_id(id_)}: {text}", "yellow")
    if proposal.demoted:
        say_detail("proposed as a rule, but it has no word in common with yours", "yellow")
    if proposal.may_hold_everywhere:
        say_detail("it may hold everywhere, and not only in this project", "cyan")


def _ask(proposal: Proposal) -> str:
    keep = "[k]eep here, every[w]here, [t]eam" if proposal.rule else "[k]eep"
    return one_key(f"{keep}, [e]dit, [s]kip, keep the [r]est, [q]uit? ")


def _in_the_editor(proposal: Proposal) -> Proposal | None:
    """None if the editor failed, which is said."""
    try:
        text = secrets.mask(edited(proposal.text))[0]
    except Failure as failure:
        terminal.complain(str(failure))
        return None
    return replace(proposal, text=text, edited=True, read=True)
