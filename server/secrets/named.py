"""Credentials that are known by the name before them, as in DB_PASSWORD=… or "api_key": "…".

The surer the name, and the plainer it is that the value is a literal, the less the value itself
has to look like a secret.
"""

import re
from collections.abc import Iterator
from enum import Enum
from functools import cache, lru_cache

from server.secrets.values import (
    JUDGED,
    Span,
    ends_clause,
    is_chosen,
    is_code,
    is_mixed,
    is_placeholder,
    is_plain_password,
    is_random,
    is_unusual_word,
    looks_like_password,
    starts_of,
    words_of,
)

CUES = ("pass", "pw", "secret", "token", "key", "credential", "auth", "sig", "identified by")
_SHORTEST = 4
has_cue = re.compile("|".join(CUES)).search


class _Name(Enum):
    PASSWORD = "password"
    SECRET = "secret"
    PW = "pw"
    """Short for a password, and also a common name for a variable."""
    MAYBE = "maybe"
    """Such as `token` or `row_key`, which have everyday meanings too."""


_SUFFIX = r"(?:[_.-]?(?:[0-9]{1,2}|base|value|prod|production|staging|dev|live|test|b64|data))?"
_CUE = (
    r"(?i:pass(?:word|wd|phrase)?|pwd?|secret|token|key|credential|auth|sig(?:nature)?"
    rf"|identified by)(?:(?i:s?{_SUFFIX})|(?:_[A-Z0-9]{{1,16}}+){{1,2}})"
)
_QUOTE = r"""(?:\\{0,3}["']|`)"""
_LINKS = {
    "typed": r"(?:: ?| )[&\w.\[\]| ]{1,24}?= ?(?=[rbu]?[\"'])",
    "folded": rf"{_QUOTE}?:(?: [|>]-?)?\r?\n(?=[ \t])",
    "assigned": rf"{_QUOTE}?\]?\*{{0,2}}[ \t]{{0,40}}+(?:===?|=>|[:?]?=|:(?!:)\*{{0,2}})",
    "element": r">(?=[^<\s]{1,200}+(?:</|[^<\s]))",
    "valued": rf"{_QUOTE}?,?(?:\s|\\n){{1,40}}+{_QUOTE}?(?i:value){_QUOTE}? ?[:=]",
    "listed": rf"(?:{_QUOTE}, ?|\()(?={_QUOTE})",
    "spaced": r"(?: is(?: now)?:?| was)?[ \t]",
}
_NAMED = (
    rf"{_CUE}(?:{'|'.join(f'(?P<{how}>{link})' for how, link in _LINKS.items())})[ \t]{{0,40}}+"
)
_OPENING = re.compile(rf"(?:[rbu]?(?P<quote>{_QUOTE}|“)(?:(?P=quote){{2}})?)?")
_BEFORE_NAME = re.compile(r"(?:[\w.-](?!(?<=[nrt])\\))*+")  # Read backwards.
_BARE = (
    r"""(?:[^\s"'`\\;&,<\u2000-\uffff]|\\(?![nrt"'\\])|<(?!/)"""
    r"|[;&,](?![\w .-]{1,30}+=|\w{1,30}+:|&?\s))"
)
# Too long for a variable with no capital or underscore to part its words.
_ONE_CASE = re.compile(r"[a-z0-9]{16,}+|[A-Z0-9]{16,}+")
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z]*+[.,]?(?:\s|$)")
_FOLDER = re.compile(r"/(?:[A-Za-z][a-z_]*+(?:/|$)|$)")
_IN_BRACES = re.compile(r"\{((?![{%])(?:[^}\n]|\}\}){4,128}+)\}")

