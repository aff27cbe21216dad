"""Credentials that are known by their place: in a URL, a header or a command line."""

import re
from collections.abc import Iterator

from server.secrets.values import (
    JUDGED,
    Span,
    is_chosen,
    is_mixed,
    is_placeholder,
    is_random,
    looks_like_password,
)

_USER = (
    r"""://(?P<user>[^\s/:"'<>?#\[]{0,128}+):(?!\[masked:|x-oauth-basic@|(?<=/[A-Za-z]:)[/\\])"""
)
_AT_HOST = r"(?=@(?!sha[0-9]{3}:)[\w\[${<])"
_URL = (
    rf"""{_USER}(?:(?P<plain>[^\s/"<>]{{1,2048}}){_AT_HOST}"""
    rf"""|(?P<slashed>[^\s"<>@]{{1,256}}+){_AT_HOST})"""
)
_DRIVERS = (
    r"""(?<![^\s"'`])[^\s"'`:]++:(?!//)(?P<go>(?:(?!@tcp\()[^\s"'`])++)@tcp\("""
    r"""|jdbc:oracle:(?:thin|oci):\w++/(?P<oracle>[^\s"'`@:]++)@"""
)
_ORACLE = (
    r"(?:(?P<tool>\b(?i:sqlplus|sqlldr|expdp|impdp|rman target|conn(?:ect)?)(?: -\w++){0,4}+ )"
    r"""["']?|(?<![^\s"'`=(]))(?P<user>[A-Za-z]\w{1,29}+)/(?P<value>[^\s"'`@/]{4,512}+)"""
    r"@(?P<host>(?://)?[A-Za-z][\w.:-]{0,80}+|(?://)?[0-9]++(?:\.[0-9]++){3})"
)
# What follows the @ in owner/repository@revision.
_REVISION = re.compile(
    r"v[0-9]|[0-9a-f]{7}|sha[0-9]|(?:main|master|latest|next|beta|canary|stable|develop|dev|HEAD"
    r"|trunk|releases?|feat(?:ure)?|fix|refs|workspace|npm)\b"
)
_ORACLES_USERS = ("scott", "system", "sys", "sysdba", "dba", "hr", "admin", "root")
_DATABASE_HOST = re.compile(
    r"(?i)//|.*:152[0-9]|(?:orcl|xe(?:pdb1)?|(?:local)?host|[\w-]*db[0-9]*)\b"
)
_USER_AND_PASSWORD = (
    r"""(?i:auth|credentials?)["']?(?: ?[=:] ?)?\(\s{0,40}+(?:"[^"\n]{0,80}+"|'[^'\n]{0,80}+'"""
    r"""|[\w.]{1,40}+),\s{0,40}+(?:"(?P<double>[^"\n]{4,512}+)"|'(?P<single>[^'\n]{4,512}+)')"""
    r",?\s{0,40}+\)"
)
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/(?P<slack_webhook>[A-Za-z0-9/]{20,}+)"
    r"|(?:discord(?:app)?\.com/api/webhooks|\.webhook\.office\.com/webhookb2)"
    r"/(?P<webhook>[\w@/-]{60,}+)"
)
_IS = r"""[\s"'\\\]]{0,4}+(?:=>|[=:,])[\s"'\\`]{0,4}+"""
_TOKEN = r"(?P<value>[\w.~+/=:|%!#^*@$-]*[\w~+/=-])"
_AUTHORIZATION = rf"(?i:authorization){_IS}(?:(?P<scheme>[A-Za-z][\w-]{{1,19}}+) {{1,4}}+)?{_TOKEN}"
_SCHEMES = ("bearer", "basic", "token", "apikey", "api-key")
_ARGUMENT = r"""(?:"(?P<double>[^"\n]*+)"|'(?P<single>[^'\n]*+)'|(?P<bare>[^\s"'`\\]++))"""
_COMMANDS = {
    r"curl": r"(?:-[A-Za-z]{0,4}[uU] ?|--(?:proxy-)?user[ =])",
    r"mysql(?:dump|admin|import|check|sh)?|mariadb(?:-dump|-admin)?": (
        r"-p(?!(?:rint0?|erm|ath|rune)\b|[0-9.]++:[0-9])"
    ),
    r"sshpass": r"-p ?",
    r"(?:docker|podman|helm registry|az|oc) login|mongo(?:sh|dump|restore)?(?=(?:\.exe)? -)": (
        r"-p (?![0-9.]++:[0-9])"
    ),
    r"redis-cli": r"-a ",
    r"sqlcmd": r"-P ?",
    r"openssl": r"-pass(?:in|out|word)? pass:",
}
_CUES = ("curl", "mysql", "mariadb", "sshpass", " login", "mongo", "redis-cli", "sqlcmd", "openssl")


def in_urls(text: str) -> Iterator[Span]:
    yield from sorted([*_tokens_as_users(text), *_url_passwords(text)])


def _tokens_as_users(text: str) -> Iterator[Span]:
    for found in re.finditer(r"https?://([\w-]{20,}+)(?::(?:x-oauth-basic)?)?@", text, re.ASCII):
        if is_random(found[1][:JUDGED]):
            yield *found.span(1), "url_password"


