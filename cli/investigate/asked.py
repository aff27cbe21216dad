"""What the user had typed, as text for a terminal."""

from collections.abc import Callable

from cli.common import access
from cli.common.terminal import say
from journal.line import short_id
from projections.state import State
from server.audit.asked import Asked, Prompt, Transcripts, Turn
from server.text.display import counted, one_line, when
from server.text.quoting import quoted

_CHARACTERS, _FULL_CHARACTERS = 300, 10_000


def transcripts_for_the_caller(state: State, store: str | None) -> Transcripts:
    """An agent gets only its own project's words, since all that it reads goes to its provider."""
    if not access.client().agents_shell:
        return Transcripts()
    return Transcripts(only_of=access.workspace_in(state, ".", store).linked)


def say_asked(
    asked: Asked, margin: str, most: int | None, describe: Callable[[Turn], str], *, full: bool
) -> None:
    """The `most` turns with the most lines, oldest first. `describe` words a turn's work."""
    largest = sorted(asked.turns, key=lambda turn: -sum(map(len, turn.lines.values())))[:most]
    prompts = [turn.prompt for turn in largest]
    for turn in asked.turns:
        if turn in largest:
            if turn.before and turn.before not in prompts:
                _say_prompt(turn.before, "", margin, full)
            _say_prompt(turn.prompt, describe(turn), margin, full)
    if rest := len(asked.turns) - len(largest):
        say(f"{margin}and {counted(rest, 'more turn')}; --json lists them")
    for session in asked.without_transcript:
        say(f"{margin}asked: not known, as this machine has no transcript of {short_id(session)}")


def _say_prompt(prompt: Prompt, work: str, margin: str, full: bool) -> None:
    heading = "asked by a script" if prompt.by_a_script else "asked"
    if prompt.at:
        heading += f" at {when(prompt.at)}"
    say(margin + one_line(f"{heading}, before {work}" if work else heading, 200))
    say(f"{margin}  {quoted(prompt.text, _FULL_CHARACTERS if full else _CHARACTERS)}")
