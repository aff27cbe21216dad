import json
from hashlib import sha256

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from journal.facts.graph import DocumentCreated
from journal.line import START, Draft, encode_body, frame, new_salt
from journal.redaction import mask
from journal.redaction.find import Secret, announcement, context
from tests.support.scribe import TS

SECRET = "hunter2-zebra"


def event_with(fields, outcome="ok", facts=()):
    body = fields if isinstance(fields, bytes) else encode_body(fields)
    return frame([Draft("a", "think", outcome, body, facts)], START, TS)[0]


def masked(event, secret=SECRET):
    fact = announcement(event, Secret(secret).find(event), new_salt())
    after = mask.masked(event, fact)
    assert len(after.line) == len(event.line)
    assert mask.is_applied(after, fact)
    assert mask.masked(after, fact) is None
    return json.loads(after.raw_body)


@pytest.mark.parametrize(
    ("secret", "text", "expected"),
    [
        (SECRET, f"a {SECRET} b {SECRET}", "a ************* b *************"),
        ('pa"ss\\word', 'x pa"ss\\word y', "x ************ y"),
        ("пароль", "é пароль 😀", "é ************ 😀"),
        ("one\ntwo", "one\r\ntwo|one two|one\\ntwo", "**********|*******|*********"),
        ("p@ss/word", "db://u:p%40ss%2Fword@h", "db://u:*************@h"),
        ("пароль", json.dumps("пароль"), '"' + "*" * 42 + '"'),
        ("ababab", "abababab!", "********!"),
        (SECRET, "the task “use hunter2-z…”.", "the task “use *********…”."),
    ],
)
def test_a_secret_is_masked_however_it_is_spelled(secret, text, expected):
    assert masked(event_with({"args": {"thought": text}}), secret)["args"] == {"thought": expected}


ROWS = ["BEGIN", "q7Zp" * 8, "m4Xv" * 8, "k2=="]


@pytest.mark.parametrize("given", ["\n", "\r", "\r\r\n", " \t\n", "\n\n", "\n  "])
@pytest.mark.parametrize("stored", ["\n", "\n    ", "\n12\t", '\\n" +\n"', "<br>"])
def test_a_secret_of_several_rows_is_masked_whatever_parts_them(given, stored):
    event = event_with({"args": {"thought": f"a {stored.join(ROWS)} z"}})
    after = masked(event, given.join(ROWS))["args"]["thought"]
    assert not any(row in after for row in ROWS)
    assert (after[:3], after[-3:]) == ("a *", "* z")
    assert Secret(given.join(ROWS)).is_in(event.line)


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (ROWS, "BEGIN another key k2=="),
        (ROWS, ("." * 200).join(ROWS)),
        (["admin", "tiger"], "the admin saw a tiger"),
    ],
)
def test_rows_that_are_few_far_apart_or_short_are_not_the_secret(rows, text):
    assert Secret("\n".join(rows)).find(event_with({"args": {"thought": text}})) is None


def test_another_writers_escapes_are_understood():
    text = json.dumps(f"😀{SECRET}/").replace("h", "\\u0068").replace("/", "\\/")
    body = f'{{"salt":"{"0" * 32}","args":{{"thought":{text}}}}}'.encode()
    assert masked(event_with(body))["args"]["thought"] == "😀" + "*" * 18 + "/"


def test_what_only_the_escaping_spells_is_not_the_secret():
    assert Secret("nested").find(event_with({"args": {"thought": "a\nested"}})) is None


def test_keys_and_numbers_of_a_document_are_masked():
    event = event_with({"args": {"data": {"k12345678": [12345678, -1.12345678, 7]}}})
    assert masked(event, "12345678")["args"]["data"] == {"k********": ["******", "*********", 7]}


def test_our_own_keys_stay_and_are_reported():
    event = event_with({"args": {"description": "a description", "steps": [{"description": "x"}]}})
    assert Secret("description").find(event).stuck == ["the name of a field"]
    assert masked(event, "description")["args"] == {
        "description": "a ***********",
        "steps": [{"description": "x"}],
    }


def test_the_keys_of_an_invalid_call_are_the_callers_and_are_masked():
    event = event_with({"args": {SECRET: 1}}, "invalid")
    assert Secret(SECRET).find(event).fields == ["args.******"]
    assert masked(event)["args"] == {"*" * 13: 1}


def test_a_head_is_reported_but_not_for_its_hashes():
    event = event_with({}, facts=[DocumentCreated(SECRET)])
    assert Secret(SECRET).find(event).stuck == ["the head"]
    for by_chance in (event.hash[:8], event.head.sum[:8], event.body["salt"][:8]):
        assert Secret(by_chance).find(event) is None


def test_the_old_sum_cannot_confirm_a_guess():
    event = event_with({"args": {"thought": SECRET}})
    after = mask.masked(event, announcement(event, Secret(SECRET).find(event), new_salt()))
    guess = after.raw_body.replace(b"*" * len(SECRET), SECRET.encode())
    assert sha256(guess).hexdigest() != event.head.sum


def test_the_context_shows_no_occurrence():
    event = event_with({"args": {"thought": f"use {SECRET} or {SECRET} here"}})
    assert context(event, Secret(SECRET).find(event)) == "use ****** or ************* here"


@pytest.mark.parametrize(
    ("data", "holds"),
    [
        (b'{"thought":"hunter2-', True),
        (b"x hunter2-ze\0\0\0 y", True),
        (b"x\0\0\0ter2-zebra y", True),
        (SECRET.encode("utf-16"), True),
        (b"hunter2-horse and a zebra", False),
    ],
)
def test_a_secret_is_recognised_in_the_wreck_of_a_write(data, holds):
    assert Secret(SECRET).is_in_damaged(data) == holds


_TEXT = st.text('ab"\\\n\t/:,{}[]é😀\x01u ', max_size=12)


@settings(max_examples=150)
@given(_TEXT.map(lambda text: f"Z{text}QQQQZ"), _TEXT, _TEXT, _TEXT)
def test_masking_removes_the_secret_and_nothing_else(secret, before, after, other):
    event = event_with({"args": {"thought": before + secret + after, "data": {other: other}}})
    size = len(json.dumps(secret, ensure_ascii=False).encode()) - 2
    assert masked(event, secret)["args"] == {
        "thought": before + "*" * size + after,
        "data": {other: other},
    }
