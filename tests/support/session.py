"""An agent session in a client with hooks, in this process."""

from journal.store import find_store
from server.clients.client import all_clients
from server.hooks.command import notes
from server.hooks.input import HookInput
from tests.support.calls import WORKSPACE


class Session:
    """Each method returns what the hook says."""

    def __init__(self, store, id_="s1", at=WORKSPACE, agent_id=""):
        self.store, self.id, self.at, self.agent_id = store, id_, str(at), agent_id

    def hook(self, event, client="Claude Code", **more):
        [name] = [known.name for known in all_clients() if known.title == client]
        more |= {"client": client, "client_name": name}
        who = {"session_id": self.id, "agent_id": self.agent_id, "workspace_path": self.at}
        return notes(find_store(self.store), HookInput(event=event, **who, **more)).to_agent

    def start(self, *, reset=False):
        return self.hook("subagent-start" if self.agent_id else "session-start", reset=reset)

    def prompt(self, text):
        return self.hook("prompt", prompt=text)

    def read(self, *paths):
        return self.hook("tool", files=tuple(f"{self.at}/{each}" for each in paths))

    def fail(self, error):
        return self.hook("tool", error=error)

    def open(self, agent, /, task="Paint the fence", **more):
        """Opens a ticket as the tool hook would see it done, and returns the ticket."""
        ticket = agent.open(task, workspace_path=self.at, **more)
        self.hook("tool", ticket=ticket)
        return ticket

    def stop(self):
        return self.hook("stop")
