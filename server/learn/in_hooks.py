"""What the hooks do for `journal learn` as a session starts and ends."""

from contextlib import suppress

from journal.child import Child
from journal.store import Store
from server.clients import known
from server.hooks.input import HookInput
from server.learn import news, settings
from server.placing import session_notes


def note_provider(client: str, given: HookInput) -> None:
    """No transcript has its provider's address, and the settings may change or go."""
    if client in known.MODULES:
        from server.clients.asking.routes import Stays

        with suppress(Stays):
            provider = known.named(client).provider_in_hook(given.workspace_path)
            session_notes.add(given.session_id, provider)


def tell_and_start(store: Store, given: HookInput, *, can_tell: bool) -> list[str]:
    """Give what it has saved in the background, and start it there if the user asked for that."""
    notices = news.take(store) if can_tell and given.event == "session-start" else []
    if settings.consent():
        Child("server.learn.background", store, given.workspace_path, detached=True)
    return notices