def _url_passwords(text: str) -> Iterator[Span]:
    for found in re.finditer(_URL, text, re.ASCII):
        part = "plain" if found["plain"] else "slashed"
        value = found[part][:JUDGED]
        on_the_web = text.endswith(("http", "https", "ws", "wss"), 0, found.start())
        if re.match(r"[0-9]{1,5}[/?#,]", value) and (on_the_web or not is_random(value[5:])):
            continue  # A port.
        if part == "slashed":
            secret = is_random(value) or is_mixed(value) or not (on_the_web or "@" in found["user"])
        else:
            secret = value.lower() not in ("password", "pass", "passwd", "pwd", "token")
        if secret and not is_placeholder(value):
            yield *found.span(part), "url_password"


def in_driver_addresses(text: str) -> Iterator[Span]:
    """Go's MySQL driver and Oracle's JDBC driver take a password in what is almost a URL."""
    for found in re.finditer(_DRIVERS, text, re.ASCII):
        part = found.lastgroup or ""
        if is_chosen(found[part][:JUDGED]):
            yield *found.span(part), "url_password"


def in_oracle_logins(text: str) -> Iterator[Span]:
    """user/password@host. A plain word needs some other sign of a database beside it."""
    for found in re.finditer(_ORACLE, text, re.ASCII) if "/" in text else ():
        value, host = found["value"][:JUDGED], found["host"]
        said = found["tool"] or "oracle" in text[max(0, found.start() - 60) : found.start()].lower()
        known_user = found["user"].lower() in _ORACLES_USERS and not _REVISION.match(host)
        if said or known_user or _DATABASE_HOST.match(host):
            secret = is_chosen(value)
        else:
            secret = looks_like_password(value) and not _REVISION.match(host)
        if secret:
            yield *found.span("value"), "url_password"


def in_pairs(text: str) -> Iterator[Span]:
    """A user and a password, as in auth=("admin", "…") or NetworkCredential("admin", "…")."""
    for found in re.finditer(_USER_AND_PASSWORD, text, re.ASCII) if "(" in text else ():
        part = found.lastgroup or ""
        if is_chosen(found[part][:JUDGED]):
            yield *found.span(part), "password"


def in_webhooks(text: str) -> Iterator[Span]:
    for found in re.finditer(_WEBHOOKS, text, re.ASCII):
        kind = found.lastgroup or ""
        yield *found.span(kind), kind


def in_authorization(text: str) -> Iterator[Span]:
    for found in re.finditer(_AUTHORIZATION, text, re.ASCII):
        value, scheme = found["value"][:JUDGED], (found["scheme"] or "").lower()
        if scheme in _SCHEMES:
            secret = is_random(value) or is_mixed(value) or _is_user_and_password(value)
        else:
            secret = is_random(value, 12) and not re.match(r"[A-Za-z]++=[^=]", value)
        if secret and not is_placeholder(value) and not text.startswith(("(", "["), found.end()):
            yield *found.span("value"), "authorization"


def _is_user_and_password(value: str) -> bool:
    import base64

    try:
        return bool(re.fullmatch(rb"[ -~]*:[ -~]*", base64.b64decode(value, validate=True)))
    except ValueError:
        return False


def after_bearer(text: str) -> Iterator[Span]:
    for found in re.finditer(rf"\b(?i:bearer) {{1,4}}+{_TOKEN}", text, re.ASCII):
        value = found["value"][:JUDGED]
        if is_random(value, 16) and not is_placeholder(value):
            yield *found.span("value"), "bearer_token"


def in_cookies(text: str) -> Iterator[Span]:
    """Any cookie may be a session's, so each random one is masked."""
    pair = r"""[\w.-]++=(?:\[masked:\w++\]|[^\s;"'`\\]*+)(?:; ?+(?:Secure; |HttpOnly; )*+)?"""
    start = rf"""(?i:cookie)(?:{_IS}| ["']?)|\s-b ["']?"""
    for header in re.finditer(rf"(?:{start})(?P<pairs>(?:{pair})++)", text, re.ASCII):
        for found in re.finditer(r"(?<![\w.-])([\w.-]++)=([^\s;]*[^\s;.,)])?", header["pairs"]):
            name, value = found[1].lower(), (found[2] or "")[:JUDGED]
            session = re.search("sess|sid|auth|token", name) and is_mixed(value)
            if (session or is_random(value, 12)) and not is_placeholder(value):
                at = header.start("pairs")
                yield at + found.start(2), at + found.end(2), "cookie"


def in_commands(text: str) -> Iterator[Span]:
    if not any(cue in text for cue in _CUES):
        return
    spans = []
    for command, flag in _COMMANDS.items():
        # A try that finds no flag still takes the whole command, so no stretch is read twice.
        rest = rf"(?:\\\r?\n|(?!\s{flag}| \| |&&|; )[^\n])*+"
        pattern = rf"(?<![\w-])(?:{command})(?:\.exe)?(?= ){rest}(?:\s{flag}{_ARGUMENT})?"
        spans += [each for found in re.finditer(pattern, text) for each in _argument(found)]
    yield from sorted(spans)


def _argument(found: re.Match[str]) -> Iterator[Span]:
    if part := found.lastgroup:
        start, value = found.start(part), found[part]
        if part == "bare":
            value = value.rstrip(".,;)")
        if found[0].startswith("curl"):
            user, _, password = value.partition(":")
            # Some services take a key as the user, with no password.
            keyed = not password and is_random(user[:JUDGED], 16)
            start, value = (start, user) if keyed else (start + len(user) + 1, password)
        if value and is_chosen(value[:JUDGED]):
            yield start, start + len(value), "password"
