"""Whether a value that stands where a secret could is one, or is code, a word or a placeholder."""

import re

Span = tuple[int, int, str]
"""The start, end and kind of a credential in a text."""

MASK_START = "[masked:"
JUDGED = 80
"""A value is judged by this many characters at most, which keeps screening linear."""

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_DIGIT = re.compile("[0-9]")
_STRETCH = re.compile(r"[A-Za-z0-9]{5}|[^\w\s./:-]\w{3}")
_SYLLABLES = re.compile(r"(?!.*(?:[^aeiouy]{5}|q[^ul]|j[^aeious]|[vxz][^aeiouycpt]))(?=.*[aeiouy])")
_SHORT_WORDS = frozenset(
    {"db", "id", "is", "my", "of", "on", "pw", "to", "cfg", "ctx", "jwt", "pwd", "src", "ssh"}
    | {"ssl", "std", "str", "tls", "tmp", "xml", "csrf", "html", "http", "https", "smtp"}
    | {"api", "aws", "url", "uri", "uuid", "json", "sql", "gcp", "otp", "am", "in", "at", "by"}
)
_TECHNICAL = re.compile(
    r"(?i)(?:sha|md|utf|u?int|float|bytes|base|b|aes|rsa|ed|x|hs|rs|es|pkcs|argon|pbkdf|oauth|ipv)"
    r"-?(?:1|2|2id|5|8|12|16|32|64|128|256|384|509|512|2048|4096|25519)(?![0-9])"
)
_VARIABLE = re.compile(r"[$%@:]([A-Za-z_][\w.:]*+)%?(?:[-/\[]|$)")
_TEMPLATE = re.compile(
    r"\$[{(]|\{\{|\{%|#\{|<%|%\(\w++\)|^%[sdvqr]\b|^\$[0-9]$|\{[\w.\[\]'\"()!:]*+\}|^<.*>$|^\[.*\]$"
    r"|\\[ux][0-9a-fA-F]{2}|\*{3}|\.{3}|…|•|(?i:x{5})|^\W*+$|^(.)\1*+$|^\.\$"
)
_BRACED = re.compile(r"\{[^{}\[(.]++\}")
_LOCATION = re.compile(r"[a-z][a-z0-9+]*+://|arn:|[A-Za-z]:\\|(?:~|\.\.?)/")
_NAMES_A_SECRET = frozenset(
    {"password", "passwords", "passwd", "pass", "passphrase", "pwd", "pw", "secret", "secrets"}
    | {"token", "key", "apikey", "credential", "credentials"}
)
_STANDS_IN = frozenset(
    {"your", "here", "example", "placeholder", "redacted", "masked", "changeme", "change", "dummy"}
    | {"fake", "sample", "todo", "replace", "hidden", "removed", "xxx", "xxxx", "foo", "bar"}
)
_DESCRIBES = frozenset(
    {"true", "false", "none", "null", "nil", "undefined", "yes", "no", "string", "str", "text"}
    | {"required", "optional", "empty", "unset", "set", "value", "hashed", "hash", "bcrypt", "env"}
    | {"invalid", "missing", "wrong", "nullable", "varchar", "boolean", "number", "encrypted"}
    | {"the", "a", "an", "is", "be", "to", "of", "in", "for", "with", "from", "not", "must", "or"}
)


def is_random(value: str, shortest: int = 8) -> bool:
    """Whether less of it reads as words than of an identifier, a path or a sentence."""
    if len(value) < shortest:
        return False
    value = _without_terms(value)
    pieces = _PIECE.findall(value)
    size = sum(map(len, pieces))
    if len(value) < shortest or size < shortest * 0.6 or not _STRETCH.search(value):
        return False
    # Among small letters, capitals in a row are no word, unless underscores set them apart.
    camel = not value.isupper() and "_" not in value
    words = [p for p in pieces if _is_word(p.lower(), only_known=camel and p.isupper())]
    in_words = sum(map(len, words)) / size
    choppy = size / len(pieces) < 3 or len(pieces) - len(words) > max(3, len(words) - 1)
    return in_words < 0.45 or (in_words < 0.8 and choppy)


def _without_terms(value: str) -> str:
    """Such as sha256, whose digits are no sign of a secret."""
    return _TECHNICAL.sub("-", value) if _DIGIT.search(value) else value


def _is_word(piece: str, *, only_known: bool) -> bool:
    if piece in _SHORT_WORDS or piece in _NAMES_A_SECRET:
        return True
    return not only_known and len(piece) > 2 and bool(_SYLLABLES.match(piece))


def words_of(text: str) -> list[str]:
    return [each.lower() for each in _PIECE.findall(text)]


def is_placeholder(value: str) -> bool:
    """A variable, a template, an elision, or what tells the reader to fill something in."""
    if MASK_START in value:
        return True
    if variable := _VARIABLE.match(value):
        return not is_random(variable[1])
    if _BRACED.fullmatch(value) and is_random(value, 12):
        return False  # As ODBC quotes a password.
    if _TEMPLATE.search(value) or _LOCATION.match(value):
        return True
    return sum(map(len, _STANDS_IN.intersection(words_of(value)))) * 8 > len(value)


def is_chosen(value: str) -> bool:
    """Whether a literal could be a password that a person chose, and does not describe one."""
    if is_placeholder(value):
        return False
    if " " in value:
        parts = value.split()
        if (_NAMES_A_SECRET | _DESCRIBES) & set(words_of(value)):
            return False
        phrase = len(parts) > 2 and all(each.isascii() and each.islower() for each in parts)
        return phrase or any(is_random(each) or is_mixed(each) for each in parts)
    if is_random(value) or is_mixed(value):
        return True
    words = set(words_of(_without_terms(value)))
    named = re.fullmatch(r"[A-Z]++(?:_[A-Z0-9]++)++|/.*", value)
    return len(value) > 3 and bool(words) and not (named or (_NAMES_A_SECRET | _DESCRIBES) & words)


def is_mixed(value: str) -> bool:
    """Letters with digits, as in hunter2, that are no numbered variable such as password2."""
    if len(value) < 6 or not _DIGIT.search(value):
        return False
    words = words_of(_without_terms(value))
    digits = sum(len(each) for each in words if each.isdigit())
    if not digits or all(each.isdigit() for each in words):
        return False
    versioned = re.search(r"(?i)[_.-]v[0-9]++$", value)
    return not versioned and (digits > 1 or not _NAMES_A_SECRET & set(words))
