"""The tokens that `journal serve --http` asks for."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.common import access, options, terminal
from journal.store import find_store
from server.secrets.secrets import looks_secret
from server.text import display

if TYPE_CHECKING:
    from server.transports.tokens import Token, Tokens

app = typer.Typer(
    help="Make, list and revoke the tokens for HTTP.", no_args_is_help=True, rich_markup_mode=None
)
Name = Annotated[str, typer.Argument(metavar="NAME", help="Who holds it, as the audit will say.")]


@app.command()
def create(
    name: Name,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Offer its holder only the tools that read.")
    ] = False,
    store: options.Store = None,
    as_json: options.Json = False,
) -> None:
    """Make a token and print it, once. Only its digest is kept.

    From the first token on, the store's HTTP server asks for one, on loopback too.

    \b
    Examples:
      journal tokens create ci
      journal tokens create dashboard --read-only
    """
    access.owner_only("tokens create")
    from server.transports.tokens import NAME

    if not NAME.fullmatch(name) or looks_secret(name):
        raise typer.BadParameter(
            "A name has 1 to 64 letters, digits, dots, hyphens or underscores, starts with a "
            "letter or digit, and is not a secret."
        )
    token, secret = _tokens(store).create(name, read_only=read_only)
    if as_json:
        terminal.say_json(_as_json(token) | {"token": secret})
    else:
        terminal.say(secret)
        terminal.note(f"That is the {_access(token)} token of {name}. It is not shown again.")


@app.command("list")
def list_(store: options.Store = None, as_json: options.Json = False) -> None:
    """List the tokens, revoked ones too.

    \b
    Example:
      journal tokens list --json
    """
    tokens = _tokens(store).every()
    if as_json:
        terminal.say_json([_as_json(token) for token in tokens])
    elif not tokens:
        terminal.say("There are no tokens. `journal tokens create NAME` makes one.")
    else:
        rows = [
            (
                token.name,
                _access(token),
                token.actor,
                display.when(token.created),
                token.revoked and display.when(token.revoked),
            )
            for token in tokens
        ]
        terminal.table(("name", "access", "actor", "created", "revoked"), rows)


@app.command()
def revoke(name: Name, store: options.Store = None, as_json: options.Json = False) -> None:
    """Revoke a token. A running server turns it away from its next request.

    \b
    Example:
      journal tokens revoke ci
    """
    access.owner_only("tokens revoke")
    token = _tokens(store).revoke(name)
    if as_json:
        terminal.say_json(_as_json(token))
    else:
        terminal.say(f"The token of {name} is revoked.")


def _tokens(store: str | None) -> "Tokens":
    from server.transports.tokens import Tokens

    return Tokens(find_store(store).folder)


def _access(token: "Token") -> str:
    return "read-only" if token.read_only else "read-write"


def _as_json(token: "Token") -> dict[str, Any]:
    return {
        key: getattr(token, key) for key in ("name", "actor", "read_only", "created", "revoked")
    }
