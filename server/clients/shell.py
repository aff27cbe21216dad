"""Whether a command is run by an agent, as its client's variables show.

This stops accidents. A process that clears the variables passes for a person.
"""

import os

from server.clients.client import all_clients


def variables() -> set[str]:
    """All that mark an agent's shell."""
    marks: set[str] = set()
    for client in all_clients():
        marks.update(client.shell_variables, [client.shared_shell_variable])
    return marks - {""}


def agent() -> tuple[str, str] | None:
    """The client's name and the variable that shows it, or None for a person."""
    clients = all_clients()
    marks = [(client, variable) for client in clients for variable in client.shell_variables]
    if not (os.isatty(0) or os.isatty(2)):
        marks += [(client, client.shared_shell_variable) for client in clients]
    for client, variable in marks:
        if variable and os.environ.get(variable):
            return client.shell_name or client.name, variable
    return None


def caller_name(client: str) -> str:
    """The `client` in the events of a command that this client's agent has run."""
    return f"{client} shell"


def is_a_callers_name(name: str) -> bool:
    """Whether an event's `client` says that an agent ran the command."""
    return name.endswith(caller_name(""))
