"""A client with the server's whole pipeline in this process, on a real store."""

from journal.store import find_store
from projections import replay
from server.commands import theories
from server.pipeline.call import Client
from server.pipeline.pipeline import Pipeline, Settings
from server.tools.toolsets import Menu
from tests.support.calls import Answer, Calls


class Agent(Calls):
    def __init__(self, store, menu=None, **settings):
        self.pipeline = Pipeline(find_store(store), Settings(**settings))
        self.client = Client("test")
        self.menu = menu or Menu()

    def send(self, tool, arguments):
        request = self.menu.request(self.client, tool, arguments, self.pipeline.screening())
        reply = self.pipeline.run(self.client, request)
        return Answer(reply.blocks, reply.failed)

    def command(self, tool, input_=None, **arguments):
        reply = self.pipeline.call(self.client, tool, arguments, input_)
        return Answer(reply.blocks, reply.failed)

    def ingest(self, *rows):
        filled = [
            {"title": row["id"], "body": "A body", "tier": "hypothesis"} | row for row in rows
        ]
        read = theories.read_file(enumerate(filled, 1), screen=True)
        return self.command(theories.INGEST, read, file="rows.jsonl")

    def digest(self):
        return replay.digest(self.pipeline.recorder.current())

    def counts(self):
        return replay.counts(self.pipeline.recorder.current())

    def close(self):
        self.pipeline.close()
