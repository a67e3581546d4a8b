"""Secrets that are given to a telling name: in settings, code, headers, flags and tables."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from somtum.text.secrets import prose, values
from somtum.text.secrets.scan import Scan, Span, pattern

Kind = Literal["password", "token", "key"]
"""A mere `key` may be a dictionary's, so only a generated value counts."""

# ruff: noqa: SIM905 - as lists, these would take hundreds of lines

_STEMS = ("pass", "pw", "secret", "token", "key", "cred", "auth", "cookie", "salt", "sessi", "pin", "psk", "_pat")
_PASSWORD = (
    r"[a-z]*(?:pass(?:words?|wd|phrase|code|wort)|pwd)"
    r"|(?:db|pg|my?sql|smtp|ssh|ftp|admin|root|user|bind|wifi|store|key|require)?(?:pass|pw)|psk"
)
_IN_CAPITALS = r"pin|(?!(?:by|com|encom|sur|over|under|tres|multi|low|high|band|first|one|two)pass)[a-z]+(?:pass|pw)"
_TOKEN = (
    r"[a-z]*(?:secret|token)|credentials?|creds|(?:master)?auth|cookie"
    r"|(?:api|app|access|secret|auth|private)key|(?:j|php)sess(?:ion)?id"
)
_SECRET_KEYS = frozenset(
    """api access secret private signing encryption account master license licence auth app application client service
    admin subscription write deploy ingest shared session hmac jwt webhook consumer developer integration""".split()
)
_NOT_SECRET = frozenset(
    """max min num total next page public pub sort primary foreign cache partition idempotency hash range routing object
    storage unique row map dedup lookup index group translation has is needs""".split()
)
_ABOUT_IT = frozenset(
    """file files path dir url uri endpoint name names id ids length len size min max policy field fields type types
    count limit budget ttl expiry expires expiration timeout lifetime age at header env var variable regex pattern
    prompt label hint placeholder text title message error err required enabled reset usage method mode provider
    algorithm alg hasher hashers hashing encoder encoding format prefix version rounds strength rate ref arn source
    sock socket stdin command cmd helper store manager input column param scope scopes domain host user
    username email""".split()
)
_SIGN = (
    r"(?:\\?[\"']\]?|\*\*|`| \([\w -]{1,30}\)(?= *[|:]))?(?:"
    r"(?P<sign>(?:: ?(?:str|string)| string)?[ \t]{0,40}(?::=|=>|[:=：＝](?![:=]))(?:\*\*(?= ))?[ \t]{0,40})"
    r"|(?P<call>(?<=[\"']), ?(?=[\"'])|\((?=[\"']))"  # getenv("API_KEY", "…") and setPassword("…")
    r"|(?P<pair>,?\s{1,40}[\"']?(?:value|content)[\"']?[:=] ?|>(?=[^<\s]{1,200}</))"  # Kubernetes, and XML
    r"|(?P<cell> {0,40}\| {0,40}(?=[^|\s])|\t{1,9}| {2,40}(?=\S))"
    r"|(?P<space> |(?=\n)))"
)
_VALUE = (
    r"[bfr]?\\?\"(?P<double>(?![ \\])[^\"\n]{1,4000}?)\\?\"|[bfr]?['`](?P<single>(?! )[^'`\n]{1,4000}+)['`]"
    r"|(?:[\"'](?=\w))?"
    r"(?P<bare>(?:[^\s\"'`\\<，。；、）（]{1,20}+|<(?!/)|\\(?![\\nrt\"'\s])|(?<=\w)[\"'](?=\w)){1,200}+)"
)
_ENDS_WITH_IT = r"(?i)(?:pass[a-z]*|pwd?|secret|token|key|credentials?|psk|auth)\Z|(?-i:\A[A-Z_\d]+\Z)"
_MAY_HAVE_A_VALUE = r"(?! [a-z])|[^\n:=]{0,160}?[\d:=]"
"""Spares most prose the other patterns, which a hook would have to compile."""
_NEXT_FIELD = r"[;&,](?=[A-Za-z_][\w .-]{0,30}[=:])"


