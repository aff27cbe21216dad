"""The reference memory server: JSON Lines of entities, their observations, and relations.

Each of the three becomes a thought, so that a search answers with the one fact that matched.
"""

from typing import Any

from server.importing import entries
from server.importing.sources import records
from server.importing.sources.records import Placed, Record
from server.importing.spool import Spool
from server.importing.staging import Staging
from server.refusal import excerpt
from server.secrets import secrets

SOURCE = "server-memory"
LIBRARY = "memory"
# The fork mcp-knowledge-graph starts its files with a line of this type, which holds no memory.
_MARKER = "_aim"
# Forks date their records, each under a name of its own.
_TIMES = ("createdAt", "created_at", "created", "timestamp")


def type_of(value: Any) -> str | None:
    """Whether it is an entity or a relation, by its type or its fields. None if it is neither."""
    if not isinstance(value, dict):
        return None
    stated = str(value.get("type", "")).strip().lower()
    if stated in ("entity", "") and "name" in value and {"entityType", "observations"} & set(value):
        return "entity"
    return "relation" if stated in ("relation", "") and "relationType" in value else None


def read(staging: Staging, values: Placed, library: str | None) -> None:
    staging.source = SOURCE
    given = {"library_name": library or LIBRARY}
    if not staging.take(entries.ImportedLibrary, "libraries", "--library", given):
        return
    names: set[str] = set()
    relations: Spool[tuple[str, Record]] = Spool()
    for where, record in records.objects(staging, values):
        type_ = type_of(record) or str(record.get("type")).strip().lower()
        if type_ == "entity":
            names.add(_entity(staging, given, where, record))
        elif type_ == "relation":
            relations.append((where, record))
        elif type_ != _MARKER:
            stated = excerpt(secrets.mask(type_[:4096])[0], 40)
            staging.skip(where, f"Its type is “{stated}”, and neither entity nor relation.")
    for where, record in relations:
        _relation(staging, given, where, record, names)


def _time(record: Record) -> Any:
    for key in _TIMES:
        if key in record:
            return record[key]
    return None


def _extra(record: Record, *known: str) -> Record:
    """The fields that a fork added, as the `extra` of an entry."""
    added = records.without(record, "type", *known)
    return {"extra": added} if added else {}


def _entity(staging: Staging, library: Record, where: str, entity: Record) -> str:
    """Stage an entity and its observations. Returns its name, or "" if it was skipped."""
    name, kind = records.as_id(entity.get("name")), records.as_id(entity.get("entityType"))
    if not name:
        staging.skip(where, "The entity has no `name`.")
        return ""
    given = {"id": name, "thought": f"{name} ({kind})" if kind else name, "type": "entity"}
    extra = _extra(entity, "name", "entityType", "observations")
    taken = staging.take(
        entries.ImportedNode, "entities", where, library | given | extra, _time(entity)
    )
    for number, observation in enumerate(records.as_list(entity.get("observations")), 1):
        place = f"{where}, observation {number}"
        record = observation if isinstance(observation, dict) else {"content": observation}
        text = record.get("content", record.get("text"))
        if isinstance(text, dict | list | None):
            staging.skip(place, "It holds no text.")
        elif str(text).strip():
            given = {"thought": f"{name}: {text}", "type": "observation", "about": name}
            fields = library | given | _extra(record, "content", "text")
            staging.take(
                entries.ImportedNode, "observations", place, fields, _time(record) or _time(entity)
            )
    return name if taken else ""


def _relation(
    staging: Staging, library: Record, where: str, relation: Record, names: set[str]
) -> None:
    """Stage a relation as a thought, and as an edge if both its ends are among `names`."""
    keys = ("from", "relationType", "to")
    parts = [records.as_id(relation.get(key)) for key in keys]
    source, kind, target = parts
    if not all(parts):
        staging.skip(where, "A relation needs `from`, `to` and `relationType`.")
        return
    given = library | {"thought": " ".join(parts), "type": "relation"} | _extra(relation, *keys)
    if not staging.take(entries.ImportedNode, "relations", where, given, _time(relation)):
        return
    if absent := [name for name in (source, target) if name not in names]:
        name = excerpt(secrets.mask(absent[0])[0], 40)
        staging.remark(
            where, f"No entity is called “{name}”, so the relation has text but no edge."
        )
    else:
        edge = library | {"source": source, "target": target, "kind": kind}
        staging.take(entries.ImportedEdge, "edges", where, edge, _time(relation))
