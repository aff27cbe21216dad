"""A real PostgreSQL of our own, on loopback, in a temporary folder."""

import atexit
import glob
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tests.support.needs import unavailable

PASSWORD = "Zq7-not-for-any-log"
# A commit that the journal does not make synchronous is lost when this server is killed.
CARELESS = {"fsync": "off", "synchronous_commit": "off", "wal_writer_delay": "10s"}
MADE = []
"""Every database that `database` has returned in this process."""


def programs():
    """The folder of the server's programs, which Debian keeps off the PATH."""
    if os.name != "posix":
        return None
    found = [*sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb")), shutil.which("initdb")]
    return next((Path(each).resolve().parent for each in reversed(found) if each), None)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass(frozen=True)
class Database:
    port: int
    name: str

    def url(self, role="owner", port=None):
        return f"postgresql://{role}:{PASSWORD}@127.0.0.1:{port or self.port}/{self.name}"

    def connect(self):
        import psycopg

        return psycopg.connect(self.url(), autocommit=True)

    def sql(self, query, *values):
        with self.connect() as connection:
            cursor = connection.execute(query, values or None)
            return cursor.fetchall() if cursor.description else None

    def log_urls(self):
        """One for each schema that holds a log."""
        rows = self.sql("SELECT schemaname FROM pg_tables WHERE tablename = 'journal_events'")
        return [f"{self.url()}?options=-csearch_path%3D{schema}" for (schema,) in rows]


class Cluster:
    """Its roles are `owner`, who may do anything, and `agent`, who may do what is granted."""

    def __init__(self, settings, parent=None):
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="journal-postgres-", dir=parent))
        self._names = itertools.count(1)
        self._user = _unprivileged_user()
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, self._user)
        flags = ["--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256"]
        self._run("initdb", "--username=owner", "--pwfile=password", *flags)
        own = {"port": self.port, "listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        with (self._folder / "data" / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in (own | settings).items())
        self.start()
        role = f"CREATE ROLE agent LOGIN PASSWORD '{PASSWORD}'"
        self._administer(f"SET synchronous_commit = on; {role}")

    def database(self):
        name = f"journal_{next(self._names)}"
        self._administer(f"CREATE DATABASE {name}")
        return Database(self.port, name)

    def start(self):
        self._run("pg_ctl", "start", "--wait", "--log=server.log")

    def kill(self):
        """As a crash would: no checkpoint, and recovery at the next start."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def close(self):
        if (self._folder / "data" / "postmaster.pid").exists():
            self.kill()
        shutil.rmtree(self._folder)

    def _administer(self, command):
        Database(self.port, "postgres").sql(command)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [programs() / program, "--pgdata=data", *arguments],
            cwd=self._folder,
            user=self._user,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + done.stderr


def _unprivileged_user():
    """PostgreSQL refuses to run as root."""
    return "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


@cache
def _started():
    started = Cluster(CARELESS)
    atexit.register(started.close)
    return started


def cluster():
    """The one that this process's tests share. A test that kills it starts it again."""
    if programs() is None:
        unavailable("PostgreSQL is not installed (on Debian: apt-get install postgresql).")
    return _started()


def database():
    MADE.append(cluster().database())
    return MADE[-1]


@contextmanager
def pooled(database, connections):
    """The database, as reached through a PgBouncer of our own that pools by transaction."""
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    if program is None:
        unavailable("PgBouncer is not installed (on Debian: apt-get install pgbouncer).")
    port = free_port()
    target = f"host=127.0.0.1 port={database.port} user=owner password={PASSWORD}"
    with tempfile.NamedTemporaryFile("w", suffix=".ini") as config:
        os.chmod(config.name, 0o644)
        config.write(
            f"[databases]\n{database.name} = {target}\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"
            f"listen_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = transaction\ndefault_pool_size = {connections}\n"
        )
        config.flush()
        words = [program, "--quiet", config.name]
        with subprocess.Popen(words, user=_unprivileged_user(), env={}) as process:
            try:
                while process.poll() is None and not _listens(port):
                    time.sleep(0.02)
                yield Database(port, database.name)
            finally:
                process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
