"""Secrets that their own shape gives away: vendors' keys, private keys, and passwords in addresses."""

from collections.abc import Iterator
from urllib.parse import unquote

from somtum.text.secrets import values
from somtum.text.secrets.scan import Scan, Span, pattern

_ANYWHERE = (
    r"sk-(?:ant-\w{3,8}|proj|svcacct|or-v1)-[\w-]{16}",
    r"[sr]k_(?:live|test|prod)_[A-Za-z\d]{16}",
    r"gh[pousr]_[A-Za-z\d]{16}",
    r"github_pat_\w{20}",
    r"gl(?:pat|rt|ptt|dt|cbt|soat|oas|agent)-[\w-]{18}",
    r"(?:pplx|GOCSPX)-[\w-]{18}",
    r"pypi-Ag[\w-]{20}",
    r"(?:xox[abcdeprs]|xapp)-[\w-]{10}",
    r"A(?:KIA|SIA|BIA|CCA)[A-Z\d]{16}",
    r"AIza[\w-]{30}",
    r"AGE-SECRET-KEY-1\w{20}",
    r"PMAK-[\w-]{24}",  # Postman
    r"A(?:TATT3|TCTT3|TBB)[\w=-]{24,}+",  # Atlassian
)
_PREFIXES = (
    r"(?:whsec|gsk|hf|npm|r8|do[opr]_v1|shp[a-z]{2}|lin_api|sbp|sb_secret|ntn|secret|rubygems|glsa|glc|sntry[su]|figd"
    r"|dckr_pat|nfp|bkua|lsv2_(?:pt|sk)|pscale_(?:tkn|pw|oauth)|fo1|rnd|pcsk|shippo_(?:live|test)|sgp|phx|ops|tfp)_"
    r"|(?:xai|nvapi|tvly|xkeysib|xsmtpsib|tskey-[a-z]{3,6}|sq0(?:atp|csp)|NR(?:AK|II|AA)|pul|CFPAT|pat-(?:na|eu)1)-"
)
_AT_A_WORD = (
    r"sk-(?:ant|admin)-[\w-]{8}",
    r"sk-(?=[\w-]{0,60}[\dA-Z])[\w-]{20}",
    rf"(?:{_PREFIXES})(?=[a-z_-]{{0,40}}[\dA-Z])(?:[A-Za-z\d]{{20}}|(?=[\w-]{{0,40}}\d[A-Za-z])[\w-]{{26}})",
    r"(?:ya29|hv[sb]|dp\.(?:pt|st|sa|ct)|dt0c01|sl|[\dA-Za-z]{14}\.atlasv1)\.(?=[\w.-]{0,40}\d)[\w.-]{20,}+",
    r"SG\.[\w-]{16,99}+\.[\w-]{16}",
    r"(?<![\w-]{9})(?:sk\.)?eyJ[\w-]{8,}+\.[\w-]{8,}+\.?",  # A JWT, or Mapbox
    r"(?:SK|key-|dapi|dose|pubkey-)[\da-fA-F]{32}",  # Twilio, Mailgun, Databricks
    r"key-(?=[a-z]{0,31}\d)[\da-z]{32}\b",
    r"[\da-f]{32}-(?:us\d\d?|[\da-f]{8}-[\da-f]{8})\b",  # Mailchimp, Mailgun
    r"(?<=\d{8}:)AA[\w-]{31}",  # Telegram
    r"[MNO][\w-]{23,27}\.[\w-]{6}\.(?=[\w-]{0,30}\d)[\w-]{27}",  # Discord
    r"pat[A-Za-z\d]{14}\.[\da-f]{64}",  # Airtable
    r"(?:EAA[AC]|AKCp|LTAI|cmVmdGtu)(?=[A-Za-z]{0,40}\d)[A-Za-z\d]{16}",  # Square, Meta, JFrog, Alibaba
    r"1//0[\w-]{30}",  # Google
    r"[\w.~-]{3}\dQ~[\w.~-]{31,}+",  # Azure
)
_KEY = (
    rf"(?a)(?:{'|'.join(_ANYWHERE)}"
    rf"|(?:(?<![A-Za-z\d])|(?<=\\[nt])|(?<=%\w\w))(?:{'|'.join(_AT_A_WORD)}))[\w-]*+"
)
_ANY_VENDOR = r"(?a)(?<![\w/+-])[a-z]{2,10}(?:[_-][a-z]{2,8})?[_-]([A-Za-z\d]{30,200})(?![\w/+=-]|\.\w)"
_AN_ID = r"(?:[a-z]*toolu|msg|req|resp|call|chatcmpl|pk|cs|pi|sha\d+)[_-]"
_TELLING = r"(?:key|token|secret|password|credential|cookie|salt)s?(?![a-z]).{0,60}(?:[|:]\n *)?\Z"

_SHORTEST = 17
_CLASSES = bytes(ord("x" if byte < 128 and (chr(byte).isalnum() or chr(byte) in "_-") else " ") for byte in range(256))


def spans(scan: Scan) -> Iterator[Span]:
    yield from _keys(scan)
    if "-----begin " in scan.lower:
        yield from _private_keys(scan)
    if "@" in scan.lower:
        yield from _passwords_before_hosts(scan)
    if "://" in scan.lower or "/services/" in scan.lower:
        yield from _in_addresses(scan)


