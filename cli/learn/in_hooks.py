"""What the hooks do for `journal learn` as a session starts and ends."""

from contextlib import suppress

from cli import learn_settings
from cli.learn import clients, news
from cli.transcripts import session_notes
from journal.child import Child
from journal.store import Store
from server.hooks.input import HookInput


def note_provider(client: str, given: HookInput) -> None:
    """No transcript has its provider's address, and the settings may change or go."""
    if client in clients.MODULES:
        from cli.learn.routes import Stays

        with suppress(Stays):
            provider = clients.named(client).provider_in_hook(given.workspace_path)
            session_notes.add(given.session_id, provider)


def tell_and_start(store: Store, given: HookInput, *, can_tell: bool) -> list[str]:
    """Give what it has saved in the background, and start it there if the user asked for that."""
    notices = news.take(store) if can_tell and given.event == "session-start" else []
    if learn_settings.consent():
        Child("cli.learn.background", store, given.workspace_path, detached=True)
    return notices
