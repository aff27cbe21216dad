"""Calling tools, the same way in this process and over a wire."""

import json
import re
from dataclasses import dataclass

WORKSPACE = "/srv/app"
PLAN = "containerized_reasoning_mcp_"
UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass
class Answer:
    blocks: list
    failed: bool

    @property
    def text(self):
        return "\n".join(self.blocks)

    @property
    def value(self):
        """The first block: parsed if it is JSON."""
        try:
            return json.loads(self.blocks[0])
        except ValueError:
            return self.blocks[0]


class Calls:
    def send(self, tool, arguments):
        raise NotImplementedError

    def call(self, tool, /, **arguments):
        return self.send(tool, arguments)

    def ok(self, tool, /, **arguments):
        answer = self.send(tool, arguments)
        assert not answer.failed, answer.text
        return answer.value

    def refused(self, code, tool, /, **arguments):
        """Returns the error's message."""
        answer = self.send(tool, arguments)
        assert answer.failed, answer.text
        assert (answer.value["code"], answer.value["status"]) == (code, "failed"), answer.text
        return answer.value["error"]

    def cycle(self, tool, /, **arguments):
        return self.ok(tool, **{"workspace_path": WORKSPACE} | arguments)

    def open(self, task="A task", **more):
        arguments = {"task_description": task, "token_budget": 1000} | more
        return UUID.search(self.cycle("set_reasoning_budget", **arguments))[0]

    def search(self, query="anything", **more):
        return self.cycle("search_learnings", query=query, **more)

    def start(self, task="A task", workspace_path=WORKSPACE, **more):
        """Opens a ticket and does its research."""
        ticket = self.open(task, workspace_path=workspace_path, **more)
        self.search(task, reasoning_ticket_id=ticket, workspace_path=workspace_path)
        return ticket

    def reflect(self, ticket, learning="A lesson", outcome="success", **more):
        arguments = {"reasoning_ticket_id": ticket, "outcome": outcome, "learning": learning}
        return self.cycle("log_reasoning_reflection", **arguments | more)

    def learn(self, learning, task="A task", workspace_path=WORKSPACE, **more):
        """A whole cycle. Returns the ticket."""
        ticket = self.start(task, workspace_path)
        self.reflect(ticket, learning, workspace_path=workspace_path, **more)
        return ticket

    def remember(self, learning, **more):
        """Returns its id."""
        return self.cycle("remember", learning=learning, **more)["learning_id"]

    def found(self, query, **more):
        return [each["learning"] for each in self.search(query, **more)]

    def revert(self, ticket, **more):
        return self.cycle("revert_reasoning_transaction", reasoning_ticket_id=ticket, **more)

    def restore(self, ticket, **more):
        return self.cycle("restore_reasoning_transaction", reasoning_ticket_id=ticket, **more)

    def think(self, thought="A thought", **more):
        return self.send("think", step(thought, **more))

    def reason(self, thought="A thought", session_id="s", **more):
        return self.ok("advanced_reasoning", **step(thought, session_id=session_id, **more))

    def recall(self, query, **more):
        found = self.ok("query_reasoning_memory", query=query, **more)
        return [each["content"] for each in found["relatedMemories"]]

    def document(self, name, data=None, **more):
        given = {"name": name, "domain": "ops", "description": "A document", "data": data or {}}
        return self.ok("create_system_json", **given | more)


def step(thought="A thought", **more):
    """The arguments of `think`."""
    first = {"thought": thought, "thoughtNumber": 1, "totalThoughts": 2, "nextThoughtNeeded": True}
    return first | more
