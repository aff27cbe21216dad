"""The group of commands."""

import typer

from cli.memory.learnings import changes, listing, markdown, review

app = typer.Typer(rich_markup_mode=None)
app.callback(invoke_without_command=True)(listing.learnings)
for _command in (
    changes.add,
    changes.correct,
    changes.forget,
    changes.restore,
    changes.pin,
    changes.unpin,
    changes.rule,
    changes.share,
    review.review,
    review.confirm,
    markdown.export,
    markdown.undo_import,
):
    app.command()(_command)
