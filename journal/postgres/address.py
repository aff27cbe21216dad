"""Reading a database's URL. Nothing that leaves here for a message or a path holds its password."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from journal.errors import JournalError

# Without these, a network that drops packets would hang a call for a quarter of an hour.
_UNLESS_GIVEN = {
    "application_name": "reasoning-journal",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "25000",
}
# The role is among them because it can choose the schema.
_WHICH_LOG = ("service", "host", "hostaddr", "port", "dbname", "user", "options")


@dataclass(frozen=True)
class Address:
    parameters: dict[str, Any] = field(repr=False)
    label: str
    key: str
    """Names this log's local folder. A new password does not change it."""


def parse(url: str) -> Address:
    given = _parameters(url)
    # What the URL leaves out, libpq takes from PGHOST and its like.
    defaults = psycopg.pq.Conninfo.get_defaults()
    known = {
        each.keyword.decode(): each.val.decode(errors="replace") for each in defaults if each.val
    } | given
    user, host, port, name = (known.get(key, "") for key in ("user", "host", "port", "dbname"))
    which = "\0".join(known.get(key, "") for key in _WHICH_LOG)
    label = f"postgresql://{user}@{f'[{host}]' if ':' in host else host}:{port}/{name or user}"
    return Address(_UNLESS_GIVEN | given, label, sha256(which.encode()).hexdigest()[:24])


def _parameters(url: str) -> dict[str, Any]:
    scheme, _, rest = url.partition("://")
    credentials, at, place = rest.partition("@")
    try:
        # libpq would take the rest of such a password for the host, and quote it in its errors.
        if not (at and ("@" in place or "/" in credentials)):
            return conninfo_to_dict(f"{scheme.lower()}://{rest}")
    except (psycopg.Error, UnicodeError):
        pass  # Its message quotes the URL.
    raise JournalError(
        "The database URL cannot be read.",
        "Write postgresql://USER@HOST:PORT/DATABASE, with the "
        "password in ~/.pgpass or PGPASSWORD, or after USER: with any @, /, & or % in it "
        "percent-encoded.",
    )
