"""Secrets that only their place gives away: a program's short flag, its input, a header, or a pair with a user."""

from collections.abc import Iterator

from somtum.text.secrets import values
from somtum.text.secrets.scan import Scan, Span, pattern

_ARGUMENT = r"(?:\"([^\"\n]{1,300})\"|'([^'\n]{1,300})'|([^\s\"'`]{1,300}+))"
_FLAGS = (
    # A flag, and the programs in which a password follows it.
    ("-p", r"mysql\w{0,8}|mariadb[\w-]{0,8}|mongo\w{0,8}|sshpass|7za?|(?:un)?rar"),
    ("-p ", r"mongo\w{0,8}|sshpass|cqlsh|(?:docker|podman|az|oc|cf|registry|skopeo|buildah|nerdctl|oras) login|twine"),
    ("-P ", r"sqlcmd|bcp|[io]sql|ipmitool|mosquitto_[ps]ub|(?:un)?zip|ssh-keygen"),
    ("-a ", r"(?:redis|valkey|keydb)-(?:cli|benchmark)"),
    ("-w ", r"ldap[a-z]{3,8}|add-(?:generic|internet)-password"),
    ("-N ", r"ssh-keygen"),
    ("-k ", r"openssl"),
    ("-b ", r"secret set"),
    ("--body ", r"secret set"),
)
_OWN_ARGUMENTS = (
    r"(?: ++(?:-\S++(?: ++[^\s-]\S*+)?+|\S*[:/.]\S*+))*+(?: ++[^\s|&;-]++)?+(?: ++-\S++(?: ++[^\s-]\S*+)?+)*+ *\Z"
)
"""Flags with their values, and one more word. So "the mysql dump needs find . -print0" is no call of mysql."""
_PORTS = r"[\d.]*\d+:\d+(?::\d+)?(?:/\w+)?"
_TAKES_INPUT = (
    r"--(?:password|token)-stdin|--with-token|sudo -S|passwd\b|secret (?:set|put|create)"
    r"|--passphrase-fd| login\b|kinit"
)
_USER = r"[\"']?[\w.@\\/-]{0,80}+"
_IN_PLACE = (
    # A word that the text must hold, and what comes before the secret.
    ("identified ", r"(?i:identified (?:with \w+ )?by )(?=['\"])"),
    ("pass:", r"(?:-pass(?:in|out|word)?|--[a-z-]*pass)[ =][\"']?pass:"),
    ("htpasswd", r"htpasswd -\w*b\w* (?:-\w+ )*(?:\S*[./]\S* )?\w+ "),
    ("rabbitmqctl", r"rabbitmqctl (?:add_user|change_password) \S+ "),
    ("vault login", r"vault login (?!-)(?=\S{0,40}\d)"),
    ("net user", r"net user \S+ (?=\S{0,40}\d)"),
    ("curl ", r" (?:-b|--cookie) [\"']?[\w-]{1,40}=(?=\S{0,40}\d)"),
    (":5432:", r":5432:[\w*-]{1,64}:[\w*-]{1,64}:"),  # .pgpass
    ("secrets set ", r"secrets set \w+="),
    ("securestring", r"(?i:ConvertTo-SecureString (?:-String )?)(?=['\"])"),
    ("auth", r"(?:[aA]uth(?: ?= ?)?|Credentials?)\([\"'][^\"'\n]{1,80}[\"'], ?(?=[\"'])"),
)


def spans(scan: Scan) -> Iterator[Span]:
    if " -" in scan.lower:
        yield from _after_flags(scan)
    if "|" in scan.lower or "<<<" in scan.lower:
        yield from _piped(scan)
    for word, before in _IN_PLACE:
        if word in scan.lower:
            for found in pattern(before).finditer(scan.text):
                yield from _argument(scan.text, found.end())
    yield from _in_headers(scan)
    yield from _after_users(scan)


