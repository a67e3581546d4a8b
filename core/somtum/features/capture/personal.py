"""Whether a text is about the person and not the project. Such a memory is private, which loses nothing."""

from somtum.features.capture.sentences import any_of

_TRAIT = (
    r"(?:an?|new|based|from|used to|(?:un)?familiar|(?:un)?comfortable|(?:in)?experienced|good at|bad at|rusty|junior"
    r"|senior|learning|colou?r[ -]?blind|blind|deaf|dyslexic|autistic|pregnant|sick|ill|left-handed|away|off"
    r"|on (?:leave|vacation|holiday|call|an? |mac|windows|linux))\b"
)
_PERSONAL = any_of(
    rf"\bi(?:['’]?m| am) (?:(?:not|still|very|quite|fairly|pretty|just|only|really) )*{_TRAIT}",
    r"\bi (?:\w+ly )?(?:(?:do not|don['’]?t|can['’]?t|cannot) )?(?:prefer|like|dislike|hate|love|live|work|speak|read"
    r"|struggle|use)\b|\bi(?:['’]d| would) (?:rather|prefer)|\bi (?:don['’]?t|do not|barely) know (?!why|if|what|how)",
    r"\bi(?:['’]ve| have) (?:adhd|dyslexia|autism|rsi|kids|never (?:used|worked)|(?:\w+ ){1,4}experience|\d+ years)",
    r"\bmy (?:\w+ )?(?:name|e-?mail|phone|address|birthday|time ?zone|language|english|background|experience|role|job"
    r"|boss|manager|salary|health|eyes\w*|wife|husband|partner|kids?|family|preferences?|pronouns|hours|laptop"
    r"|machine|computer|mac\w*|pc|editor|shell)\b",
    r"\b(?:call|address|teach|walk|talk to|speak to|write to) me\b|\bexplain\b.{0,60}\b(?:to me|slowly|simply|step by)",
    r"\b(?:answer|reply|respond|explain things)(?: to me)? in (?-i:[A-Z][a-z]+)\b",
    # A model's titles speak of "the user", as do facts about a product's users.
    rf"(?:^|\bthe )(?:user|developer)(?: is (?:not |still )?{_TRAIT}| (?:prefers|likes|dislikes|hates|speaks|lives"
    r"|works|struggles)\b|['’]s (?:name is|native|first language|time ?zone is|laptop|machine))",
    r"\bich (?:bin|heiße|bevorzuge|mag)\b|\bik ben\b|\b(?:soy|me llamo|prefiero|sou|meu nome|prefiro|mi chiamo"
    r"|preferisco|je suis|je m['’]appelle|je préfère|je débute)\b|\bsono (?:un|una|nuov[oa])\b",
    r"\b(?:я (?:\w+ )?(?:новичок|джун\w*|начинающ\w+|предпочитаю|плохо)|меня зовут)\b",
    r"我(?:是|叫|喜欢|不熟|不太|刚学)|私は|僕は|初心者|저는|나는|초보|(?:ผม|ฉัน)(?:เป็น|ชื่อ|ชอบ)",
)


def is_personal(*texts: str) -> bool:
    return any(map(_PERSONAL.search, texts))
