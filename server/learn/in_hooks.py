"""What the hooks do for `journal learn` as a session starts and ends."""

from contextlib import suppress

from journal.child import Child
from journal.store import Store
from server.hooks.input import HookInput
from server.learn import news, settings
from server.placing import session_notes


def note_provider(given: HookInput) -> None:
    """Note where the session goes. No transcript has the address, and the settings may change."""
    from server.clients.asking.model import model_of  # A session's end does not wait for these.
    from server.clients.asking.routes import Stays

    if model := model_of(given.client_name):
        with suppress(Stays):
            session_notes.add(given.session_id, model.provider_in_hook(given.workspace_path))


def tell_and_start(store: Store, given: HookInput, *, can_tell: bool) -> list[str]:
    """Give what it has saved in the background, and start it there if the user asked for that."""
    notices = news.take(store) if can_tell and given.event == "session-start" else []
    if settings.consent():
        Child("server.learn.background", store, given.workspace_path, detached=True)
    return notices
