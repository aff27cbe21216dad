"""Writing a log with no server above it, for the tests of the log itself."""

from hashlib import sha256

from journal import reader
from journal.facts.log import BodyRedacted
from journal.files.log import FileLog
from journal.line import START, Draft, encode_body, frame, new_salt
from journal.redaction import mask

TS = "2026-01-02T03:04:05.000000Z"


class Scribe:
    def __init__(self, root, **options):
        self.root = root
        self.log = FileLog(root, **options)

    def batch(self, *texts, facts=()):
        drafts = [Draft("a", "think", "ok", encode_body({"text": each}), facts) for each in texts]
        with self.log.locked(10):
            tip = next((event.position for event in reader.newest_first(self.log)), START)
            return self.log.append(tip, frame(drafts, tip, TS))

    def write(self, *texts):
        return [self.batch(text)[0] for text in texts]

    def redact(self, seq, secret, *, finish=True):
        event = next(each for each in reader.events(self.log) if each.head.seq == seq)
        start, salt = event.raw_body.index(secret.encode()), new_salt()
        ranges = [(start, start + len(secret))]
        digest = sha256(mask.masked_body(event.raw_body, salt, ranges)).hexdigest()
        fact = BodyRedacted(seq, digest, salt, ranges)
        self.batch("redact", facts=[fact])
        if finish:
            mask.finish(self.log, [(event, fact)])

    def texts(self):
        return [event.body.get("text") for event in reader.events(self.log)]

    def stored(self):
        return b"".join(path.read_bytes() for path in self.log.paths())
