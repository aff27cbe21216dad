"""Credentials that a sentence gives, as in "The password for staging is …".

Most sentences with the word are only about passwords, so the value has to look like one, be set
apart by quotes, or be no word that is said of passwords.
"""

import re
from collections.abc import Iterator

from server.secrets.values import (
    JUDGED,
    Span,
    ends_clause,
    is_chosen,
    is_code,
    is_placeholder,
    is_plain_password,
    is_random,
    is_unusual_word,
    looks_like_password,
    starts_of,
)

_VALUE = (
    r"""(?:(?P<quote>\*\*|["'`])(?P<quoted>(?!\s)(?:(?!(?P=quote))[^\n]){4,512}+)(?P=quote)"""
    r"""|[“‘](?P<curly>[^\n“”‘’]{4,512}+)[”’]"""
    # Ignoring case, this range would take in `k`, by way of the Kelvin sign.
    r"""|(?P<bare>(?-i:[^\s"'`\u2000-\uffff]){4,}+))"""
)
_SUBJECT = (
    r"(?: (?P<about>for|of|on|to|in|at|from|used|I|we|that)(?: [^\s,;]{1,60}(?<![.!?])){1,7}?)?"
)
_VERB = (
    r"(?: (?:is|was|are|remains|becomes|(?:will|should|must) be|has been|got))"
    r"(?: (?:now|still|just|currently|always|actually))?"
)
_CHANGED = r" (?:(?:re)?set|changed|rotated|updated|defaults) to"
_LINK = rf"(?: \([^()\n]{{1,40}}+\))?(?P<link>(?:{_VERB})?{_CHANGED}|{_VERB}:?|'s|:| =| ->?| →| to)"
_PASSWORD = r"(?:pass(?:word|wd|phrase)|(?<![\w-])pwd?|(?:(?<=db )|(?<=root )|(?<=admin ))pass)"
_GIVEN = rf"(?i){_PASSWORD}{_SUBJECT}{_LINK} {{1,4}}+(?={_VALUE})"
_DIRECT = rf"(?i){_PASSWORD} (?={_VALUE})"
_BEFORE = rf"(?i)(?<!\S){_VALUE} (?:is|was|as) (?:the|its|my|our) (?:\w{{1,20}}+ )?password"
_PAIR = (
    rf"(?i)\b(?:credentials|creds|login){_SUBJECT}(?:{_VERB})?:? `?[\w.@-]{{2,40}}+(?: / |[/:])"
    rf"(?={_VALUE})"
)
_OTHER = (
    r"(?i)(?:secret|token|(?:(?<=api)|(?<=access)|(?<=secret)|(?<=signing)|(?<=license)) key)"
    rf"{_SUBJECT}{_LINK} {{1,4}}+(?={_VALUE})"
)
IN_OTHER_LANGUAGES = (
    *("passwort", "kennwort", "wachtwoord", "contraseña", "mot de passe", "senha", "lösenord"),
    *("passord", "salasana", "hasło", "heslo", "şifre", "пароль", "密码", "密碼", "パスワード"),
    "비밀번호",
)
_TRANSLATED = (
    rf"(?i)(?:{'|'.join(IN_OTHER_LANGUAGES)})(?:et)?"
    r"(?:(?: [^\s,;]{1,60}(?<![.!?])){0,5}? (?:ist|lautet|war|is|es|est|é|är|er|on|to|je|—|-):? "
    r"""|["']? ?[:=：是为為は는] ?| )"""
    rf"(?={_VALUE})"
)
_SETS = re.compile(r"(?i)\b(?:(?:re)?set(?:ting)?|(?:chang|rotat|updat)(?:ed?|ing))\b")
_LOGS_IN = re.compile(r"(?i)\bas \S++,? (?:with|using) (?:the )?$")


def passwords(text: str) -> Iterator[Span]:
    starts = starts_of(text, "passw", "passphrase", "pw", "pass ")
    return iter(sorted([*_after_the_word(text, starts), *_before_the_word(text)]) if starts else ())


def translated(text: str) -> Iterator[Span]:
    """As in "Das Passwort ist …". We lack these languages' adjectives, so no plain word counts."""
    for found in re.finditer(_TRANSLATED, text):
        yield from _password(found)


def after_a_user(text: str) -> Iterator[Span]:
    """As in "The credentials are admin / …"."""
    for found in _matches(_PAIR, text, starts_of(text, "credentials", "creds", "login")):
        if re.fullmatch(r"[^/:]*[A-Z0-9][^/:]*", _value(found)[1][:JUDGED]):
            yield from _password(found)


