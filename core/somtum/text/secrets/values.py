"""Tell a value that may be a secret from code, a placeholder, a term or a description."""

from somtum.text.secrets.scan import pattern

_PLACEHOLDER = (
    r"(?i:true|false|none|null|nil|undefined|string|str|bytes|text|any|bool|boolean|int|required|optional|include"
    r"|same-origin|n/a|todo|tbd|redacted|\[redacted\].*|[*.x•…_-]+|(?:your|my)[_-][a-z_-]+)"
    r"|\\?\$(?:[({].*|[A-Za-z_]+(?::\w+)?|[A-Z_][A-Z\d_]*|\d|\w*(?i:pass|pw|secret|token|key)\w*)"
    r"|%(?:\w+%|[-+#]?[a-z]|\(\w+\)s)|<[^>]*>|<[A-Za-z_ -]*|#?\{[{%].*"
    r"|#?\{(?:[A-Za-z_.\[\]'\"]*|\d\d?|[\w.]*(?i:pass|pw|secret|token|key)\w*)\}?"
    r"|[|>][+-]?|[A-Z]+(?:_[A-Z]+)+"
)
_TERM = (
    r"(?i)argon2(?:id|i|d)?|pbkdf2|(?:sha3?|md|aes|rsa|hs|rs|es|ps|utf|base|u?int|float|pkcs|oauth|tls|ssl|http|ipv"
    r"|win|fido|web|python|crc|rfc|iso|ntlmv?|sigv|uuidv?|varchar|char|[ex]d?(?=25519|509)|curve|secp|chacha|poly|blake)"
    r"[-_#(/]?v?\d+(?:[.]\d+)*[a-z]?\b\)?|(?:sha|md|base|utf|oauth|ed|u?int)\d+"
    r"|(?<![a-z\d])(?:[2m]fa|i18n|l10n|a11y|k8s|e2e|s3|ec2|b64|auth0|1password|log4j|neo4j|[a-z]{3,}sql\d|sqlite3|v\d+)"
    r"(?![a-z\d])"
)
_QUANTITY = (
    r"(?i)[~<>≥≤]?=?v?\d[\d.,_]*+[+%]?(?:-?(?:[kmgsdhx]|[kmg]i?b|ms|min|bits?|bytes?|char(?:acter)?s?|digits?|days?|hours?))?"
    r"(?:[-–/:]\d[\d.,]*+[kmgsdh]?)*+|\d{4}-\d\d-\d\d[T\d:.Z+-]*"
)
_PLACE = (
    r".*localhost:\d+.*|(?:\d+:)?\d{4}-\d\d-\d\dT.*"
    r"|[a-z]{2,10}://.*|(?:~|\.\.?)/.*|/(?:[a-z][\w.-]*/)+[\w.-]*|[A-Z]:\\.*|[\w.-]+@[\w-]+\.[a-z.]{2,}"
    r"|.*/.*\.\w{1,5}(?::\d+)*|[\w.-]+\.(?:py|go|[jt]sx?|rs|rb|java|md|txt|json|ya?ml|toml|env|pem|key|sh|com|org|io)(?::\d+)*"
)
_REFERENCE = (
    r"\+\D*\d?\d?|[*&!]?(?:os|self|this|settings|config|cfg|conf|process|env|args|argv|opts|options|req|request|params|data|var"
    r"|secrets|sys|user|form|input|props|ctx)[.\[].*|[*&]?[A-Za-z_][A-Za-z_.]*+(?:\[\w{0,9}\]|\([\w.,]{0,40}\)|\(\w+=|[(\[{]\Z).*"
)
_EXPRESSION = r"[*&!@:]?[A-Za-z_$][\w$]*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?:[(\[<{].*)?|[(\[{/~.].*"
_DESCRIPTION = (
    r"(?i)[a-z-]*(?:ed|ing|ly|[ai]ble|ive|ory|ary|ous|ful|less|ent|ant|ic|al|tion|ment|where|thing)|in?valid|valid|wrong"
    r"|(?:in)?correct|empty|blank|weak|strong|short|long|secret|private|public|(?:in)?secure|(?:un)?safe|(?:un)?set|same"
    r"|(?:un)?known|hidden|shown|given|taken|chosen|forgotten|written|broken|stale|unique|random|plain(?:text)?|simple"
    r"|default|(?:min|max)(?:imum)?|below|above|there|right|fine|good|gone|lost|kept|reset|enough|ready|better|longer"
    r"|shorter|[bs]crypt|hash(?:es)?|vault|keychain|string|email|username|local|stdin|input|value|field|always|never"
    r"|erforderlich|falsch|requerida|obligatori[ao]|obligatoire|incorrect[ao]|requis|least|check|enter|please|unchanged"
    r"|flag|option|argument|switch|parameter"
)


