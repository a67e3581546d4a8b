"""Remove secrets from outside text before it is stored, logged, exported or sent.

Redact a text whole, before any cut, since half a key matches no pattern. Every built-in pattern is
anchored and bounded, or possessive, so that the time is linear in the text.
"""

import re
from collections.abc import Callable
from functools import cache

from somtum.kit import fence
from somtum.settings import Settings

MARK = "[redacted]"

_UNMISTAKABLE = (
    r"sk-(?:ant-\w{3,8}|proj|svcacct|or-v1)-[\w-]{16}",
    r"[sr]k_(?:live|test)_[A-Za-z\d]{16}",
    r"gh[pousr]_[A-Za-z\d]{16}",
    r"github_pat_\w{20}",
    r"(?:glpat|glrt|pplx|GOCSPX)-[\w-]{18}",
    r"pypi-AgE[\w-]{20}",
    r"(?:xox[abeprs]|xapp)-[\w-]{10}",
    r"(?:AKIA|ASIA)[A-Z\d]{16}",
    r"AIza[\w-]{30}",
    r"(?<=\d{8}:)AA[\w-]{31}",
    r"AGE-SECRET-KEY-1\w{20}",
)
_AT_A_WORD = (
    r"sk-(?:ant|admin)-[\w-]{8}",
    r"(?:sk|xai)-(?=[\w-]{0,60}[\dA-Z])[\w-]{20}",
    r"(?:whsec|gsk|hf|npm|r8|dop_v1|shp[a-z]{2}|lin_api|sbp|ntn)_(?=[a-z]{0,40}[\dA-Z])[A-Za-z\d]{20}",
    r"(?:ya29|hvs)\.[\w.-]{20,}+",
    r"SG\.[\w-]{16,99}+\.[\w-]{16}",
    r"(?<![\w-]{9})eyJ[\w-]{8,}+\.[\w-]{8,}+\.",
)
_NAME = (
    r"(?:pass(?:word|wd|phrase)|[_-](?:pass|pwd?)|\b(?:pass|pwd?)(?= ?=|[\"']?: ?[\"'])"
    r"|secret|token|credentials?|auth|cookie"
    r"|(?:api|access|secret|private|signing|encryption|account|master|license|auth)[ _-]?key(?:_base)?|(?-i:_KEY))"
    r"(?:_(?:prod|production|live|staging|stage|dev|test|local|old|new|\d{1,2}))?"
)
_SIGN = (
    r"(?:\\?[\"']\]?|\*\*)?(?P<sign>(?:: ?(?:str|string))?[ \t]{0,40}(?::=|=>|[:=])(?:\*\* )?[ \t]{0,40}"
    r"|(?<=(?-i:[A-Z])[\"']), ?(?=[\"'])"  # getenv("API_KEY", "…")
    r"|,?\s{1,40}[\"']?value[\"']?[:=] ?"  # A name and a value, as Kubernetes lists them.
    r"|>(?=[^<\s]{1,200}</)| is:? | (?=\S{0,40}\d)|(?<=(?-i:PASSWORD)) (?='))"
)
_PLACEHOLDER = re.compile(
    r"(?i)true|false|none|null|nil|undefined|string|str|bytes|text|any|bool|boolean|required|optional|include"
    r"|same-origin|\$(?:[({].*|[a-z_][\w:]*|\d)|[<{%].*|\[redacted\].*|[*.x]+|[|>]-?|(?-i:[A-Z]+(?:_[A-Z]+)+)"
)
_CODE = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+|[*~/.$].*|.*[(\[<].*")
_CALL = re.compile(r"[A-Za-z_][\w.]*+(?:[(\[](?:[\w.]*[)\]].*)?)|(?:os|self|settings|config|process|env)\..*")
_PATH = re.compile(r".*/.*\.\w{1,5}")
_NAMES_A_THING = re.compile(r"[A-Za-z_]+(?:[_./-][A-Za-z]+)+")
_WORD_IN_A_NAME = re.compile(r"[A-Z]?[a-z]{4,}")


def _without(match: re.Match[str], group: str) -> str:
    return match.string[match.start() : match.start(group)] + MARK + match.string[match.end(group) : match.end()]


def _assigned(match: re.Match[str]) -> str:
    """`password = "hunter2"` is a secret. `token = lexer.next()` and `password: str` are code."""
    group = next(name for name in ("double", "single", "bare") if match[name])
    secret = _is_secret(match["name"], match["sign"].lstrip(","), match[group][:200], quoted=group != "bare")
    return _without(match, group) if secret else match[0]


def _is_secret(name: str, sign: str, value: str, *, quoted: bool) -> bool:
    password = name.lower().lstrip("_-").startswith(("pass", "pw"))
    mixed = bool(re.search(r"\d", value) and re.search("[A-Za-z]", value))
    if _PLACEHOLDER.fullmatch(value) or _PATH.fullmatch(value):
        return False
    if _is_generated(value):
        return True
    if not quoted and (_CODE.fullmatch(value) or value.lower().endswith(("key", "keytypes"))):
        return False
    if sign.strip() in ("", "is", "is:"):  # In a sentence, or after a flag.
        return password and (quoted or mixed) and len(value) >= 6
    if name.lower() in ("pass", "pw", "pwd"):  # Also a step of a loop, and the working directory.
        return len(value) >= 6 and (mixed or quoted) and not re.match(r"/|\w:", value)
    if password:
        variable = sign == " = " or "pass" in value.lower()
        variable |= bool(re.fullmatch(r"[A-Za-z]+_\w+|\w\w?|(?:[A-Z][a-z]+){2,}", value))
        return mixed or quoted or not variable or (name.isupper() and sign != " = ")
    if name == "_KEY" and _NAMES_A_THING.fullmatch(value):  # Of a table, or a cache.
        return False
    literal = (name.isupper() and (quoted or sign == "=")) or (name == "secret" and value.isalpha() and len(value) > 14)
    return len(value) >= 8 and " " not in value and (mixed or literal or (quoted and len(value) >= 20))


def _is_generated(value: str) -> bool:
    switches = len(re.findall(r"\d[A-Za-z]|[a-z][A-Z]{2}", value))  # Names seldom go on after a digit.
    in_words = sum(map(len, _WORD_IN_A_NAME.findall(value)))
    shaped = len(value) >= 16 and re.search(r"\d", value) and re.fullmatch(r"[\w+/=.~-]+", value)
    return bool(shaped) and switches >= 2 and in_words < len(value) * 0.4


def _in_environment(match: re.Match[str]) -> str:
    """In an env file or before a command, all up to the next space is the value, whatever it looks like."""
    value = match["value"][:200].rstrip(",;)")
    code = _PLACEHOLDER.fullmatch(value) or _CALL.fullmatch(value) or value.startswith(("/", "./", "~/"))
    return match[0] if code or len(value) < 6 else _without(match, "value")


def _after_a_name(match: re.Match[str]) -> str:
    """However the two are joined. Hashes and UUIDs are in one case, so they stay."""
    value = match[0][:200]
    if not (
        _is_generated(value) and min(sum(map(case, value)) for case in (str.isupper, str.islower)) > len(value) / 6
    ):
        return match[0]
    named = _TELLING.search(match.string, max(match.start() - 100, 0), match.start())
    return MARK if named and not _AN_ID.search(value) else match[0]


_TELLING = re.compile(r"(?i)(?:key|token|secret|password|credential|cookie|salt)s?(?![a-z]).{0,60}(?:[|:]\n *)?\Z")
_AN_ID = re.compile(r"^(?:(?:toolu|msg|req|call)_|sha\d+-)|Key$")

_Rule = tuple[tuple[str, ...], str, str | Callable[[re.Match[str]], str]]
_RULES: tuple[_Rule, ...] = (
    # Each has words of which one must occur, in lower case. Most texts have none, and skip the pattern.
    (
        ("private key",),
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?s:.*?)(?:-----END [A-Z ]{0,50}-----|\Z)",
        MARK,
    ),
    (("-", "_", ":aa", "akia", "asia", "aiza"), rf"(?a)(?:{'|'.join(_UNMISTAKABLE)})[\w-]*+", MARK),
    (
        ("-", "_", "."),
        rf"(?a)(?=[sxwghnrdlySe])(?:(?<![A-Za-z\d])|(?<=\\[nt])|(?<=%\w\w))(?:{'|'.join(_AT_A_WORD)})[\w-]*+",
        MARK,
    ),
    (("://",), r"(://[^\s/:@\"']{0,200}+:)(?![$<{]|\d{1,5}[/?,])[^\s\"']{1,300}@(?=[\w\[])", rf"\1{MARK}@"),
    (("://",), r"(https?://)[\w-]{20,300}+@", rf"\1{MARK}@"),
    (
        ("/services/", "/webhooks/"),
        r"(slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]++",
        rf"\1{MARK}",
    ),
    (("bearer",), r"(?i:(bearer ))(?=[\w.~+/=-]{0,60}\d|[\w.~+/=-]{24})[\w.~+/=-]{12,}+", rf"\1{MARK}"),
    (("authorization",), r"(?i)(authorization\W{1,6}(?:basic|token) )[\w+/=-]{8,}+", rf"\1{MARK}"),
    (("curl",), r"(curl [^\n]{0,300}?(?:-u|--user) [\"']?[\w.@-]{1,80}+:)(?!\$)[^\s\"']++", rf"\1{MARK}"),
    (("mysql",), r"(mysql\w{0,8} [^\n]{0,200}?(?<= )-p)[\"']?(?!\$)[^\s\"']{4,}+[\"']?", rf"\1{MARK}"),
    (
        ("sshpass", " login ", "redis-cli", "--password ", "identified by"),
        r"((?:(?:sshpass|(?:docker|podman|az) login)(?: [^\n]{0,200}?)? -p|redis-cli(?: [^\n]{0,200}?)? -a) "
        r"|--password (?=[^\s\"'A-Z]{6}|\S{0,40}\d|[\"'])|(?i:identified by )(?='))([\"']?)(?![$<{-])[^\s\"'`]++",
        rf"\1\2{MARK}",
    ),
    (("sig=", "signature="), r"(?i)([?&](?:sig|[\w-]{0,9}signature)=)[\w%+/=-]{16,}+", rf"\1{MARK}"),
    (
        ("pass", "pw", "secret"),
        r"(?:PASS(?:WORD|WD|PHRASE)|_PASS|_PWD?|SECRET(?:_KEY)?)=(?P<value>[^\s\"'`\\=]++)",
        _in_environment,
    ),
    (
        ("pass", "pw", "secret", "token", "credential", "auth", "cookie", "key"),
        rf"(?P<name>(?i:{_NAME})){_SIGN}"
        r"(?:\\?\"(?P<double>[^\"\n]{1,4000}?)\\?\"|['`](?P<single>[^'`\n]{1,4000}+)['`]"
        r"|(?P<bare>[^\s\"'`,;&\\=)}](?:[^\s\"'`,;&\\)}<]|<(?!/))*+))",
        _assigned,
    ),
    (
        ("key", "token", "secret", "password", "credential", "cookie", "salt"),
        r"(?a)[\w+/-]{20,}+={0,2}",
        _after_a_name,
    ),
)


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern)


