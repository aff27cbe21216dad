import json
import os
import shutil
import sys

import pytest

from journal import disk, reader
from journal.errors import JournalError, LogDamaged, UpgradeNeeded
from journal.line import Draft, encode_body, frame
from journal.repair.rewrite import plan, repair
from journal.transfer import BadDestination, transfer
from journal.verification import verify_log
from tests.support.scribe import TS, Scribe

TEXTS = [f"text {number} é 日本" for number in range(1, 13)]


@pytest.fixture
def scribe(store):
    """Three segments of four events."""
    scribe = Scribe(store, segment_bytes=1400)
    scribe.write(*TEXTS)
    assert [len(lines_of(path)) for path in scribe.log.paths()] == [4, 4, 4]
    return scribe


def lines_of(path):
    return path.read_bytes().splitlines(keepends=True)


def spoil(scribe, segment, change):
    path = scribe.log.paths()[segment]
    path.write_bytes(b"".join(change(lines_of(path))))


def fix(scribe):
    """Repairs, checks what must hold after any repair, and returns the plan."""
    assert not verify_log(scribe.log).ok
    before = {path.read_bytes() for path in scribe.log.paths()}
    agreed = plan(scribe.log)
    assert {path.read_bytes() for path in scribe.log.paths()} == before
    for name in repair(scribe.log, agreed):
        assert (scribe.root / "quarantine" / name).read_bytes() in before
    scribe.write("afterwards")
    report = verify_log(scribe.log)
    assert (report.problem, report.events) == (None, agreed.salvaged + 2)
    return agreed


@pytest.mark.skipif(sys.platform != "linux", reason="It lists open files through /proc.")
def test_damage_that_was_found_leaves_no_segment_open(scribe):
    spoil(scribe, 0, lambda lines: [lines[0], b"a note\n", *lines[1:]])
    with pytest.raises(LogDamaged) as kept:
        list(reader.events(scribe.log))
    assert kept.value.seq == 2
    open_now = {os.path.realpath(f"/proc/self/fd/{each}") for each in os.listdir("/proc/self/fd")}
    assert os.path.realpath(scribe.log.paths()[0]) not in open_now


def second(change):
    return lambda lines: [lines[0], change(lines[1]), *lines[2:]]


def dumped(line, **options):
    return json.dumps(json.loads(line), **options).encode() + b"\n"


def utf16(lines, encoding):
    return [b"".join(lines).decode().replace("\n", "\r\n").encode(encoding)]


HARMLESS = {
    "crlf": ("CRLF", lambda lines: [line[:-1] + b"\r\n" for line in lines]),
    "cr": ("CRLF or CR", lambda lines: [line[:-1] + b"\r" for line in lines]),
    "bom": ("BOM", lambda lines: [b"\xef\xbb\xbf", *lines]),
    "utf-16": ("UTF-16", lambda lines: utf16(lines, "utf-16")),
    "utf-16-be": ("UTF-16", lambda lines: utf16(lines, "utf-16-be")),
    "spaced": ("reformatted", second(dumped)),
    "indented": ("reformatted", lambda lines: [dumped(line, indent=2) for line in lines]),
    "array": ("reformatted", lambda lines: [dumped(b"[%s]" % b",".join(lines), indent=2)]),
    "blank": ("blank", second(lambda line: line + b"\n")),
    "note": ("not framed", second(lambda line: b"# see this one\n" + line)),
    "marker": ("merge marker", second(lambda line: b"<<<<<<< HEAD\n" + line + b"=======\n")),
}
DISORDER = {
    "joined": ("joined", second(lambda line: line[:-1])),
    "newline zeroed": ("joined", second(lambda line: line[:-1] + b"\0")),
    "twice": ("twice", second(lambda line: line * 2)),
    "swapped": ("out of order", lambda lines: lines[::-1]),
}


@pytest.mark.parametrize("segment", [0, 2])
@pytest.mark.parametrize("name", HARMLESS | DISORDER)
def test_what_an_editor_did_is_named_and_undone(scribe, name, segment):
    words, change = (HARMLESS | DISORDER)[name]
    written = scribe.stored()
    spoil(scribe, segment, change)
    if name in HARMLESS:
        assert words in verify_log(scribe.log).problem
    agreed = fix(scribe)
    assert words in agreed.findings[0].cause
    assert agreed.lost == []
    assert scribe.stored().startswith(written)


@pytest.mark.parametrize(
    ("words", "change"),
    [
        ("body does not match", lambda line: line.replace(b"text 6", b"text 0")),
        ("head does not match", lambda line: line.replace(b"think", b"thank")),
        ("cut short", lambda line: line[:200] + b"\n"),
        ("cut short", lambda line: line[:200]),
        ("NUL", lambda line: line[:50] + bytes(len(line) - 50)),
        ("event 6 is missing", lambda line: b""),
    ],
)
def test_only_the_damaged_event_is_given_up(scribe, words, change):
    written = scribe.stored().splitlines(keepends=True)
    spoil(scribe, 1, second(change))
    agreed = fix(scribe)
    assert words in agreed.findings[0].cause
    assert agreed.findings[0].where == "log/000000000005.jsonl, line 2"
    assert agreed.lost == [(6, 6)]
    assert scribe.stored().startswith(b"".join(written[:5] + written[6:]))


