"""A source that was imported when screening masked less, or masked wrongly, is not new."""

import json

import pytest

from server.secrets import secrets

VALUE = "Zq7Lm2Xv" + "9Rt4Bn8K" * 7
BEGIN, END = (f"-----{edge} PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
AS_RELEASED = [
    (f"Use DB_PASSWORD={VALUE} there", f"Use DB_PASSWORD={VALUE} there"),
    ("docker://alpine:3.18@sha256:ab", "docker://alpine:[masked:url_password]@sha256:ab"),
    ("the Bearer token_refresh_handler_v2 fails", "the Bearer [masked:bearer_token] fails"),
    ("Authorization: Basic Authentication", "Authorization: Basic [masked:authorization]"),
    (
        f'"{BEGIN}\\n{VALUE}\\n" +\n"{VALUE}\\n" +\n"{END}"',
        f'"[masked:private_key]\\n" +\n"{VALUE}\\n" +\n"{END}"',
    ),
]


def write(project, text):
    entity = {"type": "entity", "name": "db", "entityType": "host", "observations": [text]}
    theory = {"id": "T", "title": "Db", "body": text, "tier": "proven", "immutable": True}
    (project / "m.jsonl").write_text(json.dumps(entity))
    (project / "t.jsonl").write_text(json.dumps(theory))


@pytest.mark.parametrize(("source", "stored"), AS_RELEASED, ids=range(len(AS_RELEASED)))
def test_a_second_import_adds_nothing(run, project, source, stored):
    write(project, stored)
    for name in ("m.jsonl", "t.jsonl"):
        run("import", name, "--no-secret-screening")
    write(project, source)
    for name in ("m.jsonl", "t.jsonl"):
        again = run("import", name, "--json").json
        assert (again["added"], again["skipped"]) == ({}, [])


def test_a_text_that_really_changed_is_not_taken_for_the_stored_one():
    stored = "Use DB_PASSWORD=[masked:password] there"
    assert not secrets.is_stored_form(stored, stored.replace("there", "here"))
    assert not secrets.is_stored_form(stored, f"Use DB_PASSWORD={VALUE} there")
