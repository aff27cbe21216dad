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
_CODE = re.compile(
    r"[-&*!(\[{]*+([A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+)", re.ASCII
)
_PASSWORD_TRANSLATED = frozenset(
    {"passwort", "kennwort", "wachtwoord", "contraseña", "contrasenya", "clave", "senha", "parola"}
    | {"mot de passe", "palavra-passe", "lösenord", "passord", "adgangskode", "salasana", "hasło"}
    | {"heslo", "geslo", "lozinka", "jelszó", "parolă", "parool", "şifre", "sandi", "lykilorð"}
)
# What is said about a password, or stands for one in code. Their endings cover many more.
_SAID_OF_PASSWORDS = (
    r"(?i)(?:cred|token|hash|auth|\w?crypt)\w*"
    r"|\w{3,}(?:ed|ing|tions?|sions?|ments?|[ai]ble|less|ity|ly|[ae]nce|ory|ive)"
    r"|(?:option|flag|argument|param(?:eter)?|switch|field|input|prompt|form|file|column|setting"
    r"|variable|login|reset|change|check|rule|length|strength|manager|hint|error|default|type|user"
    r"|name|data|config|byte|object|unknown|blank|weak|strong|short|long|valid|correct|incorrect"
    r"|secure|insecure|same|different|random|plain(?:text)?|clear(?:text)?|current|other|only|again"
    r"|instead|too|policy|expiry|recovery|stdin|vault|keyring|keychain|argon|auto|char|varchar"
    r"|bool|integer|unicode|void|never|self|this|that|they|will|must|take|need|work|fail|mismatch"
    r"|present|absent|okay|done|good|fine|public|private|sent|shown|known|lost|stale|gone)s?"
)
# What else can end "the password is …", or be a variable in `password = …`.
_ADJECTIVE_OR_VARIABLE = (
    r"(?i)\w+(?:al|ic|ous|ful|[ae]nt|ary|ar|ate|ete|est|where|ness|ize|[dktsvzl]en|own|ought|ier)"
    r"|(?:un|non|mis|over|under|any|some|every|case-|user-|hard-|read-|write-|auto|re-)[\w-]*"
    r"|\w+-(?:proof|free|safe|wide|side|time|use|text|case)"
    r"|(?:short|long|weak|strong|simpl|saf|old|new|bett|larg|small|bigg)er|simple|unique|complex"
    r"|enough|secure|static|always|already|inside|outside|within|behind|before|after|beyond|below"
    r"|above|around|itself|theirs|neither|either|broken|rewritten|corrupt|garbage|bogus|binary"
    r"|(?:upper|lower)case|inline|online|offline|subject|longer|except|though|because|indeed|rather"
    r"|answer|result|response|request|attempt|output|buffer|source|payload|stored|match|suffix"
    r"|prefix|digest|choice|header|second|fallback|kwargs|problem|reason|culprit|target|legacy"
)
_USUAL_DEFAULTS = ("admin", "root", "guest", "tiger")
_SHORTEST_WORD = 6
# Letters with digits that a sentence uses for a measure, a ticket, a standard or a version.
_MEASURE_OR_ID = (
    r"[0-9][0-9.,+-]*+(?:[a-z]{1,2}|-?(?:bit|byte|char|digit|word|day|hour|min|sec|month)[a-z-]*+"
    r"|(?<=-)[a-z-]++)|[0-9:.TZ+-]++"  # 128-bit, a date
    r"|[A-Z]{2,}+-[0-9-]++|.*-(?:only|specific|based|style|like)"  # A ticket, Win32-only
    r"|[a-z]++=.*|--?[a-z].*"  # A setting, a flag
    r"|.*\.[a-z]{1,4}(?::[0-9]++)?|.*(?:\]\(|://).*"  # A file, a link
    r"|(?i:(?:rfc|iso|nist|sp|fips|pep|cve|cwe|utf|ucs|latin|cp|v|pr|issue|line)[#-]?[0-9][\w.-]{0,7}"
    r"|(?:1password|auth0|2fa|fido2|ntlmv[12]|[a-z]*+[0-9]++(?=-[a-z-]*ed$))(?:-[a-z-]++)?)"
)
_CLAUSE_END = (
    r"[.,;!?)`\"']*+(?:[ \t]*+(?:\r?\n|\Z)| [-#(&|>]| [\w-]*+[./]\w)|[.,;!?)`]++\s"
    r"| (?:and|but|or|to|for|on|in|at|from|with|when|then|until|since|if|so|as|now"
    r"|works|which|that|the)\b"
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


def starts_of(text: str, *words: str) -> list[int]:
    """Where the words are. To try a pattern only there is much quicker than a search for it."""
    lower = text.encode("ascii", "replace").lower().decode()  # Every character keeps its place.
    starts = []
    for word in words:
        at = -1
        while (at := lower.find(word, at + 1)) >= 0:
            starts.append(at)
    return sorted(starts)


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
    if is_placeholder(value) or value.lower().rstrip(":*") in _PASSWORD_TRANSLATED:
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


def looks_like_password(value: str) -> bool:
    """Whether it would stand out as one among the words of a sentence."""
    if is_placeholder(value) or re.fullmatch(_MEASURE_OR_ID, value):
        return False
    if re.fullmatch(r"[A-Za-z]++(?:[@$!#*]++[A-Za-z]++)++[@$!#*]*+", value):
        return len(value) >= 6
    if re.fullmatch(r"Password[0-9]\W?", value):
        return True
    unusual = re.search(r"[0-9]|[a-z][A-Z]", _without_terms(value))
    return bool(unusual) and (is_mixed(value) or is_random(value, 10))


def is_plain_password(value: str) -> bool:
    """A word such as swordfish, where only a password or a remark about it can stand."""
    word = re.fullmatch(r"((?:[A-Z][a-z]++)++|[a-z]++(?:-[a-z]++)*+)[!@#$*]*+", value)
    if not word or any(re.fullmatch(_SAID_OF_PASSWORDS, each) for each in words_of(word[1])):
        return False
    return is_chosen(value)


def is_unusual_word(value: str) -> bool:
    """Whether a word is a password, in a place where prose has an adjective or code a variable."""
    if value in _USUAL_DEFAULTS:
        return True
    if len(value) < _SHORTEST_WORD or re.search("[a-z][A-Z]", value):
        return False
    return is_plain_password(value) and not re.fullmatch(_ADJECTIVE_OR_VARIABLE, value)


def ends_clause(text: str, at: int) -> bool:
    """Whether the word before this place is the last of its phrase, and not an adjective."""
    return bool(re.compile(_CLAUSE_END).match(text, at, at + JUDGED))


def is_code(value: str, literal: bool) -> bool:
    """A call, an index or an attribute. Only outside a literal can it be a lone variable."""
    code = _CODE.match(value)
    if not code:
        return value.startswith(("(", "[", "{", "/")) and not is_random(value, 12)
    parts, rest = re.split(r"[?.:>-]++", code[1]), value[code.end() :]
    if any(is_random(each, 10) for each in parts):
        return False
    if rest and len(parts) == 1 and _is_jumble(value):
        return not literal and bool(re.match(r"\(.*[),]|\[.*\]|[,;)}]", rest))
    if rest.startswith(("(", "[", "<", "{", "!(")) or len(parts) > 1:
        return True
    return not literal and "_" in code[1] and not is_random(value, 12)


def _is_jumble(value: str) -> bool:
    return is_random(value, 12) and all(re.search(each, value) for each in ("[A-Z]", "[a-z]"))