def is_placeholder(value: str) -> bool:
    return bool(pattern(_PLACEHOLDER).fullmatch(value))


def is_reference(value: str) -> bool:
    """It says where the secret is: a variable, a call, a file or an address."""
    if is_placeholder(value):
        return True
    return not is_generated(value) and bool(pattern(_PLACE).fullmatch(value) or _is_lookup(value))


def _is_lookup(value: str) -> bool:
    """`read(name)` is one, and `W(Summer2026)` is not."""
    is_no_name = r"\d[A-Za-z]{2}|[A-Za-z]\d{3}|\d[A-Za-z]\d"
    return bool(pattern(_REFERENCE).fullmatch(value)) and not pattern(is_no_name).search(_less_terms(value))


def is_expression(value: str) -> bool:
    """More than a word, and written as code is."""
    return bool(pattern(_EXPRESSION).fullmatch(value)) and not pattern(r"[\w$]+").fullmatch(value)


def describes(word: str) -> bool:
    """As in "the password is wrong"."""
    from somtum.text.word_lists import COMMON

    return word.lower() in COMMON or bool(pattern(_DESCRIPTION).fullmatch(word))


def _less_terms(value: str) -> str:
    return pattern(_TERM).sub("", value)


def is_mixed(value: str) -> bool:
    """It has letters and digits, and is no size, version or term such as `argon2id`."""
    if not (pattern(r"\d").search(value) and pattern(r"[^\W\d_]").search(value)) or pattern(_QUANTITY).fullmatch(value):
        return False
    return bool(pattern(r"\d").search(_less_terms(value))) or is_generated(value)


def is_password(value: str) -> bool:
    """Nobody would write it in a sentence for another reason."""
    if len(value) < 6 or is_reference(value):
        return False
    symbol = pattern(r"[A-Za-z][!@#$%^&*+]+[A-Za-z]|\A[A-Z][A-Za-z]+[@#$%^&*]").search(value)
    return is_mixed(value) or bool(symbol and not pattern(r"[(\[{<=]").search(value))


def is_unmistakable(value: str) -> bool:
    """A password even where the context is weak, and no name such as `worker2`."""
    return is_password(value) and bool(pattern(r"\d[A-Za-z]{2}|\d{3}|[!@#$%^&*]").search(value))


def is_token(value: str) -> bool:
    """Like a password, but no name such as `users_v2` or `page-2`."""
    numbered_name = pattern(r"[a-z]+(?:[_.:/-][a-z]+)*[_.:/-]v?\d{1,2}(?:[_.:/-][a-z]+)*|[a-z]++(?:[A-Z][a-z]++)++\d")
    return len(value) >= 8 and is_mixed(value) and not is_reference(value) and not numbered_name.fullmatch(value)


def is_generated(value: str) -> bool:
    if len(value) < 16 or not pattern(r"(?=\D*\d)[\w+/=.~-]+").fullmatch(value):
        return False
    switches = len(pattern(r"\d[A-Za-z]|[a-z][A-Z]{2}").findall(value))  # Names seldom go on after a digit.
    in_words = sum(map(len, pattern(r"[A-Z]?[a-z]{4,}").findall(value)))
    return bool(pattern(r"[\da-f]{24,}").fullmatch(value)) or (switches >= 2 and in_words < len(value) * 0.4)


def is_random(value: str) -> bool:
    """Generated, and in both cases."""
    value = value[:200]
    return is_generated(value) and min(sum(map(case, value)) for case in (str.isupper, str.islower)) > len(value) / 6


def is_term(value: str) -> bool:
    return _less_terms(value) != value
