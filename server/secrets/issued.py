"""Credentials that are known by their own shape, wherever they stand."""

import re
from collections.abc import Iterator
from functools import cache

from server.secrets.values import Span

# An escape ends in a letter or digit, as in \n and %3D, and still parts two words.
_AFTER_ESCAPE = r"(?<=\\[nrt])|(?<=%[23][0-9A-Fa-f])"
_START = rf"(?:(?<![A-Za-z0-9])|{_AFTER_ESCAPE})"
_RUN_START = rf"(?:(?<![\w-])|{_AFTER_ESCAPE})"
_END = "(?![A-Za-z0-9])"
_A, _HEX, _URL, _B64 = "[A-Za-z0-9]", "[a-fA-F0-9]", r"[\w-]", "[A-Za-z0-9+/=]"
_NOT_WORDS = r"(?=[a-z_.-]{0,40}+[A-Z0-9])"
_SHAPES = {
    "aws_key": (
        rf"(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{{16}}{_END}"
        rf"|ABSK{_B64}{{100,}}+|bedrock-api-key-{_B64}{{28,}}+"
    ),
    "github_token": rf"gh[pousr]_{_A}{{30,}}+|github_pat_\w{{40,}}+",
    "gitlab_token": (
        rf"(?:gl(?:pat|dt|rt|ptt|cbt|ffct|ft|imt|agent|oas|soat)-|GR1348941){_URL}{{20,}}+"
        r"(?:(?:\.[0-9a-z]{2})?\.[0-9a-z]{9}\b)?|(?<=_gitlab_session=)[0-9a-z]{32}"
    ),
    "api_key": (
        rf"sk-(?:ant|proj|svcacct|admin|or)-{_URL}{{20,}}+|sk-{_A}{{32,}}+"
        rf"|(?:gsk_|xai-|pplx-){_A}{{40,}}+|r8_{_A}{{37,}}+"
    ),
    "slack_token": r"(?:xoxe\.)?x(?:ox[abeoprs]|app)-[0-9][A-Za-z0-9-]{10,}+",
    "stripe_key": rf"[sr]k_(?:live|test|prod)_{_A}{{16,}}+|whsec_{_B64}{{24,}}+",
    "google_key": rf"AIza{_URL}{{35,}}+|GOCSPX-{_URL}{{24,}}+|ya29\.[\w.-]{{30,}}+",
    "npm_token": rf"npm_{_A}{{36,}}+",
    "pypi_token": rf"pypi-Ag{_URL}{{40,}}+",
    "huggingface_token": rf"(?:hf|api_org)_{_A}{{30,}}+",
    "sendgrid_key": rf"SG\.{_URL}{{22}}\.{_URL}{{43}}",
    "docker_token": rf"dckr_(?:pat|oat)_{_URL}{{24,}}+",
    "vault_token": rf"hv[sb]\.{_URL}{{24,}}+",
    "shopify_token": rf"shp(?:at|ca|pa|ss)_{_HEX}{{32}}",
    "linear_key": rf"lin_api_{_A}{{40,}}+",
    "age_key": r"AGE-SECRET-KEY-1[A-Z0-9]{58}",
    "journal_token": r"rjt_[a-f0-9]{64}",
    "digitalocean_token": r"do[opr]_v1_[a-f0-9]{64}",
    "azure_secret": r"[\w~.]{3}[0-9]Q~[\w~.-]{30,40}[\w~-]",
    "terraform_token": rf"{_A}{{14}}\.atlasv1\.[\w=-]{{60,}}+",
    "telegram_token": rf"(?:bot)?[0-9]{{8,12}}:AA{_URL}{{32,}}+",
    "onepassword_key": (
        r"ops_eyJ[\w+/=-]{100,}+|A3-[A-Z0-9]{6}-[A-Z0-9-]{11,12}(?:-[A-Z0-9]{5}){3}"
    ),
    "service_token": "|".join(
        (
            # Adobe, Artifactory, Clojars, Doppler, EasyPost, Grafana, Infracost, Notion, Prefect,
            # Pulumi, ReadMe, RubyGems, Sentry, Shippo, Supabase and Netlify.
            r"(?:p8e-|AKCp|cmVmdGtu|CLOJARS_|dp\.(?:pt|sa|ct)\.|EZ[AT]K|ico-|ntn_|pnu_|pul-|rdme_"
            rf"|rubygems_|sntryu_|shippo_(?:live|test)_|sbp_|nfp_){_NOT_WORDS}{_A}{{32,}}+",
            # Atlassian, Brevo, Duffel, Flutterwave, Fly.io, Frame.io, Grafana, Heroku, 42,
            # OpenShift, PlanetScale, Postman, Scalingo, Sourcegraph, Square and Tailscale.
            r"(?:ATATT3|xkeysib-|duffel_(?:live|test)_|FLWSECK(?:_TEST)?-|fo1_|fio-u-|glsa_|HRKU-"
            r"|s-s4t2(?:ud|af)-|sha256~|pscale_(?:tkn|oauth|pw)_|PMAK-|tk-us-|sgp_|sq0(?:atp|csp)-"
            rf"|tskey-(?:auth|api|client)-){_NOT_WORDS}[\w=.-]{{21,}}[\w=-]",
            # Fly.io, Grafana and Sentry, in Base64.
            r"(?:fm1[ar]_|fm2_|glc_|eyJrIjoi|sntrys_)(?=[a-z_]{0,8}+[A-Z0-9])[\w+/=]{32,}+",
            rf"pat{_A}{{14}}\.{_HEX}{{64}}",  # Airtable
            rf"LTAI{_A}{{20}}{_END}",  # Alibaba
            rf"(?:sc|ext|scauth|authress)_{_A}++\.{_A}{{4,6}}\.acc[\w.+/=-]{{40,}}+",  # Authress
            rf"4b1d(?=[a-f0-9]{{0,30}}+[g-zA-Z]){_A}{{38}}{_END}",  # ClickHouse
            rf"v1\.0-{_HEX}{{24}}-{_HEX}{{100,}}+",  # Cloudflare
            rf"dapi{_HEX}{{32}}(?:-[0-9])?{_END}",  # Databricks
            rf"dt0c01\.{_A}{{24}}\.{_A}{{64}}",  # Dynatrace
            rf"EAA[MC]{_A}{{100,}}+(?![+/=])",  # Facebook
            rf"[ps]at\.{_URL}{{22}}\.{_A}{{24}}\.{_A}{{20}}",  # Harness
            rf"{_A}{{6}}_{_A}{{29}}_mmk",  # MaxMind
            rf"NRAK-[A-Z0-9]{{27}}|API-[A-Z0-9]{{26,32}}{_END}",  # New Relic, Octopus
            rf"sm_[aps]at_{_A}{{16}}{_END}",  # SettleMint
            rf"SK{_HEX}{{32}}{_END}",  # Twilio
        )
    ),
    "jwt": rf"{_RUN_START}eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]*+|ZXlKaGJHY2lPaU{_B64}{{40,}}+",
}
_RUN = re.compile(r"[\w.~+/=:%\\-]{16,}", re.ASCII)
_IN_RUN = bytes(ord("x" if _RUN.match(chr(byte) * 16) else " ") for byte in range(256))
_LONG_ENOUGH = b"x" * 16
# Most long runs are ids, paths and names in lower case, which few tokens could be.
_MAYBE = re.compile(
    r"[A-Z]|[a-z0-9]{16}|(?:xox.|xapp|gl[a-z]++|sk)-|hv.\.|ya29|_[aops]at_|pscale_|duffel_|fio-u|tk-us|fo1_|sq0"
)

