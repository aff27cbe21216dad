"""Every limit that a user can meet."""

TEXT_BYTES = 256 * 1024
CALL_BYTES = 1024 * 1024
DEPTH = 64
LIST_ITEMS = 1000
NAME_CHARACTERS = 128
# The largest whole number that every JSON reader keeps exactly.
INTEGER = 2**53 - 1
SUMMARY_CHARACTERS = 2000
# A call at its limit still fits when a client escapes every character as \uXXXX.
MESSAGE_BYTES = 8 * CALL_BYTES
# Masking secrets can lengthen a call; no event that we write comes near this.
LINE_BYTES = 32 * CALL_BYTES
REPLY_BYTES = 10_000
RESULTS = 100
SEGMENT_BYTES = 64 * 1024 * 1024
LOCK_SECONDS = 10.0
# For checking citations, and for each look at a repository that an event records.
CHECK_SECONDS = 0.5
RECORD_SECONDS = 2.0
# Citing a function may take a search of every file in the checkout.
CITE_SECONDS = 20.0
# A ticket that changed more files than this says little about what its learning concerns.
CHANGED_FILES = 10
# How long a rebuild may show no progress before another process takes it over.
STALL_SECONDS = 10.0
# For the answer to one statement, beyond any wait for the lock.
DATABASE_SECONDS = 15.0
HTTP_REQUESTS_A_SECOND = 50
HTTP_REQUESTS_AT_ONCE = 32
HTTP_BODY_SECONDS = 30.0
LEARNING_FILES = 100
# Of the pins and rules that one session is told, which is about 4,000 tokens, and of one of them.
STANDING_BYTES, STANDING_LINE_BYTES = 16_000, 4000
FEED_BYTES = 64 * 1024 * 1024
# Of one project at one target.
FEEDS = 500
# For one git command that carries feeds, and for another sync to end.
SYNC_GIT_SECONDS, SYNC_WAIT_SECONDS = 120.0, 300.0
QUOTE_CHARACTERS = 1000
BYTES_A_TOKEN = 4


def tokens(text: str) -> int:
    """An estimate of how many tokens a model counts in the text, rounded up."""
    return (len(text.encode()) + BYTES_A_TOKEN - 1) // BYTES_A_TOKEN