_PASSWORD = re.compile(
    r"(?:password|passwd|passphrase|requirepass|(?:store|key)pass|identified by)$"
)
_SECRET = re.compile(
    r"(?:secret|credential|(?:api|access|secret|private|signing|encryption|master|account|auth"
    r"|license|subscription|shared|client|app) ?key|(?:api|access|auth|refresh|bearer|bot|session"
    r"|private|security) ?token|(?:amz|goog) signature)$"
)
_MAYBE = re.compile(r"(?:token|\w key|(?:^| )(?:pass|auth))$")
# As in DB_PASSWORD_OLD, unless the last word says that this is only about a secret.
_MAYBE_QUALIFIED = re.compile(
    r"(?:PASSWORD|SECRET|TOKEN|API_?KEY)_(?!\w*(?:ID|NAME|FILE|PATH|DIR|HASH|SHA|DIGEST|URL|URI|ARN"
    r"|REF|VERSION|PREFIX|CHARS|CHARSET|ALPHABET|PATTERN|RE|REGEX)S?[0-9]*$)\w+$"
)
_ACTION = re.compile(
    r"(?i)(?:forgot(?:ten)?|lost|show|hide|toggle|copy|generate"
    r"|(?P<field>reset|change|update|enter|confirm|repeat|retype))"
    r"[_.-]?(?:(?:your|new)[_.-]?)?password$"
)
_ASKS = re.compile(
    r"(?i)reset|chang|update|enter|conf[ie]rm|rep[ei][aet]|retype|again|verif|wiederhol|bevestig"
    r"|herhaal|cambia|.*[?:.…]$|.*[^ -~]"
)
_NAMES_A_VARIABLE = re.compile(r"(?i)pass|pw|secret|cred|token|key|auth|_|(?:dir|path|root|home)$")
_FORMAT_FIELD = re.compile(r"(?i)(?:uid|user(?: id)?|server|database|dsn)=\{")
_SETTING = re.compile(
    r"""[^\s;="'`][^\n;="'`]{3,127}+(?P<closed>(?=;(?! [a-z]++\b[^=])|["'`]\B))?"""
)
_FIRST_WORD = re.compile(r"(?i)\b(?:api|access|secret|private|license|signing|client|auth) $")
_HARMLESS = re.compile(
    r"(?:^| )(?:public|pub|publishable|primary|foreign|cache|sort|partition|row|object"
    r"|idempotency|public key|web socket|host|site|page|next|continuation|gpg|s 3|existing)"
    r" (?:key|token|secret)$"
)


def in_text(text: str) -> Iterator[Span]:
    """A value is judged up to the name after next, so no stretch is judged more than twice."""
    named, done = _named(), 0
    names = [found for at in starts_of(text, *CUES) if (found := named.match(text, at))]
    for later, found in enumerate(names, 2):
        end = names[later].start() if later < len(names) else len(text)
        if found.start() >= done and (span := _after(found, end)):
            done = span[1]
            yield span


@cache
def _named() -> re.Pattern[str]:
    return re.compile(_NAMED, re.ASCII)


def under_key(key: str, value: str) -> str | None:
    """The kind of secret that an object's value is by its key, if it is one."""
    name = _classify(key[-64:], "")
    if name is None or _is_working_folder(key, value) or _is_caption(key[-64:], value):
        return None
    return _kind(key, name, value) if _is_secret(name, value[:JUDGED], True) else None


def _is_working_folder(written: str, value: str) -> bool:
    """PWD is the shell's variable, and ODBC's word for a password."""
    return written == "PWD" and bool(_FOLDER.match(value))


def _is_caption(written: str, value: str) -> bool:
    """A button's or a link's, as in "forgotPassword": "Forgot?". Some also name a form's field."""
    word = value[:JUDGED].rstrip("?:.…")
    action = word.isalpha() and word.istitle() and _ACTION.search(written)
    return bool(action and (not action["field"] or _ASKS.match(value[:JUDGED])))


