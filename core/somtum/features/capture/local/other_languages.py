"""The commonest ways to state a rule or a decision in languages other than English.

"Always" alone also reports a bug ("it always crashes"), so it counts only beside a verb that gives an order.
"""

import re


def _near(adverbs: str, verbs: str) -> str:
    return rf"\b(?:{adverbs})\b.{{0,60}}\b(?:{verbs})\b|\b(?:{verbs})\b.{{0,60}}\b(?:{adverbs})\b"


_RULES = (
    # German, Dutch
    _near("immer(?! noch| wieder)|nie|niemals|stets", "verwende|verwenden|benutze|benutzen|nutze|nutzen|nimm|bitte"),
    r"^(?:ab jetzt|ab sofort|von nun an|in zukunft|künftig|merk dir|merke dir|denk daran, dass)\b|\bich bevorzuge\b",
    r"^(?:verwende|benutze|nutze|nimm) .*\b(?:statt|anstatt|anstelle)\b|^(?:niemals|immer) .*\w+en\W*$",
    r"^(?:bitte )?(?:schreibe?|mache?|führe|committe|pushe|teste|ändere|frage?|halte|antworte)"
    r" .*\b(?:immer|nie|niemals)\b",
    _near("altijd|nooit", "gebruik|schrijf"),
    # Spanish, Portuguese, Italian, French
    _near("siempre|sempre|nunca", "usa|use|usar|uses|usamos|usiamo|usare|utiliza|utilices|utilize|hagas|faça|ejecuta"),
    r"^(?:nunca|jamás) (?:hagas|modifiques|edites|subas|borres|toques|escribas|faça|altere|edite|envie|apague)\b",
    r"^(?:escribe|haz|responde|añade|corre|escreva|rode|execute|responda|scrivi|esegui|rispondi) (?:siempre|sempre)\b",
    r"^(?:siempre|sempre) (?:escribe|haz|añade|escreva|rode|execute)\b|^non \w+(?:are|ere|ire) mai\b",
    r"^(?:a partir de (?:ahora|agora)|de ahora en adelante|d'ora in poi|recuerda que|lembre-se de que|ricorda che)\b",
    r"^(?:no uses|não use|non usare|prefiero|prefiro|preferisco)\b|^usa .*\b(?:en (?:vez|lugar) de|invece di)\b",
    _near("toujours(?! pas)|jamais", "utilise|utilisez|utiliser|il faut|fais|faites"),
    r"^(?:ne |n')\w+ jamais \w|^(?!(?:ça|il|elle|on|je|c)\b)\w+(?:e|ez|s) toujours (?:les?|la|des|une?|en|avec)\b",
    r"^(?:désormais|dorénavant|à partir de maintenant|souviens-toi que|je préfère|n'utilisez? pas)\b",
    # Russian
    _near("всегда|никогда", r"\w+(?:уй|ай|яй)(?:те)?|пиши|использовать|используем"),
    r"^(?:всегда|никогда не) \w+(?:[^л]и|[^с]ь|ите|ьте)\b",
    r"^(?:запомни|впредь|отныне|не используй|я предпочитаю)|^используй .*\bвместо\b",
    # Chinese, Japanese, Korean, Thai
    r"(?:总是|始终|一律|永远|统一|一定要|必须)(?:都|要)?(?:使用|用|不要)|(?:以后|今后|从现在起).{0,12}(?:都|请|不要|用)",
    r"^请?记住|(?:不要|别|禁止)(?:再|直接)?(?:使用|用|提交|修改)|永远(?:不要|别)",
    r"(?:必ず|常に|いつも|今後は|これからは|絶対に).*(?:て|で|ください|下さい|こと)[。！]?$|(?:使わない|使用しない)(?:で|こと)",
    r"(?:항상|반드시|절대|앞으로).*(?:세요|줘|마|것|해라|사용해)\W*$",
    r"ใช้.*(?:เสมอ|ทุกครั้ง)|^ห้าม|อย่าใช้|^(?:ต่อไปนี้|จากนี้ไป|จำไว้ว่า)",
)
_DECISIONS = (
    r"\bwir haben (?:uns )?.{0,60}\b(?:entschieden|beschlossen)\b|^wir (?:verwenden|benutzen|nutzen)\b",
    r"\b(?:decidimos|hemos decidido|abbiamo deciso|nous avons décidé|on a décidé|мы решили)\b",
    r"我们决定|决定(?:使用|用|采用)|(?:こと|に)(?:にしました|にした|決めました|決定しました)|기로 (?:했|결정)|ตัดสินใจใช้",
)
_RULE, _DECISION = (re.compile("|".join(patterns), re.IGNORECASE) for patterns in (_RULES, _DECISIONS))
_PASSING = re.compile(
    r"(?i)[？¿؟]|[吗呢か]\W*$|ไหม|为什么|暂时|这次|今回|とりあえず|이번|ตอนนี้|ครั้งนี้"
    r"|\b(?:diesmal|vorerst|erstmal|por ahora|esta vez|por enquanto|pour l'instant|cette fois"
    r"|warum|wieso|por qué|pourquoi|perché|почему|пока|сейчас)\b"
)


def is_passing(sentence: str) -> bool:
    return bool(_PASSING.search(sentence))


def kind(sentence: str) -> str | None:
    return "decision" if _DECISION.search(sentence) else "rule" if _RULE.search(sentence) else None