_KEY_LABEL = r"[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
_MARKUP = r"\\[nr]|</?[A-Za-z]{1,8}+(?:[ /][^<>\n]{0,80}+)?>|&#?\w{1,6}+;"
_KEY_ROW = (
    # Line numbers, diff marks and string quotes have no letters. A file name or a log's prefix has.
    rf"(?:{_MARKUP}|[^A-Za-z])*+"
    rf"(?:{_B64}{{16,}}+|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,120}}+)"
    rf"|(?:{_MARKUP}|[^A-Za-z\n])*+\n[^\n]{{0,100}}?{_B64}{{60,}}+"
)
_PRIVATE_KEY = (
    rf"-----BEGIN {_KEY_LABEL}(?:{_KEY_ROW})++(?:(?s:.){{0,240}}?-----END {_KEY_LABEL})?"
    rf"|Private-Lines: [0-9]++(?:{_KEY_ROW})++"
)


@cache
def _any_shape() -> re.Pattern[str]:
    shapes = "|".join(f"(?P<{kind}>{shape})" for kind, shape in _SHAPES.items())
    return re.compile(f"{_START}(?:{shapes})", re.ASCII)


def has_long_run(text: str) -> bool:
    return _LONG_ENOUGH in text.encode("ascii", "replace").translate(_IN_RUN)


def tokens(text: str) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        if _MAYBE.search(run[0]):
            for found in _any_shape().finditer(text, *run.span()):
                yield *found.span(), found.lastgroup or ""


def private_keys(text: str) -> Iterator[Span]:
    for found in re.finditer(_PRIVATE_KEY, text):
        yield *found.span(), "private_key"