def spans(scan: Scan) -> Iterator[Span]:
    text, done = scan.text, 0
    for place in sorted(scan.places(*_STEMS)):
        if place < done:
            continue
        before = pattern(r"(?a)[\w-]*+").match(text[max(place - 60, 0) : place][::-1])
        after = pattern(r"(?a)\w{1,60}+(?:-\w{1,30}+){0,4}+").match(text, place)
        if before and after:
            start, done = place - before.end(), after.end()
            if kind := kind_of(name := text[start:done]):
                for span in _given(scan, name, kind, start, done):
                    done = span[1] if span[0] - done < 5 else done  # A value holds no further names.
                    yield span
    for word in prose.foreign_names(scan):
        yield from _given(scan, word[0], "token" if word["token"] else "password", *word.span(), foreign=True)


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind | None:
    words = [word.lower() for word in pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)]
    for index in reversed(range(len(words))):
        word, earlier = words[index], words[:index]
        if word in _ABOUT_IT:
            return None
        kind: Kind | None = None
        if pattern(_PASSWORD).fullmatch(word) or (name.isupper() and pattern(_IN_CAPITALS).fullmatch(word)):
            kind = "password"
        elif pattern(_TOKEN).fullmatch(word) or (word == "pat" and name.isupper()):
            kind = "token"
        elif word in ("key", "salt"):
            named = not _SECRET_KEYS.isdisjoint(earlier[-2:]) or (name.isupper() and bool(earlier))
            kind = "token" if named else "key"
        if kind:
            return kind if _NOT_SECRET.isdisjoint(earlier[-1:]) or "secret" in words else None
    return None


def _given(scan: Scan, name: str, kind: Kind, start: int, end: int, *, foreign: bool = False) -> Iterator[Span]:
    text = scan.text
    in_prose = kind != "password" and not (foreign or pattern(_MAY_HAVE_A_VALUE).match(text, end))
    if in_prose and not pattern(r" [ia]s ").search(text, max(start - 60, 0), start):
        return
    earlier = scan.lower[max(start - 20, 0) : start].rstrip(" ").rpartition(" ")[2]
    if kind == "key" and (earlier in _SECRET_KEYS or text[start - 1 : start] in ("?", "&") or name == "--key"):
        kind = "token"
    elif kind != "password" and earlier in _NOT_SECRET:
        return
    sign = pattern(_SIGN).match(text, end)
    if sign and name.lower().endswith("cookie") and sign["sign"]:
        yield from _cookies(text, sign.end())
    elif sign and (span := _assigned(scan, name, kind, start, sign)):
        yield span
    elif foreign or not (sign and sign["sign"]):
        is_word = name.isalpha() and (name.lower() not in ("pass", "auth") or text.startswith(" is ", end))
        if is_word or foreign or name.isupper():
            yield from prose.spans(text, kind, start, end, foreign=foreign)
        if kind != "key":
            yield from _column(text, start, end)


def _assigned(scan: Scan, name: str, kind: Kind, start: int, sign: re.Match[str]) -> Span | None:
    text, joint = scan.text, sign.lastgroup
    below = pattern(r"(?:[|>][+-]?)?\s{0,3}\n\s{0,40}(?:```\n)?(?=\S{1,300}+ *(?:\n|\Z))").match(text, sign.end())
    if joint == "space" and (sign[0].strip() or not pattern(_ENDS_WITH_IT).search(name)):
        return None
    found = pattern(_VALUE).match(text, below.end() if below else sign.end())
    if not (found and found.lastgroup):
        return None
    (first, last), quoted = found.span(found.lastgroup), found.lastgroup != "bare"
    in_environment = name.isupper() and sign[0] == "="
    if not quoted:
        field = None if in_environment else pattern(_NEXT_FIELD).search(text, first, min(last, first + 200))
        last = field.start() if field else first + len(found["bare"].rstrip(",;)" if in_environment else ".,;:)}|"))
    value = text[first:last][:200]
    if not value or values.is_reference(value):
        return None
    if values.is_generated(value):
        return (first, last) if kind != "key" or joint != "space" or values.is_random(value) else None
    if kind == "key":
        return None
    if below or joint in ("call", "cell", "space"):
        secret = _follows(scan, name, kind, start, value, quoted=quoted and joint == "space")
    elif kind == "token":
        secret = _is_token(name, sign[0], value, quoted=quoted)
    else:
        if not quoted and "phrase" in name.lower() and (words := prose.phrase(text, first)):
            return words
        labelled = pattern(r"[a-z]{2,12} (\S{6,100}?)[.,;]?(?:\s|\Z)").match(text, first)  # Passwords: prod X
        if labelled and not (quoted or values.describes(value)) and values.is_unmistakable(labelled[1]):
            return labelled.span(1)
        secret = _is_password(name, sign[0], value, None if quoted else text[last : last + 20])
    return (first, last) if secret else None