def _keys(scan: Scan) -> Iterator[Span]:
    """Each holds a long run of letters and digits. Names do too, but those are words."""
    text, classes, long, end = scan.text, scan.ascii.translate(_CLASSES) + b" ", b"x" * _SHORTEST, 0
    while (start := classes.find(long, end)) >= 0:
        searched, end = end, classes.find(b" ", start)
        run = text[start:end]
        if end - start < 60 and pattern(
            r"(?![gsx]\w{1,5}[_-])[A-Z]?[a-z]++(?:[A-Z_-][a-z]++)*+\d?|[A-Z]+(?:_[A-Z]+)+"
        ).fullmatch(run):
            continue
        stop = pattern(r"(?a)[\w.~=+/-]*+").match(text, end).end()  # type: ignore[union-attr]
        start, end = max(start - 24, searched), stop
        for key in pattern(_KEY).finditer(text, start, stop):
            yield key.span()
        if stop - start > 32:
            for key in pattern(_ANY_VENDOR).finditer(text, start, stop):
                if values.is_random(key[1]) and not pattern(_AN_ID).match(key[0]):
                    yield key.span()
        yield from _after_a_name(scan, start, stop)


def _after_a_name(scan: Scan, start: int, stop: int) -> Iterator[Span]:
    """However the two are joined. Hashes and UUIDs are in one case, so they stay."""
    for run in pattern(r"(?a)[\w+/-]{20,}+={0,2}").finditer(scan.text, start, stop):
        if (
            pattern(_TELLING).search(scan.lower, max(run.start() - 100, 0), run.start())
            and values.is_random(run[0])
            and not (pattern(_AN_ID).match(run[0]) or run[0].endswith("Key"))
        ):
            yield run.span()


_KEY_LINES = (
    r"(?:(?:\\[nr]|[^A-Za-z]){0,40}?(?:(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]{0,100}|[A-Za-z\d+/=]{16,}+))++"
    r"(?:\n[A-Za-z\d+/=]++(?! ))?"
)


def _private_keys(scan: Scan) -> Iterator[Span]:
    """A header with no key after it is only being named."""
    text = scan.text
    for header in pattern(r"-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----").finditer(text):
        dashes = text.find("-----", header.end())
        footer = pattern(r"-----END [A-Z\d ]{0,50}-----").match(text, dashes) if dashes >= 0 else None
        body = text[header.end() : dashes] if footer else ""
        is_key = pattern(r"[A-Za-z\d+/]{40}").search(body) or (
            pattern(r"\w{4}").search(body) and not pattern(r" [a-z]{1,20} ").search(body)
        )
        if last := footer if is_key else pattern(_KEY_LINES).match(text, header.end()):
            yield header.start(), last.end()


def _passwords_before_hosts(scan: Scan) -> Iterator[Span]:
    """A URL's user may be an e-mail address, and its password may hold anything. A DSN has no scheme."""
    text = scan.text
    for place in scan.places("://"):
        host = r"@(?!sha\d+:)(?=[\w\[$<{/])"
        found = pattern(rf"://([^\s/:\"']{{0,200}}+):(?!\d{{1,5}}[/?,])([^\s\"']{{0,300}}){host}").match(text, place)
        if found and values.is_generated(found[1]):  # GitHub and Stripe take a token as the user.
            yield found.span(1)
        if found and found[2] and not values.is_placeholder(found[2]):
            yield found.span(2)
        alone = pattern(rf"://([^\s/:\"'?,]{{1,300}}){host}").match(text, place)
        if alone and _is_secret_alone(scan.lower[max(place - 20, 0) : place], unquote(alone[1])):
            yield alone.span(1)
    for place in scan.places("@"):
        start = max(place - 120, 0)
        if not (text[place - 1 : place].strip() and ":" in text[start:place].rpartition(" ")[2]):
            continue
        found = pattern(r"(?<![^\s\"'`=(:])[\w.-]{1,40}:(?!//)([^\s\"'`:]{3,80})\Z").search(text, start, place)
        if found and not values.is_placeholder(found[1]):
            is_dsn = text.startswith(("@tcp(", "@unix(", "@(", "@/"), place)
            has_host = pattern(r"@(?!sha\d+:|v?\d+(?:\.\d+){0,2}(?![\d.])|latest)\w").match(text, place)
            if is_dsn or (has_host and values.is_password(found[1]) and not found[0].startswith("mailto:")):
                yield found.span(1)


def _is_secret_alone(scheme: str, value: str) -> bool:
    """Whether the only word before a URL's `@` is a password or a token, and no user name such as `git` or `ann42`."""
    if values.is_reference(value):
        return False
    if scheme.endswith(("redis", "rediss", "valkey", "nats")):  # These never take a user without a password.
        return value != "default"
    if values.is_generated(value):
        return True
    if scheme.endswith(("ssh", "sftp", "scp", "rsync", "abfs", "abfss", "wasb", "wasbs")):  # A user, or a container.
        return False
    is_user_name = pattern(r"[a-z][a-z._-]*(?:\d{1,2}(?:[._-][a-z._-]+)?)?").fullmatch(value)
    return bool(pattern(r"[\w-]{20,}").fullmatch(value)) or (values.is_password(value) and not is_user_name)


def _in_addresses(scan: Scan) -> Iterator[Span]:
    hooks = r"(?:slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks|/webhookb2)/([\w/@-]++)"
    signed = r"[?&](?:sig|[\w-]{0,9}signature)=([\w%+/=-]{16,}+)"
    for words, rule in ((("slack.com/", "/webhook"), hooks), (("sig=", "signature="), signed)):
        if any(word in scan.lower for word in words):
            yield from (found.span(1) for found in pattern(rule).finditer(scan.lower))