def redact(text: str, settings: Settings) -> str:
    """The text without secrets, `<private>` parts, or characters that steer a terminal."""
    # In an ASCII locale, Python hands over the UTF-8 of an argument as escaped bytes.
    text = _HALF_A_PAIR.sub("?", text).encode(errors="surrogateescape").decode(errors="replace")
    text = _without_private(fence.printable(_ANSI.sub("", text)))
    for pattern in settings.privacy.redact_patterns:
        text = _by_own_pattern(pattern, text)
    lower = text.lower()
    for words, pattern, replacement in _RULES:
        if any(word in lower for word in words):
            text = _compiled(pattern).sub(replacement, text)
    return text


_HALF_A_PAIR = re.compile("[\ud800-\udc7f\udd00-\udfff]")
_ANSI = re.compile(r"\x1b\[[\d;?]{0,40}[A-Za-z]")
_PRIVATE = re.compile(r"<(/?)private>", re.IGNORECASE)


def _without_private(text: str) -> str:
    """Tags may nest, and one that is never closed hides the rest."""
    kept: list[str] = []
    depth = start = 0
    for tag in _PRIVATE.finditer(text):
        if not tag[1]:
            kept += [] if depth else [text[start : tag.start()], MARK]
            depth += 1
        elif depth:
            depth, start = depth - 1, tag.end()
    return "".join(kept) + ("" if depth else text[start:])


def _by_own_pattern(pattern: str, text: str) -> str:
    import regex

    try:
        return regex.sub(pattern, lambda match: match[0] and MARK, text, timeout=1 + len(text) / 1e6)
    except TimeoutError:
        return MARK  # Text that could not be checked is not let through.
