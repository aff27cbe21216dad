"""Finding credentials in text, before it reaches a log that never forgets.

Only shapes that are credentials and nothing else are matched: no guessing by entropy, which would
take commit ids and UUIDs too. Every repeat is possessive or bounded, and a run of token characters
is tried only from its start, so the time is linear in the text.
"""

import re

MASK_START = "[masked:"
# An escape ends in a letter or digit, as in \n and %3D, and still parts two words.
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=%[23][0-9A-Fa-f])"
_START = rf"(?:(?<![A-Za-z0-9])|{_AFTER_ESCAPE})"
_RUN_START = rf"(?:(?<![A-Za-z0-9_-])|{_AFTER_ESCAPE})"
_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_KEY_ROW = (
    r"""(?:[\s>"'#]|\\[nr])*+"""
    r"(?:[A-Za-z0-9+/=]{16,}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,120}+)"
)
_HAS_DIGIT = r"(?=[A-Za-z._~+/-]{0,64}+[0-9])"
_SHORTEST = len("://:p@h")
_SECRET_KEYS = ("authorization", "aws_secret_access_key", "secretaccesskey", "accountkey")
_PREFIXED = {
    "aws_key": r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?![A-Za-z0-9])",
    "github_token": r"gh[pousr]_[A-Za-z0-9]{30,}+|github_pat_[A-Za-z0-9_]{40,}+",
    "gitlab_token": r"gl(?:pat|dt|rt|ptt)-[A-Za-z0-9_-]{20,}+",
    "api_key": (
        r"sk-(?:ant|proj|svcacct|admin|or)-[A-Za-z0-9_-]{20,}+|sk-[A-Za-z0-9]{32,}+"
        r"|gsk_[A-Za-z0-9]{40,}+|xai-[A-Za-z0-9]{40,}+|pplx-[A-Za-z0-9]{40,}+|r8_[A-Za-z0-9]{37,}+"
    ),
    "slack_token": r"x(?:ox[abeprs]|app)-[0-9][A-Za-z0-9-]{10,}+",
    "stripe_key": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}+|whsec_[A-Za-z0-9+/=]{24,}+",
    "google_key": r"AIza[A-Za-z0-9_-]{35,}+|GOCSPX-[A-Za-z0-9_-]{24,}+|ya29\.[A-Za-z0-9_.-]{30,}+",
    "npm_token": r"npm_[A-Za-z0-9]{36,}+",
    "pypi_token": r"pypi-Ag[A-Za-z0-9_-]{40,}+",
    "huggingface_token": r"hf_[A-Za-z0-9]{30,}+",
    "sendgrid_key": r"SG\.[A-Za-z0-9_-]{22}\.[A-Za-z0-9_-]{43}",
    "docker_token": r"dckr_(?:pat|oat)_[A-Za-z0-9_-]{24,}+",
    "vault_token": r"hv[sb]\.[A-Za-z0-9_-]{24,}+",
    "shopify_token": r"shp(?:at|ca|pa|ss)_[a-fA-F0-9]{32}",
    "linear_key": r"lin_api_[A-Za-z0-9]{40,}+",
    "age_key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "journal_token": r"rjt_[a-f0-9]{64}",
    "digitalocean_token": r"do[opr]_v1_[a-f0-9]{64}",
}
# Each pattern's named group is the part to mask, and ends the match. The words before it must
# occur in a text (in lower case) for the pattern to be tried, which spares ordinary text the work.
_PATTERNS = [
    (
        ("private key",),
        rf"(?P<private_key>-----BEGIN {_KEY_LABEL}(?:{_KEY_ROW})++"
        rf"""(?:[\sA-Za-z0-9+/=\\>"'#]{{0,80}}+-----END {_KEY_LABEL})?)""",
    ),
    (
        ("://",),
        # A port is no password, and nor is a placeholder such as $PASSWORD, {secret} or ***.
        r"""://[^\s/:@"'<>?#\[]{0,128}+:(?![0-9]{1,5}[?#]|\[masked:|\$\{|\{\{"""
        r"""|(?:\$[A-Z_][A-Z0-9_]*+|\{\w*+\}|%s|%\w++%|%\(\w++\)s|\*++|\[[\w-]++\])@)"""
        r"""(?P<url_password>[^\s/"<>]{1,2048})(?=@[\w\[])""",
    ),
    (("hooks.slack.com",), r"hooks\.slack\.com/services/(?P<slack_webhook>[A-Za-z0-9/]{20,}+)"),
    (("eyj",), rf"{_RUN_START}(?P<jwt>eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*+)"),
    (
        _SECRET_KEYS[1:],
        r"(?i:aws_secret_access_key|SecretAccessKey|AccountKey)"
        r"""[\s"'\\]{0,4}+[=:][\s"'\\]{0,4}+"""
        r"(?P<cloud_secret>[A-Za-z0-9+/=]{40,}+)",
    ),
    (
        ("akia", "asia", "abia", "acca", "_", "-", "aiza", "ya29.", "sg.", "hvs.", "hvb."),
        _START
        + "(?:"
        + "|".join(f"(?P<{name}>{shape})" for name, shape in _PREFIXED.items())
        + ")",
    ),
    (
        ("authorization",),
        r"""(?i:authorization[\s"'\\]{0,4}+[=:][\s"'\\]{0,4}+(?:bearer|basic|token) {1,4}+)"""
        r"(?![A-Z_]{1,64}+(?![\w.~+/=-])|[a-z]{1,15}+(?![\w~+/=-]))"
        r"(?P<authorization>[\w.~+/=-]{8,}+)",
    ),
    (("bearer",), rf"\b(?i:bearer) {{1,4}}+{_HAS_DIGIT}(?P<bearer_token>[\w.~+/=-]{{20,}}+)"),
]


def mask(text: str) -> tuple[str, list[str]]:
    """The text with each credential replaced by a label, and the kinds that were found."""
    found: list[str] = []
    if len(text) < _SHORTEST:
        return text, found

    def label(match: re.Match[str]) -> str:
        kind = match.lastgroup or ""
        found.append(kind)
        return f"{match.string[match.start() : match.start(kind)]}{MASK_START}{kind}]"

    lower = text.lower()
    for cues, pattern in _PATTERNS:
        if any(cue in lower for cue in cues):
            text = re.sub(pattern, label, text, flags=re.ASCII)
    return text, found


def mask_value(key: str, text: str) -> tuple[str, list[str]]:
    """As `mask`, for a value in an object. Some credentials are known only by their key."""
    if not key.lower().endswith(_SECRET_KEYS):
        return mask(text)
    cue = next(filter(key.lower().endswith, _SECRET_KEYS))
    masked, found = mask(f"{cue}: {text}")
    return masked.removeprefix(f"{cue}: "), found


def looks_secret(name: str) -> bool:
    return MASK_START in name or bool(mask(name)[1])
