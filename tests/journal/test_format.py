import json
import re
import stat
from hashlib import sha256

import msgspec
import pytest

import journal
from journal.facts import KNOWN
from tests.support.verifier import FORMAT_PAGE, documented_verifier

SEGMENT = "log/000000000001.jsonl"


def test_a_line_is_laid_out_as_specified(agent, store):
    agent.open("Line\u2028separator")
    line = (store / SEGMENT).read_bytes()
    event = json.loads(line)
    assert list(event) == ["hash", "head", "body"]
    assert " ".join(event["head"]) == "v seq ts prev actor tool outcome ticket facts sum"
    assert (event["head"]["v"], event["head"]["seq"], event["head"]["prev"]) == (1, 1, "0" * 64)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z", event["head"]["ts"])
    assert re.search(rb',"body":\{"salt":"[0-9a-f]{32}",', line)


def test_a_store_is_private_and_safe_to_keep_in_git(agent, store):
    agent.learn("A lesson")
    modes = {stat.S_IMODE(path.stat().st_mode) for path in (store, *store.rglob("*"))}
    assert modes == {0o700, 0o600}
    assert "-text" in (store / ".gitattributes").read_text()
    assert "!/log/" in (store / ".gitignore").read_text()


@pytest.mark.leaves_damage
def test_changing_any_single_byte_fails_verification_and_names_the_place(agent, store):
    agent.think("é")
    agent.think("two")
    agent.think("three")
    path = store / SEGMENT
    sound = path.read_bytes()
    for at, byte in enumerate(sound):
        number = sound.count(b"\n", 0, at) + 1
        for other in {byte ^ 1, byte ^ 0x20, 0x0A} - {byte}:
            path.write_bytes(sound[:at] + bytes([other]) + sound[at + 1 :])
            report = journal.verify(store)
            assert report.ok is False
            assert report.where == f"{SEGMENT}, line {number}"
            assert report.seq == number


@pytest.mark.parametrize(
    "edit",
    [
        lambda lines: [lines[0], lines[2]],
        lambda lines: [lines[1], lines[0], lines[2]],
        lambda lines: [*lines, lines[2]],
        lambda lines: [lines[0].replace(b"A task", b"B task"), *lines[1:]],
        lambda lines: [lines[0].replace(b"1000", b"9000"), *lines[1:]],
    ],
    ids=["removed", "reordered", "repeated", "body", "head"],
)
@pytest.mark.leaves_damage
def test_the_documented_verifier_agrees_with_ours(agent, store, edit):
    agent.learn("A lesson")
    assert documented_verifier(store).stdout.split() == ["3", journal.verify(store).head]
    path = store / SEGMENT
    path.write_bytes(b"".join(edit(path.read_bytes().splitlines(keepends=True))))
    assert documented_verifier(store).returncode == 1
    assert not journal.verify(store).ok
    with pytest.raises(journal.LogDamaged):
        list(journal.read(store))


def test_the_specification_lists_every_fact_with_its_fields():
    rows = re.findall(
        r"^\| `(\w+\.\w+)` \|([^|]*)\|", FORMAT_PAGE.read_text(encoding="utf-8"), re.M
    )
    assert {tag: re.findall(r"`(.*?)`", fields) for tag, fields in rows} == {
        fact.__struct_config__.tag: [
            each.name + ("" if each.required else "?") for each in msgspec.structs.fields(fact)
        ]
        for fact in KNOWN
    }


@pytest.mark.parametrize("newer", [{"v": 2}, {"facts": [{"type": "future.happened"}]}])
@pytest.mark.leaves_damage
def test_a_newer_log_is_verified_listed_and_read_but_not_written(agent, store, cli, newer):
    agent.learn("An older lesson")
    *_, last = journal.read(store)
    head = json.loads(last.line)["head"] | {"seq": 4, "prev": last.hash, "facts": []} | newer
    stored = json.dumps(head, separators=(",", ":")).encode()
    digest = sha256(stored).hexdigest().encode()
    with (store / SEGMENT).open("ab") as file:
        file.write(b'{"hash":"%s","head":%s,"body":%s}\n' % (digest, stored, last.raw_body))
    assert journal.verify(store).ok
    assert len(cli("log", "--json").json) == 4
    assert "Upgrade" in agent.think().value["error"]
    assert agent.found("older") == ["An older lesson"]
    assert journal.verify(store).events == 4


def test_the_public_api_names_the_fix_when_there_is_no_log(store):
    with pytest.raises(journal.JournalError, match="--store"):
        journal.read(store)
    assert not store.exists()