def _after(found: re.Match[str], end: int) -> Span | None:
    text, how = found.string, found.lastgroup or ""
    opening = _OPENING.match(text, found.end())
    assert opening  # All of it is optional.
    start, quote = opening.end(), opening["quote"]
    if end - start < _SHORTEST:
        return None
    before = text[max(0, found.start() - 64) : found.start()]
    # By far the most common case: "key" or "token", and then the next word of a sentence.
    prose = how == "spaced" and not quote and found[0].islower() and "-" not in before[-24:]
    if prose and _PLAIN_WORD.match(text, start, start + JUDGED):
        return None
    head = _matched(_BEFORE_NAME, before[::-1], 0, len(before))[::-1]
    written, before = head + text[found.start() : found.start(how)], before[: -len(head) or None]
    if not head and (first := _FIRST_WORD.search(before[-9:])):
        written = first[0] + written
    name = _classify(written, before[-1:])
    if name is None or before.endswith("[masked:"):
        return None
    if not quote and found[how] == "=" and (braced := _in_braces(text, start, written, before)):
        return *braced.span(), "password"
    if not quote and found[how] == "=" and (spaced := _with_spaces(text, start, written, before)):
        return start, start + len(spaced), "password"
    stops = ""
    if before.endswith(("?", "&")) and found[how] == "=":
        stops = "&" if name is _Name.PASSWORD else "&#"  # A JDBC string has no fragment.
    value = _value(text, start, min(start + JUDGED, end), quote, stops)
    if len(value) < _SHORTEST or _is_working_folder(written, value) or _is_caption(written, value):
        return None
    tight = found[how] == "=" and found.end() == found.end(how)
    flag = written.startswith("-")
    if how == "spaced" and written.isupper() and before.endswith(("ENV ", "setenv ", "setx ")):
        secret = _is_secret(name, value, True)
    elif name is _Name.PASSWORD and not quote and _is_bare_word(found, value, written, before):
        secret = True
    elif how in ("spaced", "listed", "folded") or (found[how] == ":" and found.end(how) == start):
        secret = _is_loose_secret(name, value, written, bool(quote), found[how])
    elif quote or how == "element":
        secret = _is_secret(name, value, True)
    elif found[how].startswith('"') and value.isdigit():
        secret = False  # A label would break the JSON. Once parsed, the number is screened again.
    else:
        literal = tight and (written.isupper() or flag or _in_connection_string(before))
        secret = _is_secret(name, value, literal) and not is_code(value, literal)
    if not secret:
        return None
    value = _value(text, start, len(text), quote, stops)
    return start, start + len(value), _kind(written, name, value)


def _in_braces(text: str, start: int, written: str, before: str) -> re.Match[str] | None:
    """A password as ODBC quotes one. A format string has a variable or a call in that place."""
    braced = _IN_BRACES.match(text, start)
    if not braced or written.lower() not in ("pwd", "password"):
        return None
    among_settings = before.endswith((";", "; ")) or text.startswith(";", braced.end())
    value = re.sub(r"![rsa]$", "", braced[1][:JUDGED].strip())
    if not (among_settings or written in ("PWD", "Pwd")) or is_code(value, False):
        return None
    if value.isidentifier() and not (is_mixed(value) or is_random(value)):
        variable = _NAMES_A_VARIABLE.search(value) or _FORMAT_FIELD.search(before)
        return braced if not variable and is_plain_password(value) else None
    return braced if is_chosen(value) else None


def _with_spaces(text: str, start: int, written: str, before: str) -> str | None:
    """A password in an ADO connection string, which runs to the next semicolon."""
    found = _SETTING.match(text, start) if written.lower() in ("pwd", "password") else None
    if not found or " " not in (value := found[0].rstrip()) or is_placeholder(value):
        return None
    first = value.split()[0]
    follows = before.endswith(";") or (before.endswith("; ") and written[0] == "P")
    leads = re.match(r";[A-Z][\w ]{1,30}+=", text[found.end() : found.end() + 34])
    if not (follows or leads) or is_code(first, True):
        return None
    # With nothing to close it, the words after the first may be those of a sentence.
    closed = found["closed"] is not None
    at_end = text[found.end() : found.end() + 1] in "\r\n"
    phrase = first.isalpha() and value.count(" ") < 6 and not ends_clause(text, start + len(first))
    return value if closed or (at_end and phrase) else None


def _is_bare_word(found: re.Match[str], value: str, written: str, before: str) -> bool:
    """An ordinary word as the value of a flag, or of a setting in YAML or an INI file."""
    text, link, end = found.string, found[found.lastgroup or ""], found.end() + len(value)
    if link == " " and written.startswith("-"):
        placed = ends_clause(text, end)
    elif link == " =":
        is_a_statement = "." in written or re.search(r"(?:,|\b(?:let|var|const)) $|\$$", before)
        is_last = ends_clause(text, end) and not re.match(
            r";| (?:if|or|and not)\b", text[end : end + 9]
        )
        return is_last and not is_a_statement and is_unusual_word(value)
    elif link != ":" or found.end() == found.end("assigned"):
        return False
    elif written.isupper() and "_" in written:
        placed = ends_clause(text, end) and not re.match(r"[,;)]\s*+(?:\n|$)", text[end : end + 4])
        if placed and re.fullmatch(r"[a-z]++(?:[A-Z_][a-z]++)++", value):
            return is_chosen(value)
    else:
        alone = not before.rpartition("\n")[2].strip(" -") and text[end : end + 1] in "\r\n"
        placed = alone and value.islower() and written.islower()
    return placed and is_plain_password(value)


