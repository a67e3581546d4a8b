"""Read a model's answer. It was paid for, so any shape that plainly lists facts is accepted."""

import json
import re
from itertools import islice
from typing import Any

from msgspec import Struct

_JSON_START = re.compile(r"\{|\[(?=\s*[{\]])")
_MAX_STARTS = 20
_FORBIDDEN = re.compile(r"(?i)refused to answer|usage polic|content[ _](?:filter|management policy)")
_DECLINES = re.compile(
    r"(?i)\bI(?: a|['’])?m? (?:can['’]?t|cannot|won['’]t|will not|must decline|unable to|not able to) "
    r"(?:\w+ ){0,3}?(?:help|assist|comply|do th|process|provide|fulfil|continue|extract|engage|proceed|this|that)"
    r"|no puedo (?:ayudar|procesar)|não posso (?:ajudar|processar)|je ne peux pas (?:\w+ )?(?:aider|traiter)"
    r"|non posso aiutar|kann (?:\w+ ){0,5}nicht (?:helfen|verarbeiten)|не могу (?:\w+ ){0,2}помочь"
    r"|我(?:无法|不能|無法)(?:协助|帮|处理|提供|協助|幫|處理)"
    r"|(?:お手伝い|対応)(?:することが|は)?できません|도와드릴 수 없"
)


class Fact(Struct, frozen=True, kw_only=True):
    """What a backend proposes. Nothing in it is trusted until it has been checked against the digest."""

    quote: str = ""
    kind: str = "other"
    title: str = ""
    body: str = ""
    files: tuple[str, ...] = ()
    commands: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    personal: bool = False
    replaces: str = ""
    confirms: str = ""


def facts(output: str) -> list[Fact]:
    """Raises `ValueError`. Models without structured output wrap their JSON in thoughts, fences and prose."""
    text = output.partition("</think>")[2] if output.lstrip().startswith("<think>") else output
    problem, end = "it holds no list of memories", 0
    for start in islice(_JSON_START.finditer(text), _MAX_STARTS):
        if start.start() < end:
            continue
        try:
            value, end = json.JSONDecoder(strict=False).raw_decode(text, start.start())
        except (json.JSONDecodeError, RecursionError) as error:
            problem = str(error)
            if re.match(r"""[\[{\s]+["']|\{\s*\w+:""", text[start.start() :]):
                break  # To read a part of broken JSON would lose the rest.
            continue
        # An empty list within prose may be a piece of code or of a notice.
        alone = not re.search(r"\S[ \t]*$", text[: start.start()].rpartition("\n")[2].removeprefix("```json"))
        if (items := _items(value)) is not None and (value or alone):
            return [_fact(item if isinstance(item, dict) else {"title": item}) for item in items]
    raise ValueError(problem)


def _items(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value
    fields = _lower_keys(value)
    if "title" in fields and "quote" in fields:
        return [value]
    for name in ("memories", "facts"):
        if name in fields:
            inner = fields[name] or []
            return [inner] if isinstance(inner, dict) else inner if isinstance(inner, list) else None
    return None


def _lower_keys(value: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): each for key, each in value.items()}


def _fact(item: dict[str, Any]) -> Fact:
    """A field of the wrong type costs that field, and not the answer."""
    fields = _lower_keys(item)

    def texts(name: str) -> tuple[str, ...]:
        values = value if isinstance(value := fields.get(name), list) else [value]
        return tuple(str(each).encode(errors="replace").decode().strip() for each in values if type(each) in (str, int))

    def text(name: str) -> str:
        return next(iter(texts(name)), "")

    return Fact(
        quote=text("quote"),
        kind=text("kind").lower(),
        title=text("title"),
        body="\n".join(texts("body")),
        files=texts("files"),
        commands=texts("commands"),
        errors=texts("errors"),
        personal=str(fields.get("personal")).lower() == "true",
        replaces=text("replaces"),
        confirms=text("confirms"),
    )


def is_refusal(text: str) -> bool:
    """Whether an answer, or a backend's error, says that the model will not read this digest."""
    return bool(_FORBIDDEN.search(text) or _DECLINES.search(text[:300]))