@pytest.mark.parametrize(("segment", "lost"), [(0, (1, 4)), (1, (5, 8))])
def test_a_missing_segment_is_named(scribe, segment, lost):
    scribe.log.paths()[segment].unlink()
    agreed = fix(scribe)
    assert "the segment before this one" in agreed.findings[0].cause
    assert agreed.lost == [lost]


def test_the_seq_of_a_lost_last_event_is_not_used_again(scribe):
    spoil(scribe, 2, lambda lines: [*lines[:3], lines[3].replace(b"think", b"thank")])
    assert fix(scribe).lost == [(12, 12)]
    assert [event.head.seq for event in reader.events(scribe.log)][-3:] == [11, 13, 14]


def test_a_changed_last_event_of_an_array_is_recorded_as_lost(scribe):
    spoil(scribe, 2, lambda lines: [b"[%s]\n" % b",".join(lines).replace(b"text 12", b"text 00")])
    assert fix(scribe).lost == [(12, 12)]


def test_of_two_merged_histories_the_longer_stays(scribe, tmp_path):
    other = Scribe(shutil.copytree(scribe.root, tmp_path / "other"))
    ours = [event.line for event in Scribe(scribe.root).write("ours")]
    theirs = [event.line for event in other.write("theirs", "theirs too")]
    conflict = [b"<<<<<<< HEAD\n", *ours, b"=======\n", *theirs, b">>>>>>> origin/main\n"]
    spoil(scribe, 2, lambda lines: lines[:4] + conflict)
    causes = [finding.cause for finding in fix(scribe).findings]
    assert "merge marker" in causes[0]
    assert "another history" in causes[1]
    assert scribe.texts()[:14] == [*TEXTS, "theirs", "theirs too"]


def test_an_event_quoted_in_a_damaged_one_is_not_salvaged(scribe):
    tip = next(reader.newest_first(scribe.log)).position
    quoted = frame([Draft("a", "think", "ok", encode_body({"text": "planted"}))], tip, TS)[0]
    scribe.write(json.loads(quoted.line), "last")
    spoil(scribe, 3, lambda lines: [lines[0].replace(b'"head"', b'head"', 1), lines[1]])
    assert fix(scribe).lost == [(13, 13)]


def test_masked_lines_survive_and_an_unfinished_redaction_is_finished(scribe):
    scribe.redact(1, "text 1")
    scribe.redact(2, "text 2", finish=False)
    spoil(scribe, 1, second(lambda line: b""))
    assert fix(scribe).lost == [(6, 6)]
    assert [text[:6] for text in scribe.texts()[:3]] == ["******", "******", "text 3"]


def test_an_unfinished_batch_is_not_committed_by_the_repair(scribe):
    scribe.batch("row", "row", "end")
    assert "row" in scribe.texts()
    spoil(scribe, 3, lambda lines: lines[:2])
    spoil(scribe, 0, second(lambda line: b""))
    fix(scribe)
    assert "row" not in scribe.texts()


def test_a_second_repair_reports_only_its_own_loss(scribe):
    spoil(scribe, 0, second(lambda line: b""))
    fix(scribe)
    spoil(scribe, 1, second(lambda line: b""))
    assert fix(scribe).lost == [(6, 6)]


def test_a_recorded_gap_excuses_no_other(scribe):
    spoil(scribe, 0, second(lambda line: b""))
    fix(scribe)
    spoil(scribe, 0, second(lambda line: b""))
    with pytest.raises(LogDamaged, match="events 2 to 3 are missing"):
        scribe.texts()


def test_a_plan_is_void_once_the_damage_has_changed(scribe):
    spoil(scribe, 0, second(lambda line: b""))
    agreed = plan(scribe.log)
    spoil(scribe, 1, second(lambda line: b""))
    with pytest.raises(JournalError, match="changed since"):
        repair(scribe.log, agreed)


def test_a_newer_log_is_not_repaired(scribe):
    scribe.batch("new", facts=[{"type": "from.the.future"}])
    with pytest.raises(UpgradeNeeded):
        plan(scribe.log)


@pytest.mark.parametrize("swaps", range(6))
def test_a_repair_that_stops_halfway_can_be_run_again(scribe, monkeypatch, swaps):
    for segment in range(3):
        spoil(scribe, segment, second(lambda line: b"junk\n"))
    real, left = disk.replace, iter(range(swaps))

    def replace(path, chunks):
        if next(left, None) is None:
            raise OSError(28, os.strerror(28))
        real(path, chunks)

    with monkeypatch.context() as patch:
        patch.setattr(disk, "replace", replace)
        with pytest.raises(JournalError, match="run it again"):
            repair(scribe.log, plan(scribe.log))
    fix(scribe)
    assert scribe.texts()[:9] == [text for at, text in enumerate(TEXTS) if at % 4 != 1]


def test_a_gap_is_copied_but_never_over_the_events_that_it_lost(scribe, tmp_path):
    old, new = Scribe(tmp_path / "old"), Scribe(tmp_path / "new")
    transfer(scribe.log, old.log)
    spoil(scribe, 1, second(lambda line: b""))
    fix(scribe)
    transfer(scribe.log, new.log)
    assert new.stored() == scribe.stored()
    with pytest.raises(BadDestination, match="event 6, which the source lost in a repair"):
        transfer(scribe.log, old.log)
