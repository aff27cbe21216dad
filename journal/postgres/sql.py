"""All that is said to the database. The table is found through the session's search_path.

No lock, setting or prepared statement outlives its transaction. So nothing is left behind on a
connection that a pooler hands to another client.
"""

from journal.line import NO_HASH

TABLE = "journal_events"
PAGE_BYTES = 4 * 1024 * 1024
IDLE_HOLDER_SECONDS = 60
_START_BYTES = len(f'{{"hash":"{NO_HASH}')
# Advisory locks share one space in a database: ours are "JRNL", then the table's own number.
_LOCK_SPACE = 0x4A524E4C << 32

EXISTS = f"SELECT to_regclass('{TABLE}') IS NOT NULL"
# One transaction, which servers that start together take in turn.
CREATE = f"""
SELECT pg_advisory_xact_lock({_LOCK_SPACE});
DO $$ BEGIN
    CREATE TABLE {TABLE} (seq bigint PRIMARY KEY, line bytea NOT NULL, rewritten bigint);
    CREATE INDEX ON {TABLE} (rewritten) WHERE rewritten IS NOT NULL;
EXCEPTION WHEN duplicate_table THEN NULL;
END $$
"""
MAY_UPDATE = f"SELECT has_table_privilege('{TABLE}', 'UPDATE')"
MAY_APPEND = f"""
SELECT has_table_privilege('{TABLE}', 'INSERT'), current_setting('transaction_read_only') = 'off'
"""

_REWRITES = f"(SELECT coalesce(max(rewritten), 0) FROM {TABLE})"
_LAST = f"(SELECT coalesce(max(seq), 0) FROM {TABLE})"
REWRITES = f"SELECT {_REWRITES}"


def take_lock(milliseconds: int) -> str:
    """Begins a transaction. The last statement's row tells it from any other.

    A holder that stops, such as a suspended process, is cut off and cannot keep a team waiting.
    """
    return f"""BEGIN ISOLATION LEVEL READ COMMITTED;
        SET LOCAL lock_timeout = {milliseconds:d};
        SET LOCAL idle_in_transaction_session_timeout = '{IDLE_HOLDER_SECONDS}s';
        SELECT set_config('synchronous_commit', 'on', true)
         WHERE current_setting('synchronous_commit') = 'off';
        SELECT pg_backend_pid(), extract(epoch FROM now())::text
          FROM pg_advisory_xact_lock({_LOCK_SPACE} + '{TABLE}'::regclass::oid::bigint)"""


def start_of(seq: int) -> str:
    line = f"SELECT substring(line FOR {_START_BYTES}) FROM {TABLE} WHERE seq = {seq:d}"
    return f"SELECT {_REWRITES}, ({line})"


def page(first: int, count: int, *, backward: bool = False) -> str:
    """Up to `count` rows from seq `first` on. Past the page's bytes, a row lacks its line."""
    comparison, order = ("<=", "DESC") if backward else (">=", "ASC")
    return f"""
        SELECT seq, CASE WHEN sum(octet_length(line)) OVER so_far - octet_length(line)
                              < {PAGE_BYTES} THEN line END
          FROM (SELECT seq, line FROM {TABLE} WHERE seq {comparison} {first:d}
                 ORDER BY seq {order} LIMIT {count:d}) AS page
        WINDOW so_far AS (ORDER BY seq {order} ROWS UNBOUNDED PRECEDING) ORDER BY seq {order}"""


def glance(first: int, count: int) -> str:
    """As `page`, and quicker to plan, for use under the lock: any long row lacks its line."""
    return f"""
        SELECT seq, CASE WHEN octet_length(line) < {PAGE_BYTES // count} THEN line END
          FROM {TABLE} WHERE seq >= {first:d} ORDER BY seq LIMIT {count:d}"""


def append_one(seq: int, line: bytes, after: int) -> str:
    """Without parameters, so that the commit can go in the same round trip."""
    return f"""
        INSERT INTO {TABLE} (seq, line) SELECT {seq:d}, decode('{line.hex()}', 'hex')
         WHERE {_LAST} = {after:d}; COMMIT"""


APPEND = f"""
INSERT INTO {TABLE} (seq, line) SELECT * FROM unnest(%b::bigint[], %b::bytea[])
 WHERE {_LAST} = %b::bigint
"""
REWRITE = f"""
UPDATE {TABLE} SET line = new.line, rewritten = {_REWRITES} + 1
  FROM unnest(%b::bigint[], %b::bytea[]) AS new (seq, line) WHERE {TABLE}.seq = new.seq
"""
END_IF_IDLE = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
 WHERE pid = %s AND extract(epoch FROM xact_start)::text = %s AND state LIKE 'idle%%'
"""