def _in_connection_string(before: str) -> bool:
    spaced = before.endswith(" ") and re.search(r"=[\w.-]++ $", before)
    return bool(spaced) or before.endswith((";", "?", "&"))


@lru_cache(maxsize=1024)
def _classify(written: str, before: str) -> _Name | None:
    words = " ".join(words_of(re.sub(rf"(?i)(?<=[a-z]{{2}})s?{_SUFFIX}$", "", written)))
    if written.lower().endswith("pass"):
        words += "s"  # That was no plural.
    if _HARMLESS.search(words):
        return None
    if _PASSWORD.search(words) or re.search(r"_(?:PASS|PWD?)$|^(?:Pwd|PWD)$", written):
        # Under a plural stands a table's or a setting's name, more often than a password.
        return _Name.SECRET if written.lower().endswith("words") else _Name.PASSWORD
    if _SECRET.search(words):
        return _Name.SECRET
    if re.search(r"(?:^| )pwd?$", words):
        return _Name.PW
    in_query = before in ("?", "&") and words in ("key", "sig", "signature")
    maybe = in_query or _MAYBE.search(words) or _MAYBE_QUALIFIED.search(written)
    return _Name.MAYBE if maybe else None


@cache
def _extent(quote: str | None, stops: str) -> re.Pattern[str]:
    if quote:
        closing = "”" if quote == "“" else re.escape(quote)
        return re.compile(rf"(?:(?!{closing})(?:\\.|[^\n]))*+")
    return re.compile(f"(?:(?![{stops}]){_BARE})*+" if stops else f"{_BARE}*+")


def _value(text: str, start: int, end: int, quote: str | None, stops: str) -> str:
    value = _matched(_extent(quote, stops), text, start, end)
    if quote:
        return value
    closers = "".join(right for left, right in ("()", "[]", "{}") if left not in value)
    return value.rstrip(".,;:" + closers)


def _matched(always: re.Pattern[str], text: str, start: int, end: int) -> str:
    found = always.match(text, start, end)
    return found[0] if found else ""


def _is_secret(name: _Name, value: str, literal: bool) -> bool:
    if name is _Name.PASSWORD and literal:
        return is_chosen(value)
    if name in (_Name.PW, _Name.MAYBE):
        chosen = name is _Name.PW and looks_like_password(value) and "/" not in value
        secret = (chosen or is_random(value, 12)) and not re.search(
            r"^[0-9.]++$|[(){}\[\],;?]", value
        )
    else:
        sure = literal or name is _Name.PASSWORD or _ONE_CASE.fullmatch(value)
        secret = is_random(value) or bool(sure and is_mixed(value))
    return secret and " " not in value and not is_placeholder(value)


def _is_loose_secret(name: _Name, value: str, written: str, quoted: bool, link: str) -> bool:
    """With no sign between name and value, the text is most often a sentence or a list."""
    if not quoted and is_code(value, False):
        return False
    flag = written.startswith("--") or (written.startswith("-") and name is _Name.PASSWORD)
    if flag or (quoted and link.isspace() and written.isupper()):
        # The next flag, or options as in Docker's `--secret id=npmrc`.
        return not re.match(r"-|(?:id|type|src)=", value) and _is_secret(name, value, quoted)
    plain_word = written.isalpha() and name is not _Name.PASSWORD and " is" not in link
    if plain_word and re.fullmatch(r"[0-9a-f-]*+", value):
        return False  # A commit or an id.
    return _is_secret(_Name.MAYBE, value, quoted) and _is_token_like(value)


def _is_token_like(value: str) -> bool:
    return bool(re.search(r"[0-9]|[a-z][A-Z]", value) and re.search(r"[A-Za-z0-9]{6}", value))


def _kind(written: str, name: _Name, value: str) -> str:
    if re.search(r"(?i)secret_?access_?key$|accountkey$", written) and len(value) >= 40:
        return "cloud_secret"
    return "password" if name in (_Name.PASSWORD, _Name.PW) else "secret"
