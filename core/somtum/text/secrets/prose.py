"""Secrets that are told in a sentence, in English or another language."""

import re
from collections.abc import Iterator

from somtum.text.secrets import values
from somtum.text.secrets.scan import Scan, Span, pattern

_IN_ASCII = (
    *("kennwort", "mot de passe", "mdp", "senha", "clave", "contrasena", "wachtwoord", "haslo", "heslo", "parola"),
    *("salasana", "adgangskode", "passord", "sifre", "kata sandi", "mat khau", "lozinka", "geslo"),
)
_PASSWORDS = (
    r"contraseña|hasło|şifre\w{0,4}|lösenord\w{0,2}|jelsz[óa]\w{0,3}|mật khẩu|парол[ьяеи]\w?|лозинка|κωδικός"
    r"|密[码碼]|口令|パスワード|パスフレーズ|暗証番号|合言葉|비밀 ?번호|패스워드|암호|비번|รหัสผ่าน|पासवर्ड|סיסמ[הת]"
    r"|كلمة (?:المرور|السر)|رمز عبور"
)
_TOKENS = (
    r"密[钥鑰]|秘钥|令牌|金鑰|トークン|シークレット|(?:API|アクセス) ?キー|秘密鍵"
    r"|토큰|API ?키|токен|ключ|секрет|schlüssel|clé|โทเค็น"
)
_NO_LETTER = bytes([*range(0xC3), 0xE2, *range(0xEE, 0x100)])
"""In UTF-8, these bytes start no letter outside ASCII. Most such text has only dashes, arrows and emoji."""
_LINKS = frozenset(
    "'s is was are be now becomes remains still just simply : = - — – -> → => ist lautet war auf es era "  # noqa: SIM905
    "est é è jest je är er adalah là это".split()
)
_CHANGES = r"(?i)(?:re)?set|change[ds]?|update[ds]?|rotated?|defaults?|switch(?:ed)?"
_PREPOSITIONS = ("for", "of", "on", "to", "in", "at", "from", "i", "we", "you", "that", "has", "will", "should", "here")
_WORD = (
    r"'s(?= )|[\"'`“‘«「]([^\"'`“”‘’«»「」\n]{1,100})[\"'`”’»」]"
    r"|\([^()\n]{1,40}\)|[:=](?![\w/])|[!-~]*[!-9;-~]|:|[^\s!-~]+"
)
_MAX_WORDS = 10


def foreign_names(scan: Scan) -> Iterator[re.Match[str]]:
    for place in scan.places(*_IN_ASCII):
        if name := pattern(rf"(?i)\b(?:{'|'.join(_IN_ASCII)})\b(?P<token>\A)?").match(scan.text, place):
            yield name
    if not scan.text.isascii() and scan.text.encode(errors="replace").translate(None, _NO_LETTER):
        yield from pattern(rf"(?i){_PASSWORDS}|(?P<token>{_TOKENS})").finditer(scan.text)


def spans(text: str, kind: str, start: int, end: int, *, foreign: bool) -> Iterator[Span]:
    """The value of the name that lies between `start` and `end`: "the password for staging was changed to X"."""
    foreign |= text[start:end].lower().endswith("passwort") or not text[end : end + 1].isascii()
    if span := _after(text, kind, start, end, foreign) or (kind != "key" and _before(text, kind, start)):
        yield span


def _after(text: str, kind: str, start: int, end: int, foreign: bool) -> Span | None:
    sentence = pattern(r"(?:[^\n.!?。;\\]|\\(?![nt\\])|[.!?;](?=\S)){0,160}+[!?]*(?:(?<=:)\n\S{1,200}+(?! ))?").match(
        text, end
    )
    if not sentence or not (
        foreign or pattern(r" (?:is|was|are|to|be|as|ist|es|est|è|é)\b|[:=—–→]| ->? |\A's ").search(sentence[0])
    ):
        return None
    changes = bool(pattern(rf"{_CHANGES}\b").search(text, max(start - 40, 0), start))
    linked, about_it = False, True
    for number, word in enumerate(pattern(_WORD).finditer(text, end, sentence.end())):
        lower = word[0].lower()
        if number == _MAX_WORDS:
            break
        if (linked or foreign) and lower not in _LINKS:
            span = word.span(1) if word[1] else _trimmed(text, word.start())
            last = not text[span[1] : sentence.end()].strip("\"'`”’»」!") or text[span[1] : span[1] + 1] == ","
            plain = linked and about_it and (bool(word[1]) or (last and not foreign))
            if _is_secret(text[span[0] : span[1]][:200], kind, sure=about_it or foreign, plain=plain):
                return span
            if linked and about_it and "phrase" in text[start:end] and (words := phrase(text, word.start())):
                return words
        is_change = bool(pattern(_CHANGES).fullmatch(lower))
        if not number:  # "The password for staging" is a password, and "the password field" is not.
            about_it = lower in _LINKS or lower in _PREPOSITIONS or lower.startswith("(") or is_change
        elif linked and not (is_change or lower in _LINKS):
            about_it = False
        changes |= is_change
        linked = lower in _LINKS or (changes and lower in ("to", "as")) or not (lower.isascii() or lower[0].isalpha())
    return None


def _trimmed(text: str, start: int) -> Span:
    value = pattern(r"\**+([!-~]{0,4000}+)").match(text, start)
    first, kept = (value.start(1), value[1].rstrip(".,;:)*\"'`?")) if value else (start, "")
    return first, first + len(kept)


def _is_secret(value: str, kind: str, *, sure: bool, plain: bool) -> bool:
    """`sure`: the sentence is about the secret itself. `plain`: it is quoted or comes last, so a word will do."""
    if not value or values.is_reference(value) or pattern(r"[a-z-]{3,}=.").match(value):
        return False
    if kind != "password":
        return sure and (values.is_generated(value) or (kind == "token" and values.is_token(value)))
    if not sure:
        return values.is_unmistakable(value)
    if values.is_password(value) or (value.isdigit() and len(value) >= 5 - plain):
        return True
    is_word = pattern(r"[A-Za-z][a-z]{4,}(?:[ -][a-z]+)*!?|[A-Za-z]+\d+").fullmatch(value)
    return plain and bool(is_word) and not values.describes(value.rstrip("!")) and not values.is_term(value)


def _before(text: str, kind: str, start: int) -> Span | None:
    """As in "X is the staging password", and "use X as the token"."""
    before = text[max(start - 160, 0) : start]
    if " is " not in before and " as " not in before:
        return None
    found = pattern(r"(?<!\S)[\"'`]?([^\s\"'`]{6,100}+)[\"'`]? (?:is|as) (?:(?:the|my|our|your|its) )(?:\w+ ){0,3}\Z")
    value = found.search(text, max(start - 160, 0), start)
    is_secret = values.is_password if kind == "password" else values.is_token
    ends = pattern(r"\w+(?:[.,;!)\n]|\Z| (?:for|of|on|to|in|and|when)\b)").match(text, start)
    return value.span(1) if value and ends and is_secret(value[1]) else None


def phrase(text: str, start: int) -> Span | None:
    """A passphrase of several words."""
    words = pattern(r"[a-z]{3,20}(?: [a-z]{3,20}){2,23}(?=[.,;\n]|\Z)").match(text, start)
    return (
        words.span() if words and sum(map(values.describes, words[0].split())) * 3 <= words[0].count(" ") + 1 else None
    )
