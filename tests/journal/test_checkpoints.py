"""What verification proves beyond the chain: checkpoints, redactions and repairs."""

from hashlib import sha256

import pytest

import journal
from journal.facts.log import BodyRedacted, LogRepaired, LogRewound
from tests.support.scribe import Scribe


@pytest.fixture
def scribe(store):
    scribe = Scribe(store)
    scribe.write("one", "the secret-a and secret-b", "three", "four")
    return scribe


def taken(store):
    report = journal.verify(store)
    return report.last, report.head


def edit(scribe, change):
    path = scribe.log.paths()[0]
    path.write_bytes(b"".join(change(path.read_bytes().splitlines(keepends=True))))


def test_without_a_checkpoint_it_says_what_it_cannot_prove(scribe, store):
    report = journal.verify(store)
    assert report.ok is True
    assert report.checkpoint is None
    assert "Without a checkpoint" in report.unproven


def test_a_checkpoint_holds_as_the_log_grows(scribe, store):
    checkpoint = taken(store)
    assert journal.verify(store, checkpoints=[checkpoint]).unproven is None
    scribe.write("five")
    report = journal.verify(store, checkpoints=[checkpoint])
    assert report.ok is True
    assert report.checkpoint == 4
    assert "after 4" in report.unproven


def test_only_a_checkpoint_catches_a_removed_tail(scribe, store):
    checkpoint = taken(store)
    edit(scribe, lambda lines: lines[:2])
    assert journal.verify(store).ok
    report = journal.verify(store, checkpoints=[checkpoint])
    assert report.ok is False
    assert report.checkpoint is None
    assert "ends at event 2" in report.problem


def test_only_a_checkpoint_catches_a_rewritten_history(scribe, store):
    old = taken(store)
    edit(scribe, lambda lines: lines[:2])
    scribe.write("forged", "forged", "more")
    assert journal.verify(store).ok
    assert "rewritten" in journal.verify(store, checkpoints=[old, taken(store)]).problem


def test_a_repair_is_listed_and_voids_the_checkpoints_that_it_cuts(scribe, store):
    one, two, _, four = journal.read(store)
    edit(scribe, lambda lines: [lines[0], *lines[2:]])
    scribe.batch("repair", facts=[LogRepaired(1, one.hash, 3, two.hash)])
    report = journal.verify(store, checkpoints=[(1, one.hash), taken(store)])
    assert report.ok is True
    assert report.events == 4
    assert report.last == 5
    assert [(each.seq, each.last, each.next) for each in report.repairs] == [(5, 1, 3)]
    for cut in ((2, two.hash), (4, four.hash)):
        assert "a later repair" in journal.verify(store, checkpoints=[cut]).problem


def test_a_repair_that_lost_nothing_voids_no_checkpoint(scribe, store):
    checkpoint, first = taken(store), next(journal.read(store))
    scribe.batch("repair", facts=[LogRepaired(1, first.hash, 2, first.hash)])
    report = journal.verify(store, checkpoints=[checkpoint])
    assert report.ok is True
    assert report.repairs[0].cut is False


def test_a_recorded_rewind_is_listed(scribe, store):
    scribe.batch("recover", facts=[LogRewound(9, "f" * 64)])
    assert [(each.seq, each.lost) for each in journal.verify(store).rewinds] == [(5, 9)]


def test_redactions_are_listed_and_older_checkpoints_hold(scribe, store):
    checkpoint = taken(store)
    scribe.redact(2, "secret-a")
    scribe.redact(2, "secret-b")
    report = journal.verify(store, checkpoints=[checkpoint])
    assert report.ok
    assert [(each.seq, each.targets) for each in report.redactions] == [(5, [2]), (6, [2])]
    assert "redacted since (seq 5, 6)" in report.unproven


def test_masking_that_no_event_announced_fails(scribe, store):
    scribe.redact(2, "secret-a")
    edit(scribe, lambda lines: [line.replace(b"secret-b", b"********") for line in lines])
    report = journal.verify(store)
    assert report.ok is False
    assert report.seq == 2


def test_masking_that_was_announced_and_not_done_fails(scribe, store):
    scribe.redact(2, "secret-a", finish=False)
    report = journal.verify(store)
    assert report.ok is False
    assert report.seq == 2
    assert "The next write" in report.problem


def test_undoing_the_later_of_two_redactions_fails(scribe, store):
    scribe.redact(2, "secret-a")
    once = scribe.stored().splitlines(keepends=True)
    scribe.redact(2, "secret-b")
    scribe.write("later")
    edit(scribe, lambda lines: [*once, *lines[len(once) :]])
    assert "An older copy" in journal.verify(store).problem


def test_an_edit_announced_as_a_redaction_fails(scribe, store):
    body = list(journal.read(store))[2].raw_body.replace(b"three", b"3 * 1")
    start = body.index(b"3 * 1")
    fact = BodyRedacted(3, sha256(body).hexdigest(), body[9:41].decode(), [(start, start + 5)])
    scribe.batch("redact", facts=[fact])
    edit(scribe, lambda lines: [line.replace(b"three", b"3 * 1") for line in lines])
    report = journal.verify(store)
    assert report.ok is False
    assert report.seq == 3