def _follows(scan: Scan, name: str, kind: Kind, start: int, value: str, *, quoted: bool) -> bool:
    """With no sign between the two, the value must speak for itself."""
    if name.lower() in ("pass", "auth", "pwd") or value[0] in "-([":
        return False
    if kind == "token":
        return values.is_token(value)
    if values.is_password(value):
        return not (name.isalpha() and scan.text[start - 1 : start] in ("'", '"') and name.islower())
    expected = name.startswith("-") or (name == "PASSWORD" and quoted) or name.lower() == "requirepass"
    expected |= bool(pattern(r"\blogin \S+\s+\Z").search(scan.lower, max(start - 80, 0), start))  # .netrc
    return expected and len(value) >= 4 and (quoted or not (value.isupper() or values.describes(value)))


def _is_token(name: str, sign: str, value: str, *, quoted: bool) -> bool:
    if " " in value or len(value) < 8 or (not quoted and value.endswith(("Key", "KeyTypes"))):
        return False
    if values.is_token(value):
        return True
    if not quoted and values.is_expression(value):
        return False
    if name.endswith("_KEY") and pattern(r"[A-Za-z_]++(?:[_./:-]\w++)++|[a-z]++(?:[A-Z][a-z]++)++").fullmatch(value):
        return "SECRET" in name  # Otherwise of a table, or a cache.
    spelled_out = name.lower().endswith("secret") and value.isalpha() and value.islower() and len(value) > 14
    return (name.isupper() and (quoted or sign == "=")) or spelled_out or (quoted and len(value) >= 20)


def _is_password(name: str, sign: str, value: str, after: str | None) -> bool:
    """`after` is what follows a value that has no quotes."""
    if name.lower() in ("pass", "pw", "pwd"):  # Also a test's result, a step of a loop, and the working directory.
        is_result = name == "PASS" and sign != "="
        literal = after is None and not pattern(r"[ <]").search(value)
        return len(value) >= 6 and not (is_result or value[0] == "/") and (literal or values.is_mixed(value))
    if after is None:
        return not (" " in value and pattern(r"(?i)pass|must|required|invalid|enter ").search(value))
    if sign.strip() in ("=", ":=") and sign != "=" and pattern(r"(?i)[a-z_]*pass[a-z_]*\d?").fullmatch(value):
        return False
    if values.is_mixed(value) or values.is_password(value) or (name.isupper() and sign == "="):
        return True
    if value.isdigit():
        return len(value) >= 4
    if values.is_expression(value) or not value[0].isalpha() or any(map(str.isdigit, value)):
        return False
    if name.isupper() and sign != " = " and "_" in name:
        return not values.describes(value)
    is_variable = (sign.startswith(" ") and "=" in sign) or pattern(r"(?i)pass|pwd").search(value)
    is_variable = is_variable or pattern(r"[A-Za-z]+_\w+|\w{1,3}|(?:[A-Z][a-z]+){2,}").fullmatch(value)
    goes_on = sign != "=" and pattern(r" (?!(?:and|for|on|user\w*|login)\b)[\w\[]").match(after)
    return value.isascii() and not (is_variable or goes_on or values.describes(value))


def _cookies(text: str, start: int) -> Iterator[Span]:
    line = text[start : start + 4000].partition("\n")[0].partition("ookie")[0]
    for pair in pattern(r"(?:\A[\"']?|; ?)(?:([\w.-]{1,80})=)?([^\s;\"'`]{6,}+)").finditer(line):
        telling = pattern(r"(?i)sess|sid|auth|token").search(pair[1] or "") and not values.is_reference(pair[2][:200])
        if telling or values.is_token(pair[2][:200]):
            yield start + pair.start(2), start + pair.end(2)


def _column(text: str, start: int, end: int) -> Iterator[Span]:
    """The cells under a heading, in a table or a CSV file."""
    marks = (text[max(start - 20, 0) : start].rstrip(" ")[-1:], text[end : end + 20].lstrip(" ")[:1])
    mark = next((each for each in "|\t," if each in marks), None)
    if not mark or not set(marks) <= {mark, "\n", ""}:
        return
    column = text[max(start - 300, 0) : start].rpartition("\n")[2].count(mark)
    rest = pattern(r"[^\n]{0,300}\n").match(text, end)
    cell = pattern(
        rf"(?:[^\n{mark}]{{0,200}}[{mark}]){{{min(column, 20)}}} *`?([^\n`{mark}]{{0,200}}?)`? *(?=[\n{mark}]|\Z)"
    )
    while rest and (row := cell.match(text, rest.end())) and not kind_of(row[1]):
        if " " not in row[1] and values.is_password(row[1]):
            yield row.span(1)
        elif not pattern(r"[\s:-]*").fullmatch(row[1]):
            return
        rest = pattern(r"[^\n]{0,300}\n").match(text, row.end())