def keys(text: str) -> Iterator[Span]:
    """A long random value, some words after a name such as "API key"."""
    for found in _matches(_OTHER, text, starts_of(text, "secret ", "token ", " key ")):
        start, value = _value(found)
        said = _is_linked(found) and (found["about"] or found["link"].endswith("to"))
        judged = value[:JUDGED]
        token_like = re.fullmatch(r"[\w+/=~.-]++", judged) and is_random(judged, 16)
        if said and token_like and looks_like_password(judged):
            yield start, start + len(value), "secret"


def _matches(pattern: str, text: str, starts: list[int]) -> Iterator[re.Match[str]]:
    return filter(None, (re.compile(pattern).match(text, start) for start in starts))


def _after_the_word(text: str, starts: list[int]) -> Iterator[Span]:
    for found in _matches(_GIVEN, text, starts):
        link, about = found["link"], found["about"]
        if _is_linked(found) and (about or link not in (":", " =")):  # Those are a name's.
            spoken = link not in (" -", "'s") and "pw" not in found[0][:2].lower()
            quoted = not found["bare"] and about in (None, "for", "of")
            stated = bool(spoken and found["bare"]) and about in (None, "for", "of")
            if stated and _states_a_word(found):
                start, value = _value(found)
                yield start, start + len(value), "password"
            else:
                yield from _password(found, plain=spoken and quoted, digits=spoken)
    for found in _matches(_DIRECT, text, starts):
        logs_in = bool(_LOGS_IN.search(_before(found)))
        if found[0][:2].lower() != "pw" and (logs_in or not _is_compound(found)):
            yield from _password(found, plain=logs_in or not found["bare"], digits=logs_in)


def _states_a_word(found: re.Match[str]) -> bool:
    """Whether the sentence is like "The password is swordfish", and not "… is mandatory"."""
    start, value = _value(found)
    has_verb = re.fullmatch(r" (?:is|was)(?: now| still| just)?:?|.* to", found["link"])
    is_last = ends_clause(found.string, start + len(value))
    return bool(has_verb) and is_last and is_unusual_word(value[:JUDGED])


def _before_the_word(text: str) -> Iterator[Span]:
    if re.search(r"s (?:the|its|my|our) (?:\w{1,20}+ )?password", text):
        for found in re.finditer(_BEFORE, text):
            if ends_clause(text, found.end()):  # Not "… is the password hasher".
                yield from _password(found)


def _is_compound(found: re.Match[str]) -> bool:
    """Whether the word after "password" is a commit, or part of a name: "the password v2 flow"."""
    value = _value(found)[1]
    if not found["bare"] or not value.islower() or _before(found).endswith("with "):
        return False
    commit = re.fullmatch(r"[0-9a-f]{7,}+", value)
    return bool(commit) or not ends_clause(found.string, found.start("bare") + len(value))


def _is_linked(found: re.Match[str]) -> bool:
    """A password is set to a value, but sent to a user. After "for user:" comes the user."""
    if found[0].rstrip().endswith("for user:"):
        return False
    return found["link"] != " to" or bool(_SETS.search(_before(found)))


def _before(found: re.Match[str]) -> str:
    return found.string[max(0, found.start() - 48) : found.start()]


def _value(found: re.Match[str]) -> tuple[int, str]:
    """Its start, and the value without the sentence's punctuation."""
    part = next(each for each in ("quoted", "curly", "bare") if found[each])
    value = found[part]
    if part == "bare":
        value = value.rstrip(".,;:?" if "(" in value else ".,;:?)")
    return found.start(part), value


def _password(found: re.Match[str], *, plain: bool = False, digits: bool = False) -> Iterator[Span]:
    """At a clause's end, `plain` allows an ordinary word, and `digits` a number."""
    start, value = _value(found)
    judged, end = value[:JUDGED], start + len(value)
    closed = ends_clause(found.string, end + len(found["quote"] or "") + bool(found["curly"]))
    if " " in judged:
        secret = plain and closed and is_chosen(judged) and not re.search(r"[=+(){},]", judged)
    elif judged.isdigit():
        secret = (digits or plain) and closed and len(judged) >= 6 and not is_placeholder(judged)
    else:
        word = plain and closed and is_plain_password(judged)
        code = is_code(judged, True) and not is_random(judged, 12)
        secret = word or (looks_like_password(judged) and not code)
    if secret:
        yield start, end, "password"