def _argument(text: str, start: int) -> Iterator[Span]:
    if (found := pattern(_ARGUMENT).match(text, start)) and found.lastindex:
        value = found[found.lastindex]
        if not (values.is_placeholder(value) or value.startswith("-") or pattern(_PORTS).fullmatch(value)):
            yield found.span(found.lastindex)


def _after_flags(scan: Scan) -> Iterator[Span]:
    text = scan.text
    for flag in pattern(r" -(?:[pPuU]|[awNkb] |-(?:body|user|proxy-user|auth)[ =])").finditer(text):
        place = flag.start() + 1
        line = scan.line_before(place)
        for spelling, programs in _FLAGS:
            if text.startswith(spelling, place) and pattern(rf"\b(?:{programs}){_OWN_ARGUMENTS}").search(line):
                yield from _argument(text, place + len(spelling))
        if text.startswith(("-p ", "-P "), place) and pattern(r" (?:-[uUl]|--user(?:name)?)[ =]\S+ +\Z").search(line):
            yield from (span for span in _argument(text, place + 3) if values.is_password(text[slice(*span)]))
        pair = pattern(rf"(?:-[uUa] ?|--(?:user|proxy-user|auth)[ =]){_USER}[:%]([^\s\"'`]{{1,300}}+)").match(
            text, place
        )
        takes_pair = pair and pattern(r"\b(?:curl|https?|smbclient|lftp)\b").search(line)
        if pair and (not values.is_placeholder(pair[1]) if takes_pair else values.is_password(pair[1])):
            yield pair.span(1)


def _piped(scan: Scan) -> Iterator[Span]:
    """As in `echo X | docker login --password-stdin`, and the same with `<<<`."""
    text = scan.text
    for place in scan.places("echo ", "printf "):
        echo = pattern(r"\w+ (?:-\w+ |[\"']?%s(?:\\n)?[\"']? )?").match(text, place)
        pipe = echo and pattern(rf"{_ARGUMENT} ?\|(?P<next>[^|;&\n]{{1,200}})").match(text, echo.end())
        if echo and pipe and pattern(_TAKES_INPUT).search(pipe["next"]):
            yield from _argument(text, echo.end())
    for place in scan.places("<<<"):
        if pattern(_TAKES_INPUT).search(scan.line_before(place)):
            yield from _argument(text, place + 3 + text.startswith(" ", place + 3))


def _in_headers(scan: Scan) -> Iterator[Span]:
    for place in scan.places("bearer "):
        if found := pattern(r"\w+ ([\w.~+/=-]{8,}+)").match(scan.text, place):
            value = found[1][:200].rstrip(".")
            if values.is_token(value) or (len(value) >= 24 and not values.is_placeholder(value)):
                yield found.span(1)
    for place in scan.places("authorization"):
        header = r"\w+[\"'\]\\]{0,3} ?[:=,] ?[\"'\\]{0,2}(?:([A-Za-z][\w-]{1,20}) (?:\w{1,12}=\"?)?)?([\w.~+/=:-]{8,}+)"
        if found := pattern(header).match(scan.text, place):
            value = found[2][:200]
            encoded = (found[1] or "").lower() in ("basic", "token") and not value[1:].islower()
            if values.is_token(value) or (encoded and not values.is_placeholder(value)):
                yield found.span(2)


def _after_users(scan: Scan) -> Iterator[Span]:
    """As in "log in with admin / X", and "credentials: admin:X"."""
    pair = (
        r"(?i:(?:log ?in|sign in|cred(?:ential)?s?|sqlplus)\b(?: [\w-]{1,20}){0,4}?:? )"
        r"[`\"']?[\w.@-]{2,60}+[`\"']?(?: / |[/:])[`\"']?([^\s\"'`/]{6,100}+)(?!/)"
    )
    for place in scan.places("login", "log in", "sign in", "cred", "sqlplus"):
        if (found := pattern(pair).match(scan.text, place)) and values.is_unmistakable(found[1].rstrip(".,;)")):
            yield found.span(1)
