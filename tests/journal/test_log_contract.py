"""What every kind of log must do. Each test runs against files and against PostgreSQL."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from hashlib import sha256
from itertools import islice

import msgspec
import pytest

from journal import reader
from journal.errors import JournalError, LockBusy, WriteFailed
from journal.facts.log import BodyRedacted
from journal.line import START, Draft, encode_body, frame, new_salt
from journal.redaction import mask
from journal.store import find_store
from journal.verification import verify_log
from tests.support import postgres

TS = "2026-01-01T00:00:00.000000Z"


@pytest.fixture(params=["files", "postgres"])
def open_log(request, store, cleanup):
    """Each call opens the same log afresh, as another process would."""
    location = store if request.param == "files" else postgres.database().url()
    return lambda: cleanup.enter_context(closing(find_store(location).log))


@pytest.fixture
def log(open_log):
    return open_log()


def tip_of(log):
    return next((event.position for event in reader.newest_first(log)), START)


def framed(tip, texts, facts=()):
    drafts = [Draft("test", "think", "ok", encode_body({"text": text}), facts) for text in texts]
    return frame(drafts, tip, TS)


def write(log, *texts, facts=()):
    with log.locked(60):
        tip = tip_of(log)
        return log.append(tip, framed(tip, texts, facts))


def stored(events):
    return [(event.place, event.line) for event in events]


def line_of(log, event):
    return log.line(event.head.seq, event.place, len(event.line))


def test_looking_makes_no_log_and_creating_twice_keeps_it(log):
    assert not log.exists()
    log.create()
    assert log.exists()
    assert list(log.lines(START)) == list(log.lines_backward()) == []
    assert log.holds(START)
    events = write(log, "kept")
    log.create()
    assert list(log.lines(START)) == stored(events)


def test_lines_come_back_byte_for_byte_in_both_directions(log, open_log):
    texts = ["", "nul \0 and \\x00", "'; DROP TABLE t; -- %s", "\u2028 思考 🧠\r\n", "x" * 300_000]
    events = [event for text in texts for event in write(log, text)]
    other = open_log()
    assert list(other.lines(START)) == stored(events)
    assert list(other.lines_backward()) == stored(events)[::-1]
    assert [line_of(open_log(), event) for event in events] == [event.line for event in events]


@pytest.mark.parametrize(("count", "size"), [(3000, 1), (24, 500_000)])
def test_a_long_log_is_read_whole_and_from_any_position(log, open_log, count, size):
    events = write(log, *["x" * size] * count)
    other = open_log()
    assert list(other.lines_backward()) == stored(events)[::-1]
    for start in (1, count // 2, count):
        assert list(other.lines(events[start - 1].position)) == stored(events[start:])
        with other.locked(5):
            assert list(other.lines(events[start - 1].position)) == stored(events[start:])
    fresh = open_log()
    assert all(line_of(fresh, event) == event.line for event in reversed(events))


def test_readers_can_nest_and_be_abandoned(log):
    events = write(log, *map(str, range(300)))
    outer = log.lines(START)
    first = list(islice(outer, 5))
    assert next(log.lines(events[200].position)) == stored(events)[201]
    with log.locked(5):
        assert next(log.lines_backward()) == stored(events)[-1]
    assert [*first, *outer] == stored(events)


def test_a_writer_sees_under_the_lock_all_that_others_appended(log, open_log):
    other = open_log()
    for count in (1, 3, 500):
        own = write(log, "own")[0]
        theirs = write(other, *["theirs"] * count)
        with log.locked(5):
            assert log.holds(own.position)
            assert list(log.lines(own.position)) == stored(theirs)
            added = log.append(theirs[-1].position, framed(theirs[-1].position, ["more"]))
            assert list(log.lines(own.position)) == stored(theirs + added)


def test_a_position_is_held_only_with_its_own_hash_and_place(log):
    first, second = write(log, "one", "two")
    assert log.holds(first.position)
    assert not log.holds(msgspec.structs.replace(first.position, hash=second.hash))
    beyond = msgspec.structs.replace(second.position, seq=3, place=second.place + 10_000)
    assert not log.holds(beyond)
    assert log.line(beyond.seq, beyond.place, beyond.size) == b""
    assert log.describe(first.place) != log.describe(second.place)


def test_the_lock_keeps_writers_out_but_not_readers(log, open_log):
    other = open_log()
    events = write(log, "one")
    with log.locked(5):
        with pytest.raises(LockBusy), other.locked(0.05):
            pass
        assert list(other.lines(START)) == stored(events)
    assert write(other, "two")[0].head.seq == 2


def test_a_failure_under_the_lock_frees_it(log, open_log):
    with pytest.raises(KeyError), log.locked(5):
        raise KeyError
    with open_log().locked(1):
        assert list(log.lines(START)) == []


def test_an_append_after_a_stale_tip_is_refused_whole(log):
    events = write(log, "one", "two")
    stale = events[0].position
    with log.locked(5), pytest.raises(WriteFailed, match="does not take the journal's lock"):
        log.append(stale, framed(stale, ["fork", "and more"]))
    assert list(log.lines(START)) == stored(events)


def test_writers_that_start_together_make_one_chain(open_log):
    logs = [open_log() for _ in range(6)]
    with ThreadPoolExecutor(len(logs)) as pool:
        answered = list(pool.map(lambda log: [write(log, "x")[0] for _ in range(15)], logs))
    report = verify_log(open_log())
    assert report.ok is True
    assert report.events == 90
    assert {event.hash for each in answered for event in each} == {
        event.hash for event in reader.events(open_log())
    }


def test_a_redaction_reaches_a_reader_that_had_read_the_line(log, open_log):
    target, last = write(log, "the hunter2 password", "after")
    other = open_log()
    assert other.holds(last.position)
    assert b"hunter2" in line_of(other, target)
    start, salt = target.raw_body.index(b"hunter2"), new_salt()
    ranges = [(start, start + 7)]
    masked = mask.masked_body(target.raw_body, salt, ranges)
    fact = BodyRedacted(1, sha256(masked).hexdigest(), salt, ranges)
    log.check_rewrite()
    with log.locked(5):
        log.append(last.position, framed(last.position, [""], [fact]))
        mask.finish(log, [(target, fact)])
    assert other.holds(last.position)
    assert line_of(other, target) == line_of(log, target)
    assert line_of(other, target) == target.line.replace(target.raw_body, masked)
    assert verify_log(other).ok


def test_a_changed_line_is_found_and_placed(log, open_log):
    events = write(log, "one") + write(log, "two") + write(log, "three")
    with log.locked(5):
        log.rewrite(
            [msgspec.structs.replace(events[1], line=events[1].line.replace(b"two", b"2wo"))]
        )
    report = verify_log(open_log())
    assert report.ok is False
    assert report.seq == 2
    assert report.where == log.describe(events[1].place)


def test_a_closed_log_can_be_used_again(log):
    events = write(log, "one")
    log.close()
    assert list(log.lines(START)) == stored(events)


@pytest.mark.parametrize("kind", ["files", "postgres"])
def test_a_medium_that_fails_raises_our_own_error(kind, store):
    store.write_text("a file, where a folder should be")
    location = store if kind == "files" else f"{postgres.database().url()}_that_is_not_there"
    with pytest.raises(JournalError, match="retry"), find_store(location).log.locked(1):
        pass
