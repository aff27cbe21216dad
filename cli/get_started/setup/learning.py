"""`journal setup --learn` and `--no-learn`."""

from cli.common import access, terminal
from server.clients.asking.failures import ModelError
from server.clients.asking.model import all_models
from server.learn import background, models, settings
from server.refusal import Failure


def switch(*, on: bool, command: str | None, as_json: bool) -> None:
    if on:
        access.owner_only("setup --learn")
        try:
            located = None if command is None else models.located(command)
        except ModelError as error:
            raise Failure(str(error)) from None
        settings.give(settings.Consent(located))
    else:
        settings.withdraw()
    if as_json:
        terminal.say_json({"learn": on, "with": command, "tokens_a_day": settings.DAY_TOKENS})
    elif on:
        to = "the provider that each conversation went to, through its client and under your login"
        if command:
            to = f"`{command}`, in every project and whichever provider they went to"
        terminal.paragraph(
            f"Learning in the background is on. Once {background.ENOUGH_SESSIONS} sessions of a "
            "project are new, or a few long ones, what you typed there, a little of the agent's "
            f"answers and the project's saved learnings are sent to {to}. Secrets are masked, and "
            f"at most {settings.DAY_TOKENS:,} tokens are sent a day. The hooks start it, "
            "and the next session says what was saved."
        )
        for model in all_models():
            if not command and (advice := model.advice_for_the_background()):
                terminal.paragraph(advice)
        terminal.say("To see what would be sent: journal learn --dry-run")
        terminal.say("To turn it off: journal setup --no-learn")
    else:
        terminal.say("Learning in the background is off.")
