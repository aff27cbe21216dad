"""The plugin that starts our hooks in a client which takes no list of them."""

import json
import re
from contextlib import suppress
from pathlib import Path

from server.clients import launch
from server.clients.dialect import Dialect
from server.clients.setup.edited_file import EditedFile, Unsafe

_COMMAND = re.compile(r"^const COMMAND = (\[.*\]);$", re.MULTILINE)


class Plugin(EditedFile):
    """A file that is all ours. It has the methods of `HookEntries`."""

    def __init__(self, path: Path, dialect: Dialect) -> None:
        super().__init__(path)
        self._dialect = dialect

    @staticmethod
    def snippet(path: Path, dialect: Dialect, store: str) -> str:
        return _source(dialect, launch.command("hook", "--store", store, *dialect.flags()))

    def commands(self) -> list[list[str]]:
        """Its one command, to which it adds each event."""
        if line := _COMMAND.search(self.text):
            with suppress(ValueError):
                words = [str(word) for word in json.loads(line[1])]
                if launch.arguments_of(words, "hook") is not None:
                    return [words]
        return []

    def has_others(self) -> bool:
        return bool(self.text.strip()) and not self.commands()

    def lacks(self) -> str:
        is_current = any(self.text == _source(self._dialect, words) for words in self.commands())
        return "" if is_current else "this release's hooks"

    def switched_off_by(self) -> str:
        return ""

    def install(self, store: str, *, only_update: bool) -> None:
        if only_update and not self.commands():
            return
        if self.has_others():
            raise Unsafe("It is another plugin. Rename that one.")
        self.text = self.snippet(self.path, self._dialect, store)

    def uninstall(self) -> None:
        if self.commands():
            self.text = ""

    def save(self) -> Path | None:
        """Once it is empty, the file goes."""
        backup = super().save()
        if not self.text:
            self.path.unlink()
        return backup


def _source(dialect: Dialect, words: list[str]) -> str:
    line = f"const COMMAND = {json.dumps(words)};"
    return _COMMAND.sub(lambda _: line, Path(dialect.plugin).read_text("utf-8"))
