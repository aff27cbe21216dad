"""The group of commands."""

import typer

from cli.memory.rules import changes, listing, write

app = typer.Typer(rich_markup_mode=None)
app.callback(invoke_without_command=True)(listing.rules)
for _command in (changes.add, changes.move, changes.forget, write.write):
    app.command()(_command)
