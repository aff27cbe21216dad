"""advanced-reasoning-mcp: a JSON file for each library, and one for each document."""

import re
from pathlib import Path
from typing import Any

from server.importing import entries
from server.importing.sources import records
from server.importing.sources.records import Record
from server.importing.staging import Staging, moment_of

SOURCE = "advanced-reasoning-mcp"
DOCUMENTS = "system_json"
_TIME_IN_ID = re.compile(r"_([0-9]{13})(?:_|$)")
_SLUG = re.compile(r"[A-Za-z0-9_-]+")


def is_library(value: Any) -> bool:
    keys = set(value) if isinstance(value, dict) else set()
    return "nodes" in keys and bool(keys & {"sessions", "libraryName"})


def is_document(value: Any) -> bool:
    keys = set(value) if isinstance(value, dict) else set()
    return {"name", "data"} <= keys and bool(keys & {"domain", "searchable_content"})


def read_folder(staging: Staging, folder: Path) -> bool:
    """Stage its libraries and documents. Returns whether it has any."""
    recognised = False
    for path in (*_json_files(folder), *_json_files(folder / DOCUMENTS)):
        where = path.relative_to(folder).as_posix()
        value = records.load(staging, path, where)
        if is_library(value) or is_document(value):
            read_file(staging, value, where)
            recognised = True
        elif value is not None:
            staging.skip(where, "It is neither a library nor a document.")
    return recognised


def _json_files(folder: Path) -> list[Path]:
    """Its JSON files. `glob` would pass over a folder that it may not read, and say nothing."""
    found = sorted(folder.iterdir()) if folder.is_dir() else []
    # macOS leaves a ._ twin beside each file that it copies to another file system.
    return [path for path in found if path.suffix == ".json" and not path.name.startswith("._")]


def read_file(staging: Staging, value: Any, where: str, library: str | None = None) -> None:
    staging.source = SOURCE
    if not is_library(value):
        _document(staging, value, where)
        return
    # The server finds a library by its file's name, whatever the file says.
    stem = Path(where).stem
    name = library or (stem if _SLUG.fullmatch(stem) else value.get("libraryName") or stem)
    given = {"library_name": name}
    if not staging.take(entries.ImportedLibrary, "libraries", where, given, value.get("timestamp")):
        return
    sessions = _members(staging, value.get("sessions"), where, "session", "sessionId")
    nodes = _members(staging, value.get("nodes"), where, "node", "id")
    for place, session in sessions:
        _session(staging, given, place, session)
    # A node may name a session that the file lacks, or none.
    known = {records.as_id(session.get("sessionId")) for _, session in sessions} | {""}
    for place, node in nodes:
        fields = _node_fields(node) | given
        when = node.get("timestamp") or _time_in(node.get("id"))
        if (id_ := records.as_id(fields.get("session_id"))) not in known:
            known.add(id_)
            staging.take(entries.ImportedSession, "sessions", place, given | {"id": id_}, when)
        staging.take(entries.ImportedNode, "thoughts", place, fields, when)
    _edges(staging, given, nodes)


def _members(
    staging: Staging, value: Any, where: str, noun: str, key: str
) -> list[tuple[str, Record]]:
    """The objects in a saved JavaScript Map, which is a list of [id, object] pairs.

    Each gets its id under `key`.
    """

    def record(member: Any) -> Any:
        match member:
            case [id_, dict(fields)]:
                return fields | {key: id_}
        return member

    listed = list(value.items()) if isinstance(value, dict) else value
    placed = records.numbered(staging, listed, where, noun)
    return list(records.objects(staging, ((place, record(member)) for place, member in placed)))


def _time_in(id_: Any) -> str | None:
    found = _TIME_IN_ID.search(records.as_id(id_))
    return found[1] if found else None


def _session(staging: Staging, library: Record, where: str, session: Record) -> None:
    id_ = session.get("sessionId")
    fields = records.without(session, "sessionId")
    filled = {key: value for key, value in fields.items() if value not in ("", [])}
    staging.take(
        entries.ImportedSession, "sessions", where, filled | library | {"id": id_}, _time_in(id_)
    )


def _node_fields(node: Record) -> Record:
    fields = records.without(node, "content", "connections", "timestamp")
    if isinstance(node.get("metadata"), dict):
        metadata = fields.pop("metadata")
        # It has the confidence as given: early releases turned 0 into 0.5 in the node.
        fields |= {key: value for key, value in metadata.items() if value is not None}
    return fields | {"id": node.get("id"), "thought": node.get("content")}


def _edges(staging: Staging, library: Record, nodes: list[tuple[str, Record]]) -> None:
    """Stage each connection once, from the newer node to the older.

    The source lists it at both ends, with no kind.
    """
    order = {records.as_id(node.get("id")): at for at, (_, node) in enumerate(nodes)}
    seen: set[tuple[str, ...]] = set()
    for where, node in nodes:
        for other in records.as_list(node.get("connections")):
            ends = (records.as_id(node.get("id")), records.as_id(other))
            pair = tuple(sorted(ends, key=lambda id_: -order.get(id_, -1)))
            if pair not in seen:
                seen.add(pair)
                given = library | {"source": pair[0], "target": pair[1]}
                staging.take(entries.ImportedEdge, "edges", where, given)


def _document(staging: Staging, document: Record, where: str) -> None:
    given = records.without(document, "searchable_content", "created")
    if modified := moment_of(document.get("modified")):
        given["modified"] = round(modified.timestamp() * 1000)
    staging.take(entries.ImportedDocument, "documents", where, given, document.get("created"))
